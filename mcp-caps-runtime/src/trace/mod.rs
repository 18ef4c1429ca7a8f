//! A span for each request, which costs nothing without the feature `tracing`.

#[cfg(not(feature = "tracing"))]
mod off;
#[cfg(feature = "tracing")]
mod on;

#[cfg(not(feature = "tracing"))]
pub(crate) use off::{Span, Tracing};
#[cfg(feature = "tracing")]
pub(crate) use on::{Span, Tracing};
