//! An audit log, a rate limit and a time-out around every call, on any transport.

use std::{
    process::ExitCode,
    sync::Mutex,
    time::{Duration, Instant},
};

use mcp_caps::{Builder, CallInfo, Error, Handled, Next, prelude::*};

const CALLS_A_SECOND: u32 = 20;
const TIME_LIMIT: Duration = Duration::from_secs(2);

struct Timer;

/// Waits on request.
#[server]
impl Timer {
    /// Wait for a while.
    #[tool(read_only)]
    async fn wait(
        /// How long, in milliseconds.
        millis: u64,
    ) {
        tokio::time::sleep(Duration::from_millis(millis)).await;
    }
}

async fn audit(call: CallInfo, next: Next) -> Result<Handled, Error> {
    let start = Instant::now();
    let outcome = next.run().await;
    // Debug formatting escapes what the client chose, so that it cannot forge a line.
    let (target, failure) = (call.target(), outcome.as_ref().err().map(Error::message));
    eprintln!("{} {target:?} took {:?}; failure: {failure:?}", call.method(), start.elapsed());
    outcome
}

async fn time_out(_: CallInfo, next: Next) -> Result<Handled, Error> {
    let outcome = tokio::time::timeout(TIME_LIMIT, next.run()).await;
    outcome.unwrap_or_else(|_| Err(Error::new(format!("Stopped after {TIME_LIMIT:?}"))))
}

/// The calls since `start`, which moves on every second.
struct Window {
    start: Instant,
    calls: u32,
}

impl Window {
    fn admit(&mut self) -> Result<(), Error> {
        if self.start.elapsed() >= Duration::from_secs(1) {
            *self = Self { start: Instant::now(), calls: 0 };
        }
        if self.calls == CALLS_A_SECOND {
            return Err(Error::busy(format!("The limit is {CALLS_A_SECOND} calls a second")));
        }
        self.calls += 1;
        Ok(())
    }
}

fn main() -> ExitCode {
    let window = Mutex::new(Window { start: Instant::now(), calls: 0 });
    let limit_rate = move |_: CallInfo, next: Next| {
        let admitted = window.lock().unwrap().admit();
        async move {
            admitted?;
            next.run().await
        }
    };
    Builder::new(Timer).wrap(audit).wrap(limit_rate).wrap(time_out).run()
}
