//! The servers that the tests share.

use std::sync::{Arc, Barrier};

use mcp_caps::{Builder, Error, prelude::*};
use tokio::sync::{Semaphore, mpsc};

use crate::wire::soon;

/// Needs nothing remembered about its clients.
pub struct Plain;

#[server]
impl Plain {
    /// Returns the text.
    #[tool]
    async fn echo(text: String) -> String {
        text
    }

    /// Reports each step.
    #[tool]
    async fn count(steps: u32, progress: Progress) -> u32 {
        for step in 1..=steps {
            progress.report(step, steps);
            tokio::task::yield_now().await;
        }
        steps
    }

    /// Has arguments that gateways route by.
    #[tool]
    fn route(
        #[arg(header = "Region")] region: Option<String>,
        #[arg(header = "Shard")] shard: Option<i64>,
        #[arg(header = "Dry")] dry: Option<bool>,
    ) -> String {
        format!("{region:?} {shard:?} {dry:?}")
    }

    /// Panics.
    #[tool]
    async fn crash() {
        panic!("secret")
    }

    /// A page.
    #[resource("page://{name}")]
    fn page(name: String) -> String {
        name
    }
}

pub fn plain() -> Builder {
    Builder::new(Plain)
}

/// Takes the handles that need sessions, and tells the test what its handlers do.
pub struct Lab {
    told: mpsc::UnboundedSender<&'static str>,
    released: Arc<Semaphore>,
    meeting: Barrier,
}

pub struct Observer {
    told: mpsc::UnboundedReceiver<&'static str>,
    released: Arc<Semaphore>,
}

impl Observer {
    pub async fn sees(&mut self, expected: &str) {
        assert_eq!(soon(self.told.recv()).await, Some(expected));
    }

    pub fn release(&self) {
        self.released.add_permits(1);
    }
}

pub fn lab() -> (Builder, Observer) {
    let ((sender, told), released) = (mpsc::unbounded_channel(), Arc::new(Semaphore::new(0)));
    let lab = Lab { told: sender, released: released.clone(), meeting: Barrier::new(2) };
    (Builder::new(lab), Observer { told, released })
}

#[server]
impl Lab {
    /// Waits to be released or cancelled.
    #[tool]
    async fn hold(&self, progress: Progress, cancel: Cancel) -> &'static str {
        progress.report(1, 2);
        let _ = self.told.send("started");
        let outcome = tokio::select! {
            biased;
            () = cancel.cancelled() => "cancelled",
            permit = self.released.acquire() => { permit.unwrap().forget(); "released" }
        };
        let _ = self.told.send(outcome);
        outcome
    }

    /// Lasts until the server has ended its streams, which it does when it begins to drain.
    #[tool]
    async fn nap(progress: Progress, updates: ResourceUpdates, cancel: Cancel) -> &'static str {
        progress.report(1, 2);
        Self::deserted(updates).await;
        if cancel.is_cancelled() { "cancelled" } else { "rested" }
    }

    /// Blocks its thread until it is called again.
    #[tool]
    fn meet(&self) -> &'static str {
        self.meeting.wait();
        "met"
    }

    /// Sends more than any socket holds.
    #[tool]
    async fn flood(&self, progress: Progress) {
        let text = "x".repeat(256 << 10);
        for step in 0..128 {
            progress.report_with(step, None, &text);
            tokio::task::yield_now().await;
        }
        let _ = self.told.send("flooded");
    }

    /// Changes the status.
    #[tool]
    fn touch(updates: ResourceUpdates) {
        updates.notify("lab://status");
    }

    /// Waits until nothing is subscribed to.
    #[tool]
    async fn deserted(updates: ResourceUpdates) {
        while updates.is_subscribed("lab://status") {
            tokio::task::yield_now().await;
        }
    }

    /// Describes the caller.
    #[tool]
    fn who(caller: Caller) -> String {
        let user = caller.extensions().and_then(|it| it.get::<User>()).map(|user| user.0);
        let ip = caller.address().map(|address| address.ip());
        format!("{:?} {:?} {user:?} {ip:?}", caller.name(), caller.header("X-Tenant"))
    }

    /// Asks first.
    #[tool]
    fn launch(#[ask(sure)] sure: bool) -> bool {
        sure
    }

    #[asker]
    async fn sure(ask: Ask) -> Result<bool, Error> {
        ask.confirm("sure", "Launch?").await
    }

    /// The status.
    #[resource("lab://status")]
    fn status() -> &'static str {
        "fine"
    }
}

/// What a middleware attaches to a request.
#[derive(Clone)]
pub struct User(pub &'static str);
