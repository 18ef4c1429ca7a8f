//! Authorization over HTTP: the server as an OAuth 2.1 resource server.

mod challenge;
mod claims;
mod crypto;
mod fetch;
mod gate;
mod jwt;
mod keys;
mod settings;
mod verifier;

pub use claims::Claims;
pub(crate) use gate::{Gate, Grant};
pub use jwt::Jwt;
pub use settings::Auth;
pub use verifier::{TokenError, Verifier};
