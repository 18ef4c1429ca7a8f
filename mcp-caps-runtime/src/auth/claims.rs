use std::{collections::BTreeSet, sync::Arc, time::SystemTime};

use serde_json::{Map, Value};

use super::TokenError;

/// What a verified token says about its caller. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Claims(Arc<Facts>);

#[derive(Clone, Debug, Default)]
struct Facts {
    subject: String,
    issuer: Option<String>,
    scopes: BTreeSet<String>,
    expiry: Option<SystemTime>,
    others: Arc<Map<String, Value>>,
}

impl Claims {
    /// For a [`Verifier`](super::Verifier). Tasks, sessions and `requestState` belong to the
    /// `subject`, so it must stay the same when a token is refreshed.
    pub fn new(subject: impl Into<String>) -> Self {
        Self(Arc::new(Facts { subject: subject.into(), ..Facts::default() }))
    }

    fn edit(mut self, change: impl FnOnce(&mut Facts)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    pub(super) fn unless_expired(self) -> Result<Self, TokenError> {
        match self.expiry().is_none_or(|expiry| expiry > SystemTime::now()) {
            true => Ok(self),
            false => Err(TokenError::expired()),
        }
    }

    /// Names who vouches for the subject. Subjects of different issuers are different callers.
    #[must_use]
    pub fn with_issuer(self, issuer: impl Into<String>) -> Self {
        self.edit(|facts| facts.issuer = Some(issuer.into()))
    }

    /// Adds scopes.
    #[must_use]
    pub fn with_scopes(self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.edit(|facts| facts.scopes.extend(scopes.into_iter().map(Into::into)))
    }

    /// Sets when the token stops being accepted, and the streams that it opened end.
    #[must_use]
    pub fn with_expiry(self, expiry: SystemTime) -> Self {
        self.edit(|facts| facts.expiry = Some(expiry))
    }

    /// Adds something for handlers to [`get`](Self::get).
    #[must_use]
    pub fn with(self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.edit(|facts| drop(Arc::make_mut(&mut facts.others).insert(name.into(), value.into())))
    }

    /// The user or program that the token stands for: a JWT's `sub`.
    pub fn subject(&self) -> &str {
        &self.0.subject
    }

    /// Who issued the token: a JWT's `iss`.
    pub fn issuer(&self) -> Option<&str> {
        self.0.issuer.as_deref()
    }

    /// The token's scopes, with those that they imply.
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.0.scopes.iter().map(String::as_str)
    }

    /// Whether the token has `scope`, or one that implies it.
    pub fn has_scope(&self, scope: &str) -> bool {
        self.0.scopes.contains(scope)
    }

    /// When the token stops being accepted.
    pub fn expiry(&self) -> Option<SystemTime> {
        self.0.expiry
    }

    /// Any claim of a JWT, such as `email`, or what a verifier added.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.others.get(name)
    }
}
