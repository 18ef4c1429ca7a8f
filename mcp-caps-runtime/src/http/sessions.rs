//! The live `Mcp-Session-Id`s.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use tokio::time::{Instant, sleep};

use super::reply::Refusal;
use crate::{
    Error, Limits, random,
    session::Session,
    sync::{Latch, Locked},
    wire::Id,
};

pub(super) static SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");

type Key = u128;

pub(super) struct Sessions {
    limit: usize,
    idle_limit: Duration,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    slots: HashMap<Key, Slot>,
    /// Those with no visit, the longest idle first.
    idle: BTreeSet<(Instant, Key)>,
}

struct Slot {
    session: Arc<Session>,
    principal: Box<str>,
    visits: usize,
    idle_since: Instant,
    /// Set to end its `GET` stream.
    displaced: Option<Arc<Latch>>,
}

/// A request or stream in a session, which keeps that session from expiring.
pub(super) struct Visit {
    pub session: Arc<Session>,
    sessions: Arc<Sessions>,
    key: Key,
}

impl Sessions {
    pub fn new(limits: &Limits) -> Arc<Self> {
        let (limit, idle_limit) = (limits.sessions, limits.session_idle);
        Arc::new(Self { limit, idle_limit, table: Mutex::default() })
    }

    /// Gives `session` an id. At the limit the longest idle one makes room, since many clients never
    /// end theirs, and these must not lock others out.
    pub fn admit(
        &self,
        session: Arc<Session>,
        principal: &str,
        request: Option<&Id>,
    ) -> Result<HeaderValue, Refusal> {
        let (key, idle_since) = (Key::from_ne_bytes(random::bytes()), Instant::now());
        let mut table = self.table.locked();
        if table.slots.len() >= self.limit && !table.evict(|_| true) {
            let message = format!("The server has its limit of {} sessions", self.limit);
            return Err(Refusal::busy(request, message));
        }
        let slot =
            Slot { session, principal: principal.into(), visits: 0, idle_since, displaced: None };
        table.slots.insert(key, slot);
        table.idle.insert((idle_since, key));
        Ok(HeaderValue::try_from(format!("{key:032x}")).expect("hex digits are ASCII"))
    }

    /// Enters the session that `headers` name. Another caller's is as good as unknown.
    pub fn visit(
        self: &Arc<Self>,
        headers: &HeaderMap,
        principal: &str,
        request: Option<&Id>,
    ) -> Result<Visit, Refusal> {
        let refuse =
            |status, message| Refusal::of(status, request, Error::invalid_request(message));
        let Some(id) = headers.get(&SESSION_ID) else {
            let message = "The `Mcp-Session-Id` header is missing: `initialize` gives its value";
            return Err(refuse(StatusCode::BAD_REQUEST, message));
        };
        let key = id.to_str().ok().and_then(|id| Key::from_str_radix(id, 16).ok());
        key.and_then(|key| self.enter(key, principal)).ok_or_else(|| {
            refuse(StatusCode::NOT_FOUND, "Session not found: `initialize` starts a new one")
        })
    }

    fn enter(self: &Arc<Self>, key: Key, principal: &str) -> Option<Visit> {
        let table = &mut *self.table.locked();
        let slot = table.slots.get_mut(&key).filter(|slot| *slot.principal == *principal)?;
        if slot.visits == 0 {
            table.idle.remove(&(slot.idle_since, key));
        }
        slot.visits += 1;
        Some(Visit { session: slot.session.clone(), sessions: self.clone(), key })
    }

    /// Ends sessions as they expire, so that their subscriptions end too.
    pub async fn expire(sessions: Weak<Self>) {
        while let Some(wait) = sessions.upgrade().map(|sessions| sessions.expire_now()) {
            sleep(wait.max(Duration::from_millis(10))).await;
        }
    }

    /// Gives the time until the next one can expire.
    fn expire_now(&self) -> Duration {
        let mut table = self.table.locked();
        while table.evict(|since| since.elapsed() >= self.idle_limit) {}
        let longest = table.idle.first().map(|(since, _)| since.elapsed());
        self.idle_limit.saturating_sub(longest.unwrap_or_default())
    }

    pub fn all(&self) -> Vec<Arc<Session>> {
        self.table.locked().slots.values().map(|slot| slot.session.clone()).collect()
    }
}

impl Table {
    /// Ends the longest idle session, if there is one and it `is_due`.
    fn evict(&mut self, is_due: impl Fn(Instant) -> bool) -> bool {
        let longest = self.idle.first().copied().filter(|(since, _)| is_due(*since));
        if let Some((since, key)) = longest {
            self.idle.remove(&(since, key));
            self.slots.remove(&key).into_iter().for_each(|slot| slot.session.close());
        }
        longest.is_some()
    }
}

impl Visit {
    /// Makes this the session's one `GET` stream, and gives the signal that a newer one has come.
    /// The newest wins because a client reconnects before the server can know the last one is dead.
    pub fn take_stream(&self) -> Arc<Latch> {
        let displaced = Arc::<Latch>::default();
        let mut table = self.sessions.table.locked();
        let slot = table.slots.get_mut(&self.key);
        slot.and_then(|slot| slot.displaced.replace(displaced.clone())).inspect(|old| old.set());
        displaced
    }

    pub fn end_session(self) {
        self.sessions.table.locked().slots.remove(&self.key);
        self.session.close();
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let table = &mut *self.sessions.table.locked();
        let Some(slot) = table.slots.get_mut(&self.key) else { return };
        slot.visits -= 1;
        if slot.visits == 0 {
            slot.idle_since = Instant::now();
            table.idle.insert((slot.idle_since, self.key));
        }
    }
}
