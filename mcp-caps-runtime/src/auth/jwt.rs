//! Access tokens that are JWTs.

use std::{
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use jsonwebtoken::{Algorithm, Header, Validation, decode, decode_header, errors::ErrorKind};
use ring::digest::{SHA256, digest};
use serde_json::{Map, Value};

use super::{
    Claims, TokenError, Verifier, crypto,
    fetch::Source,
    keys::{KeyCache, KeySet, Schedule},
};
use crate::{Error, handles::opaque_debug};

const LONGEST_LEEWAY: Duration = Duration::from_secs(60 * 60);

/// Checks a JWT's signature against its issuer's keys, and its issuer, audience and times.
///
/// [`Auth::jwt`](super::Auth::jwt) makes one with the defaults.
#[must_use = "it protects nothing until it is given to `Auth::new`"]
pub struct Jwt {
    source: Source,
    audiences: Vec<String>,
    algorithms: Option<Vec<String>>,
    leeway: Duration,
    schedule: Schedule,
    fixed_keys: Option<Result<Arc<KeySet>, String>>,
    cache: Arc<KeyCache>,
}

opaque_debug!(Jwt);

impl Jwt {
    /// Accepts tokens whose `iss` is exactly `issuer`, and whose `aud` has `audience`.
    pub fn new(issuer: impl Into<String>, audience: impl Into<String>) -> Self {
        Self {
            source: Source { issuer: issuer.into(), jwks_url: None, allows_plain_http: false },
            audiences: vec![audience.into()],
            algorithms: None,
            leeway: Duration::from_secs(30),
            schedule: Schedule {
                max_age: Duration::from_secs(10 * 60),
                min_interval: Duration::from_secs(10),
            },
            fixed_keys: None,
            cache: Arc::default(),
        }
    }

    /// Accepts a further audience.
    pub fn audience(mut self, audience: impl Into<String>) -> Self {
        self.audiences.push(audience.into());
        self
    }

    /// Takes the keys from `url`, and not from where the issuer's metadata points.
    pub fn jwks_url(mut self, url: impl Into<String>) -> Self {
        self.source.jwks_url = Some(url.into());
        self
    }

    /// Uses the keys in this JWKS document, and fetches none.
    pub fn jwks(mut self, json: &str) -> Self {
        self.fixed_keys = Some(match KeySet::parse(json.as_bytes()) {
            Ok(keys) if keys.is_empty() => Err("it has no public signing key".into()),
            parsed => parsed.map(Arc::new).map_err(|error| error.to_string()),
        });
        self
    }

    /// Accepts only these algorithms. The default is all of RS256, RS384, RS512, PS256, PS384,
    /// PS512, ES256, ES384 and EdDSA. Shared secrets and `none` are never accepted.
    pub fn algorithms(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.algorithms = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// How far the issuer's clock may be from this one. Default: 30 seconds.
    pub fn leeway(mut self, leeway: Duration) -> Self {
        self.leeway = leeway;
        self
    }

    /// How long keys are used before they are fetched again, and so how long a withdrawn key is still
    /// accepted. Default: 10 minutes.
    pub fn keys_max_age(mut self, age: Duration) -> Self {
        self.schedule.max_age = age;
        self
    }

    /// The least time between two fetches, however many tokens name unknown keys. Default: 10 seconds.
    pub fn keys_min_interval(mut self, interval: Duration) -> Self {
        self.schedule.min_interval = interval;
        self
    }

    /// Lets keys come over plain HTTP from beyond loopback, as from a container next door.
    pub fn allow_plain_http(mut self, enabled: bool) -> Self {
        self.source.allows_plain_http = enabled;
        self
    }

    async fn keys(&self) -> Result<Arc<KeySet>, TokenError> {
        match &self.fixed_keys {
            Some(fixed) => fixed.clone().ok(),
            None => self.cache.current(&self.source, self.schedule).await,
        }
        .ok_or_else(no_keys)
    }

    fn header(&self, token: &str) -> Result<Header, TokenError> {
        let header = decode_header(token).map_err(|_| invalid("The token is not a signed JWT"))?;
        let is_chosen = |names: &Vec<String>| names.iter().any(|it| named(it) == Some(header.alg));
        match crypto::scheme(header.alg).is_some() && self.algorithms.as_ref().is_none_or(is_chosen)
        {
            true => Ok(header),
            false => Err(invalid(format!("The algorithm {:?} is not accepted", header.alg))),
        }
    }

    /// `None` if none of `keys` signed the token.
    fn open(
        &self,
        token: &str,
        header: &Header,
        keys: &KeySet,
    ) -> Option<Result<Claims, TokenError>> {
        crypto::provide();
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.set_issuer(&[&self.source.issuer]);
        validation.set_audience(&self.audiences);
        validation.validate_nbf = true;
        validation.leeway = self.leeway.min(LONGEST_LEEWAY).as_secs();
        keys.candidates(header).find_map(|key| match decode(token, key, &validation) {
            Ok(opened) => Some(self.claims(opened.claims)),
            Err(error) if *error.kind() == ErrorKind::InvalidSignature => None,
            Err(error) => Some(Err(explain(error.kind()))),
        })
    }

    fn claims(&self, all: Map<String, Value>) -> Result<Claims, TokenError> {
        let text = |name| all.get(name).and_then(Value::as_str).filter(|text| !text.is_empty());
        // A program that acts for no user may be named only as a client.
        let subject = match all.contains_key("sub") {
            true => text("sub"),
            false => text("client_id").or_else(|| text("azp")),
        };
        let subject = subject.ok_or_else(|| invalid("The token has no `sub` claim"))?;
        let mut claims = Claims::new(subject).with_issuer(&self.source.issuer);
        for granted in ["scope", "scp"].into_iter().filter_map(|name| all.get(name)) {
            claims = match granted {
                Value::Array(scopes) => claims.with_scopes(scopes.iter().filter_map(Value::as_str)),
                _ => claims.with_scopes(granted.as_str().unwrap_or_default().split_whitespace()),
            };
        }
        let seconds = all.get("exp").and_then(Value::as_f64);
        let expiry = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let expiry = expiry.and_then(|it| UNIX_EPOCH.checked_add(it.checked_add(self.leeway)?));
        claims =
            claims.with_expiry(expiry.ok_or_else(|| invalid("The token's `exp` is not a time"))?);
        Ok(all.into_iter().fold(claims, |claims, (name, value)| claims.with(name, value)))
    }
}

impl Verifier for Jwt {
    async fn verify(&self, token: &str) -> Result<Claims, TokenError> {
        let header = self.header(token)?;
        let mut keys = self.keys().await?;
        let hash = digest(&SHA256, token.as_bytes()).as_ref().try_into().expect("it has 32 bytes");
        if let Some(claims) = keys.recall(&hash) {
            return claims.unless_expired();
        }
        let mut opened = self.open(token, &header, &keys);
        // The issuer may have a new key, even under an old name.
        if opened.is_none() && self.fixed_keys.is_none() {
            self.cache.refresh(&self.source, self.schedule).await;
            let tried = std::mem::replace(&mut keys, self.keys().await?);
            if !Arc::ptr_eq(&tried, &keys) {
                opened = self.open(token, &header, &keys);
            } else if self.cache.is_failing() {
                return Err(no_keys());
            }
        }
        let unsigned = || Err(invalid("The token is not signed by any key of the issuer"));
        opened.unwrap_or_else(unsigned).inspect(|claims| keys.remember(hash, claims))
    }

    fn issuers(&self) -> Vec<String> {
        vec![self.source.issuer.clone()]
    }

    fn check(&self) -> Result<(), Error> {
        let names = self.algorithms.as_deref();
        if names.is_some_and(|all| all.is_empty() || all.iter().any(|it| named(it).is_none())) {
            return Err(Error::new(format!(
                "`Jwt::algorithms` was given {:?}, but takes some of RS256, RS384, RS512, PS256, \
                 PS384, PS512, ES256, ES384 and EdDSA",
                names.unwrap_or_default()
            )));
        }
        if self.leeway > LONGEST_LEEWAY {
            return Err("`Jwt::leeway` can be an hour at most".into());
        }
        match &self.fixed_keys {
            Some(Err(fault)) => Err(format!("`Jwt::jwks` cannot use its text: {fault}").into()),
            Some(Ok(_)) => Ok(()),
            None => self.source.check(),
        }
    }
}

fn named(name: &str) -> Option<Algorithm> {
    name.parse().ok().filter(|algorithm| crypto::scheme(*algorithm).is_some())
}

fn invalid(reason: impl Into<String>) -> TokenError {
    TokenError::Invalid(reason.into())
}

fn no_keys() -> TokenError {
    TokenError::Unavailable("The server cannot get its issuer's keys just now".into())
}

fn explain(fault: &ErrorKind) -> TokenError {
    match fault {
        ErrorKind::ExpiredSignature => TokenError::expired(),
        ErrorKind::ImmatureSignature => invalid("The token is not valid yet"),
        ErrorKind::InvalidIssuer => invalid("The token is from another issuer"),
        ErrorKind::InvalidAudience => invalid("The token's audience is not this server"),
        ErrorKind::MissingRequiredClaim(name) | ErrorKind::InvalidClaimFormat(name) => {
            invalid(format!("The token's `{name}` claim is missing or malformed"))
        }
        _ => invalid("The token is malformed"),
    }
}
