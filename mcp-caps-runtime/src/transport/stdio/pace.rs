use std::{
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::{Duration, Instant},
};

/// About what it costs to hand a request to another thread and its answer back.
const QUICK: Duration = Duration::from_micros(100);
const SLOW_CALLS_FORGIVEN: u32 = 3;
/// A handler that was slow is tried again on one call in this many.
const RETRY_EVERY: u32 = 32;

/// Whether a handler has lately been quick enough to run on the thread that reads requests. Slow
/// ones go to other threads, where they run side by side.
#[derive(Default)]
pub(crate) struct Pace {
    calls_since_quick: AtomicU32,
}

impl Pace {
    /// Counts a call as slow until `time` finds otherwise, and says whether to run it here.
    pub(super) fn attempt(&self) -> bool {
        let calls = self.calls_since_quick.fetch_add(1, Relaxed);
        calls < SLOW_CALLS_FORGIVEN || calls.is_multiple_of(RETRY_EVERY)
    }

    pub(super) fn time<T>(&self, call: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let output = call();
        if start.elapsed() < QUICK {
            self.calls_since_quick.store(0, Relaxed);
        }
        output
    }
}
