//! What must hold for any bytes at all. The targets in `fuzz/` run these too.

mod arguments;
mod envelope;
mod uris;

pub use arguments::check as arguments;
pub use envelope::check as envelope;
use mcp_caps::Instance;
use tokio::runtime::{Builder, Runtime};
pub use uris::check as uris;

/// All that `instance` writes to a client that sends `input` and then closes.
fn exchange(instance: &Instance, input: &[u8]) -> String {
    thread_local! {
        static RUNTIME: Runtime =
            Builder::new_current_thread().enable_time().build().unwrap();
    }
    let mut output = Vec::new();
    RUNTIME.with(|runtime| runtime.block_on(instance.serve(input, &mut output))).unwrap();
    String::from_utf8(output).expect("the output is UTF-8")
}
