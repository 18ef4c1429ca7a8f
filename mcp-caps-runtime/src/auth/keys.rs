//! An issuer's keys, kept up to date without letting callers flood the issuer.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use jsonwebtoken::{
    AlgorithmFamily, DecodingKey, Header,
    jwk::{Jwk, KeyAlgorithm, KeyOperations, PublicKeyUse},
};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::Instant;

use super::{Claims, fetch::Source};
use crate::{
    Error,
    run::report,
    sync::{Locked, spawn},
};

/// How long past their time the last keys serve while the issuer cannot be reached.
const OUTAGE: Duration = Duration::from_secs(24 * 60 * 60);
const REMEMBERED_TOKENS: usize = 10_000;

pub(super) type TokenDigest = [u8; 32];

/// One version of a JWKS.
pub(super) struct KeySet {
    keys: Vec<(Jwk, DecodingKey)>,
    /// A signature costs more than the rest of a request. Kept here, they go when their keys do.
    verified: Mutex<HashMap<TokenDigest, Claims>>,
}

impl KeySet {
    /// Passes over the keys that are not public signing keys of a known kind.
    pub fn parse(json: &[u8]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Document<'a> {
            #[serde(borrow)]
            keys: Vec<&'a RawValue>,
        }
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let Document { keys } =
            serde_json::from_slice(json).map_err(|error| format!("it is not a JWKS: {error}"))?;
        let keys = keys.into_iter().filter_map(|json| {
            let jwk = serde_json::from_str(json.get()).ok().filter(is_for_signatures)?;
            let key = DecodingKey::from_jwk(&jwk).ok()?;
            (key.family() != AlgorithmFamily::Hmac).then_some((jwk, key))
        });
        Ok(Self { keys: keys.collect(), verified: Mutex::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The keys that may have signed a token with this header.
    pub fn candidates<'a>(&'a self, header: &'a Header) -> impl Iterator<Item = &'a DecodingKey> {
        let fits = |(jwk, key): &&(Jwk, DecodingKey)| {
            (header.kid.is_none() || jwk.common.key_id == header.kid)
                && key.family() == header.alg.family()
                && jwk.common.key_algorithm.is_none_or(|it| it == KeyAlgorithm::from(header.alg))
        };
        self.keys.iter().filter(fits).map(|(_, key)| key)
    }

    pub fn recall(&self, token: &TokenDigest) -> Option<Claims> {
        self.verified.locked().get(token).cloned()
    }

    pub fn remember(&self, token: TokenDigest, claims: &Claims) {
        let mut verified = self.verified.locked();
        if verified.len() >= REMEMBERED_TOKENS {
            verified.clear();
        }
        verified.insert(token, claims.clone());
    }
}

fn is_for_signatures(jwk: &Jwk) -> bool {
    jwk.common.public_key_use.as_ref().is_none_or(|it| *it == PublicKeyUse::Signature)
        && jwk.common.key_operations.as_ref().is_none_or(|it| it.contains(&KeyOperations::Verify))
}

/// When keys are fetched.
#[derive(Clone, Copy)]
pub(super) struct Schedule {
    pub max_age: Duration,
    pub min_interval: Duration,
}

/// The keys that were last fetched.
#[derive(Default)]
pub(super) struct KeyCache {
    state: Mutex<State>,
    fetching: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Clone, Default)]
struct State {
    fetched: Option<(Arc<KeySet>, Instant)>,
    attempted: Option<Instant>,
    is_failing: bool,
}

impl KeyCache {
    /// The keys to use now; `None` if there are none to be had.
    pub async fn current(self: &Arc<Self>, source: &Source, when: Schedule) -> Option<Arc<KeySet>> {
        let (fresh, is_failing) = (self.younger_than(when.max_age), self.is_failing());
        if fresh.is_some() {
            return fresh;
        }
        let stale = || self.younger_than(when.max_age.saturating_add(OUTAGE));
        // In an outage, requests do not wait for an attempt that will most likely time out.
        if is_failing && let Some(keys) = stale() {
            if let Ok(turn) = self.fetching.clone().try_lock_owned() {
                self.attempt(turn, source, when);
            }
            return Some(keys);
        }
        self.refresh(source, when).await;
        stale()
    }

    pub fn is_failing(&self) -> bool {
        self.state.locked().is_failing
    }

    fn younger_than(&self, age: Duration) -> Option<Arc<KeySet>> {
        self.state.locked().fetched.clone().filter(|(_, at)| at.elapsed() < age).map(|it| it.0)
    }

    /// Fetches the keys unless that was tried lately, or waits for the fetch that is under way.
    pub async fn refresh(self: &Arc<Self>, source: &Source, when: Schedule) {
        let asked = Instant::now();
        let turn = self.fetching.clone().lock_owned().await;
        let was_done_meanwhile = self.state.locked().attempted.is_some_and(|at| at > asked);
        if !was_done_meanwhile {
            self.attempt(turn, source, when);
            drop(self.fetching.lock().await);
        }
    }

    /// The fetch is a task of its own, so that callers who hang up cannot restart it.
    fn attempt(self: &Arc<Self>, turn: impl Send + 'static, source: &Source, when: Schedule) {
        if self.state.locked().attempted.is_some_and(|at| at.elapsed() < when.min_interval) {
            return;
        }
        let (cache, source) = (self.clone(), source.clone());
        spawn(Box::pin(async move {
            let _turn = turn;
            let fetched = source.fetch().await.inspect_err(|error| {
                report(format_args!("warning: cannot get the keys of {}: {error}", source.issuer));
            });
            let (mut state, now) = (cache.state.locked(), Instant::now());
            (state.attempted, state.is_failing) = (Some(now), fetched.is_err());
            if let Ok(keys) = fetched {
                state.fetched = Some((Arc::new(keys), now));
            }
        }));
    }
}
