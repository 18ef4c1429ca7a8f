use std::net::SocketAddr;

use http::{Extensions, HeaderMap};

use super::{Grant, mirrored};
use crate::{Error, catalog::Entry, error::INTERNAL_ERROR, wire::Envelope};

/// The sender of one HTTP request.
pub(crate) struct Peer {
    pub headers: HeaderMap,
    pub extensions: Extensions,
    pub address: Option<SocketAddr>,
    /// `None` only if the server takes no tokens.
    pub grant: Option<Grant>,
    /// Whether its revision repeats arguments in headers.
    pub(super) mirrors: bool,
}

impl Peer {
    pub fn principal(&self) -> &str {
        self.grant.as_ref().map_or("", Grant::principal)
    }

    pub fn authorize(&self, entries: &[&Entry]) -> Result<(), Error> {
        if let Some(grant) = &self.grant {
            return grant.authorize(entries);
        }
        match entries.iter().find(|entry| !entry.definition.scopes.is_empty()) {
            None => Ok(()),
            // It was added after the start, or the server would not have started.
            Some(entry) => Err(Error::protocol(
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
