//! A server that does all that could upset a transport.

use std::{
    io::{self, Read},
    process::ExitCode,
    sync::{Condvar, Mutex},
    time::Duration,
};

use mcp_caps::prelude::*;

#[derive(Default)]
pub struct Fixture {
    is_open: Mutex<bool>,
    opened: Condvar,
}

/// Misbehaves on request.
///
/// Only for tests.
#[server(name = "fixture", version = "1.2.3")]
impl Fixture {
    /// Gives the text back.
    #[tool(read_only)]
    fn echo(text: String) -> String {
        text
    }

    /// Takes its time.
    #[tool]
    async fn sleep(millis: u64) -> &'static str {
        tokio::time::sleep(Duration::from_millis(millis)).await;
        "slept"
    }

    /// Blocks its thread until `open` is called.
    #[tool]
    fn block(&self, progress: Progress) {
        progress.report(0, 1);
        drop(self.opened.wait_while(self.is_open.lock().unwrap(), |is_open| !*is_open));
    }

    /// Lets `block` return.
    #[tool]
    fn open(&self) {
        *self.is_open.lock().unwrap() = true;
        self.opened.notify_all();
    }

    /// Blocks on a runtime of its own and on the server's.
    #[tool]
    fn nest() -> io::Result<u8> {
        let own = tokio::runtime::Builder::new_current_thread().build()?.block_on(async { 1 });
        let pause = async { tokio::time::sleep(Duration::from_millis(1)).await };
        tokio::runtime::Handle::current().block_on(pause);
        Ok(own + 1)
    }

    /// Runs until it is cancelled, and says so on stderr.
    #[tool]
    async fn follow(cancel: Cancel, progress: Progress) {
        progress.report(0, 1);
        cancel.cancelled().await;
        eprintln!("follow was cancelled");
    }

    /// Uses stdin and stdout, and starts a child that does.
    #[tool]
    fn make_noise() -> io::Result<bool> {
        make_noise("handler")?;
        Ok(crate::server("child").status()?.success())
    }

    /// Panics.
    #[tool]
    fn panic() {
        panic!("a secret");
    }

    /// Hidden, and named before the others.
    #[prompt(hidden)]
    fn advise(prompts: PromptList) -> Result<&'static str, mcp_caps::ListError> {
        prompts.hide("advise").map(|()| "advice")
    }

    #[background]
    async fn start(prompts: PromptList) -> Result<(), mcp_caps::ListError> {
        println!("noise from the background");
        prompts.show("advise")
    }

    #[resource("x://{id}")]
    fn item(id: String) -> String {
        id
    }
}

fn make_noise(who: &str) -> io::Result<()> {
    let read = io::stdin().read_to_end(&mut Vec::new())?;
    println!("noise from the {who}, which read {read} bytes");
    Ok(())
}

pub fn noisy_child() -> ExitCode {
    make_noise("child").map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
