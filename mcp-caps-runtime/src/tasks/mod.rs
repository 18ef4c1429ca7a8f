//! The tasks extension.

/// A task that this process is running.
pub(crate) struct RunningTask {}

impl RunningTask {
    pub fn set_status_message(&self, _message: String) {}
}
