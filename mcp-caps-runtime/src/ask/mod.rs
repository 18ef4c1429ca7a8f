//! Asking the client.

use std::sync::Arc;

use crate::request::Request;

/// Puts questions to the client.
#[derive(Clone)]
pub struct Ask {
    request: Arc<Request>,
}

crate::handles::per_request!(Ask);
