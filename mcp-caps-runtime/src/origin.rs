use crate::{Error, catalog::Entry, wire::Envelope};

/// What the transport knows about who sent a message. On stdio and byte streams that is nothing:
/// the caller owns the process, and may do everything.
#[derive(Clone, Default)]
pub(crate) struct Origin {}

impl Origin {
    /// Who owns the tasks and `requestState` of this caller; empty where callers are not told apart.
    pub fn principal(&self) -> &str {
        ""
    }

    /// Refuses a caller who may not use `entry`.
    pub fn authorize(&self, _entry: &Entry) -> Result<(), Error> {
        Ok(())
    }

    /// Refuses a tool call whose transport-level copy of the arguments differs from the body's.
    pub fn check_mirrored(&self, _tool: &Entry, _call: &Envelope<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// Whether `entry` is left out of this caller's lists.
    pub fn conceals(&self, _entry: &Entry) -> bool {
        false
    }

    /// Whether shared caches must not keep what this caller is told.
    pub fn is_private(&self) -> bool {
        false
    }

    /// OpenTelemetry's `network.transport`.
    #[cfg(feature = "tracing")]
    pub fn transport(&self) -> &'static str {
        "pipe"
    }
}
