//! A server whose handlers, blocks and state are all private to this crate.

use std::sync::atomic::{AtomicU32, Ordering};

use mcp_caps::prelude::*;

#[derive(Default)]
pub struct Counter(AtomicU32);

/// Counts.
#[server(include(reading))]
impl Counter {
    /// Add to the count.
    #[tool]
    fn add(&self, amount: u32, updates: ResourceUpdates) -> u32 {
        let count = self.0.fetch_add(amount, Ordering::SeqCst) + amount;
        updates.notify("counter://count");
        count
    }
}

mod reading {
    use super::*;

    #[handlers(reading)]
    impl Counter {
        /// The count.
        #[resource("counter://count")]
        fn count(&self) -> String {
            self.0.load(Ordering::SeqCst).to_string()
        }
    }
}
