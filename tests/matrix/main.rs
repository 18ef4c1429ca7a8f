//! A capability is declared if and only if its methods answer and its notifications arrive.
//!
//! Each test compiles one server, and drives it on every revision and transport. Its path names the
//! combination, as in `standard::tools_changing::no_prompts::resources::logging::..`.

mod features;
#[cfg(feature = "http")]
mod http;
mod probe;
mod servers;
#[path = "../support/mod.rs"]
mod support;

use features::Features;
use mcp_caps::{Builder, Revision, testing::Client};
use serde_json::{Value, json};
use support::Checked;

/// `written` is what the server's handlers were generated from.
#[tokio::main(flavor = "current_thread")]
async fn check(server: Builder, constant: &str, written: Features) {
    assert_eq!(constant.parse::<Value>().unwrap(), written.declaration(Revision::LATEST));
    let instance = server.build().unwrap();
    for revision in Revision::ALL {
        let (declared, working) = (written.declaration(revision), written.under(revision));
        let capabilities = json!({ "extensions": { features::TASKS: {} } });

        let setup = Client::setup(revision).capabilities(capabilities.clone());
        let mut client = Checked(setup.connect(&instance).await);
        assert_eq!(*client.capabilities(), declared, "under {revision}");
        assert_eq!(probe::what_works(&mut *client, revision).await, working, "under {revision}");

        #[cfg(feature = "http")]
        {
            let (mut client, sent) = http::Client::connect(&instance, revision, capabilities).await;
            assert_eq!(sent, declared, "under {revision} over HTTP");
            let works = probe::what_works(&mut client, revision).await;
            assert_eq!(works, working, "under {revision} over HTTP");
        }
    }
}
