//! Streamable HTTP: one endpoint for every revision, on a listener of its own or in any tower stack.

mod access;
mod body;
mod endpoint;
mod job;
mod listener;
mod media;
mod mirrored;
mod peer;
mod post;
mod reply;
mod service;
mod sessions;
mod settings;
mod upload;

pub use body::Body;
pub use http::{Extensions, HeaderMap};
pub(crate) use listener::bind;
pub(crate) use peer::Peer;
pub use service::Service;
pub(crate) use settings::Settings;
