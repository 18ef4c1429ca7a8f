use std::net::SocketAddr;

use http::{Extensions, HeaderMap};

use super::mirrored;
use crate::{Error, catalog::Entry, error::INTERNAL_ERROR, wire::Envelope};

/// The sender of one HTTP request.
pub(crate) struct Peer {
    pub headers: HeaderMap,
    pub extensions: Extensions,
    pub address: Option<SocketAddr>,
    /// Whether its revision repeats arguments in headers.
    pub(super) mirrors: bool,
}

impl Peer {
    pub fn principal(&self) -> &str {
        ""
    }

    pub fn authorize(&self, entry: &Entry) -> Result<(), Error> {
        match entry.definition.scopes.is_empty() {
            true => Ok(()),
            // Only an entry that was added after the start can get here.
            false => Err(Error::protocol(
                INTERNAL_ERROR,
                format!("`{}` needs scopes, but the server has no way to check them", entry.key()),
            )),
        }
    }

    pub fn check_mirrored(&self, tool: &Entry, call: &Envelope<'_>) -> Result<(), Error> {
        match self.mirrors {
            true => mirrored::check_arguments(&self.headers, tool, call),
            false => Ok(()),
        }
    }
}
