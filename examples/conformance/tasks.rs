//! The tasks extension.

use std::time::Duration;

use mcp_caps::{Error, prelude::*};
use tokio::time::{sleep, timeout};

use crate::{Conformance, asking::Person};

#[handlers(tasks)]
impl Conformance {
    /// Greet someone, never in a task.
    #[tool]
    fn greet(name: &str) -> String {
        format!("Hello, {name}!")
    }

    /// Take some seconds.
    #[tool(task)]
    async fn slow_compute(seconds: u16, label: Option<String>, cancel: Cancel) -> String {
        let label = label.as_deref().unwrap_or("The work");
        match timeout(Duration::from_secs(seconds.into()), cancel.cancelled()).await {
            Ok(()) => format!("{label} was cancelled."),
            Err(_) => format!("{label} took {seconds} seconds."),
        }
    }

    /// Fail after a second.
    #[tool(task = "required")]
    async fn failing_job() -> Result<(), &'static str> {
        sleep(Duration::from_secs(1)).await;
        Err("The job failed.")
    }

    /// Panic.
    #[tool(task)]
    fn protocol_error_job() {
        panic!("the suite asked for this panic");
    }

    /// Ask before deleting a file. Nothing is deleted.
    #[tool(task = "required")]
    async fn confirm_delete(filename: String, ask: Ask) -> Result<String, Error> {
        let is_confirmed = ask.confirm("delete", format!("Delete {filename}?")).await?;
        Ok(format!("{filename} would be {}.", if is_confirmed { "deleted" } else { "kept" }))
    }

    /// Ask two questions at once.
    #[tool(task = "required")]
    async fn multi_input(ask: Ask) -> Result<String, Error> {
        let person = ask.form::<Person>("name", "What is your name?");
        let is_sure = ask.confirm("sure", "Are you sure?");
        Ok(format!("{}: {}", person.await?.required()?.name, is_sure.await?))
    }
}
