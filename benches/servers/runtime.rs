//! The tokio runtime under a server. The driver tries both kinds, since neither is always faster.

use std::error::Error;
use tokio::runtime::Builder;

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// `#[tokio::main]`, with the flavour that `BENCH_RUNTIME` names.
pub fn block_on(main: impl Future<Output = Result<()>>) -> Result<()> {
    let mut builder = match std::env::var("BENCH_RUNTIME").as_deref() {
        Ok("single") => Builder::new_current_thread(),
        _ => Builder::new_multi_thread(),
    };
    builder.enable_all().build()?.block_on(main)
}
