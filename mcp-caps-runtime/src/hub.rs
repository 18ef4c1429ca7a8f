//! Who listens for which changes, and telling them.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::{Arc, Mutex},
};

use serde_json::{Map, Value};
use tokio::sync::watch;

use crate::{
    Error, Limits,
    capabilities::Flags,
    catalog::{Catalog, Entry},
    outbox::Outbox,
    sync::Locked,
    table::Kind,
    uri::unescaped,
    wire::{Id, write_json},
};

pub(crate) struct Hub {
    limits: Limits,
    state: Mutex<State>,
    /// Marked whenever a URI gains its first subscriber or loses its last.
    pub uris_changed: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    next_key: u64,
    listeners: HashMap<u64, Listener>,
    subscribers: HashMap<Arc<str>, HashSet<u64>>,
    /// The keys of `subscribers`, grouped by what they are without escapes.
    lookalikes: HashMap<Vec<u8>, BTreeSet<Arc<str>>>,
    subscriptions: usize,
}

struct Listener {
    outbox: Arc<Outbox>,
    /// The `subscriptions/listen` request that this serves; none under a handshake.
    stream: Option<Id>,
    lists: Flags,
    uris: HashSet<Arc<str>>,
}

/// A place in the hub, given up on drop.
pub(crate) struct Listening {
    hub: Arc<Hub>,
    key: u64,
}

impl Hub {
    pub fn new(limits: &Limits) -> Arc<Self> {
        let uris_changed = watch::Sender::new(());
        Arc::new(Self { limits: limits.clone(), state: Mutex::default(), uris_changed })
    }

    /// Adds a listener, all at once or not at all. `first` is sent before any notification can be.
    pub fn listen(
        self: &Arc<Self>,
        outbox: &Arc<Outbox>,
        stream: Option<Id>,
        lists: Flags,
        uris: &[String],
        first: Option<&[u8]>,
    ) -> Result<Listening, Error> {
        let mut state = self.state.locked();
        if state.listeners.len() >= self.limits.listeners {
            let limit = self.limits.listeners;
            return Err(Error::busy(format!("The server has its limit of {limit} listeners")));
        }
        self.admit(&state, uris)?;
        state.next_key += 1;
        let key = state.next_key;
        let listener = Listener { outbox: outbox.clone(), stream, lists, uris: HashSet::new() };
        state.listeners.insert(key, listener);
        uris.iter().for_each(|uri| self.subscribe(&mut state, key, uri));
        first.into_iter().for_each(|message| outbox.send(message));
        Ok(Listening { hub: self.clone(), key })
    }

    /// Refuses URIs that are past the limits even with no other listener, before work is spent on them.
    pub fn admit_alone(&self, uris: &[String]) -> Result<(), Error> {
        self.admit(&State::default(), uris)
    }

    fn admit(&self, state: &State, uris: &[impl AsRef<str>]) -> Result<(), Error> {
        let Limits { subscriptions, subscribed_uri_bytes, .. } = self.limits;
        if uris.iter().any(|uri| uri.as_ref().len() > subscribed_uri_bytes) {
            let message = format!("A subscribed URI can have {subscribed_uri_bytes} bytes at most");
            return Err(Error::bad_params(message));
        }
        if state.subscriptions + uris.len() > subscriptions {
            let message = format!("The server has its limit of {subscriptions} subscriptions");
            return Err(Error::busy(message));
        }
        Ok(())
    }

    fn subscribe(&self, state: &mut State, key: u64, uri: &str) {
        let uri =
            state.subscribers.get_key_value(uri).map_or_else(|| uri.into(), |it| it.0.clone());
        if state.listeners.get_mut(&key).is_some_and(|listener| listener.uris.insert(uri.clone())) {
            state.subscriptions += 1;
            let subscribers = state.subscribers.entry(uri.clone()).or_default();
            subscribers.insert(key);
            if subscribers.len() == 1 {
                state.lookalikes.entry(unescaped(&uri).into()).or_default().insert(uri);
                self.uris_changed.send_replace(());
            }
        }
    }

    fn unsubscribe(&self, state: &mut State, key: u64, uri: &str) {
        let Some(subscribers) = state.subscribers.get_mut(uri) else { return };
        state.subscriptions -= usize::from(subscribers.remove(&key));
        if subscribers.is_empty() {
            state.subscribers.remove(uri);
            let plain = unescaped(uri);
            if let Some(group) = state.lookalikes.get_mut(&*plain)
                && group.remove(uri)
                && group.is_empty()
            {
                state.lookalikes.remove(&*plain);
            }
            self.uris_changed.send_replace(());
        }
    }

    pub fn is_subscribed(&self, uri: &str, catalog: &Catalog) -> bool {
        let is_subscribed_as_spelled = self.state.locked().subscribers.contains_key(uri);
        is_subscribed_as_spelled || !self.spellings(uri, catalog).is_empty()
    }

    /// One URI for each resource, however many spellings of it are subscribed to.
    pub fn subscribed(&self, catalog: &Catalog) -> Vec<String> {
        let (mut uris, mut in_doubt) = (Vec::new(), Vec::new());
        for group in self.state.locked().lookalikes.values() {
            let spellings = group.iter().map(|uri| uri.to_string());
            match group.len() {
                1 => uris.extend(spellings),
                _ => in_doubt.push(Vec::from_iter(spellings)),
            }
        }
        for group in in_doubt {
            let mut seen = HashSet::new();
            let is_new = |uri: &String| target(uri, catalog).is_none_or(|it| seen.insert(it));
            uris.extend(group.into_iter().filter(is_new));
        }
        uris.sort_unstable();
        uris
    }

    /// Each subscriber is told in its own spelling, since clients compare URIs as text.
    pub fn resource_updated(&self, uri: &str, catalog: &Catalog) {
        self.spellings(uri, catalog).iter().for_each(|uri| self.tell_subscribers(uri));
    }

    /// The subscribed URIs that name the resource at `uri`; none if it is hidden or gone.
    ///
    /// Only the routes can say whether an escape matters: `@` divides `{user}@{host}`, and is plain
    /// text in `{name}`.
    fn spellings(&self, uri: &str, catalog: &Catalog) -> Vec<Arc<str>> {
        let plain = unescaped(uri);
        let mut spellings = match self.state.locked().lookalikes.get(&*plain) {
            Some(group) => Vec::from_iter(group.iter().cloned()),
            None => return Vec::new(),
        };
        let wanted = target(uri, catalog);
        spellings.retain(|it| wanted.is_some() && (**it == *uri || target(it, catalog) == wanted));
        spellings
    }

    fn tell_subscribers(&self, uri: &str) {
        let mut params = br#""uri":"#.to_vec();
        write_json(&mut params, uri);
        let state = self.state.locked();
        let keys = state.subscribers.get(uri).into_iter().flatten();
        tell(keys.filter_map(|key| state.listeners.get(key)), "resources/updated", &params);
    }

    pub fn list_changed(&self, kind: Kind) {
        let (flag, method) = match kind {
            Kind::Tool => (Flags::TOOLS_CHANGE, "tools/list_changed"),
            Kind::Prompt => (Flags::PROMPTS_CHANGE, "prompts/list_changed"),
            _ => (Flags::RESOURCES_CHANGE, "resources/list_changed"),
        };
        let state = self.state.locked();
        tell(state.listeners.values().filter(|listener| listener.lists.has(flag)), method, b"");
    }
}

/// The handler that a read of `uri` would reach, and the values that it would get.
fn target(uri: &str, catalog: &Catalog) -> Option<(*const Entry, Map<String, Value>)> {
    catalog.resource(uri).ok().map(|(entry, variables)| (Arc::as_ptr(&entry), variables))
}

/// Sends one notification to many, serialising its `params` members only once.
fn tell<'a>(listeners: impl Iterator<Item = &'a Listener>, method: &str, params: &[u8]) {
    let mut message =
        format!(r#"{{"jsonrpc":"2.0","method":"notifications/{method}","params":{{"#).into_bytes();
    message.extend(params);
    let common = message.len();
    for listener in listeners {
        message.truncate(common);
        if let Some(stream) = &listener.stream {
            if !params.is_empty() {
                message.push(b',');
            }
            message.extend(br#""_meta":"#);
            write_stream_meta(&mut message, stream);
        }
        message.extend(b"}}");
        listener.outbox.send_change(&message);
    }
}

/// The `_meta` of every message on a `subscriptions/listen` stream.
pub(crate) fn write_stream_meta(message: &mut Vec<u8>, stream: &Id) {
    message.extend(br#"{"io.modelcontextprotocol/subscriptionId":"#);
    message.extend(stream.json().as_bytes());
    message.push(b'}');
}

impl Listening {
    pub fn subscribe(&self, uri: &str) -> Result<(), Error> {
        let mut state = self.hub.state.locked();
        if !state.subscribers.get(uri).is_some_and(|keys| keys.contains(&self.key)) {
            self.hub.admit(&state, &[uri])?;
            self.hub.subscribe(&mut state, self.key, uri);
        }
        Ok(())
    }

    pub fn unsubscribe(&self, uri: &str) {
        let mut state = self.hub.state.locked();
        if state.listeners.get_mut(&self.key).is_some_and(|listener| listener.uris.remove(uri)) {
            self.hub.unsubscribe(&mut state, self.key, uri);
        }
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let mut state = self.hub.state.locked();
        for uri in state.listeners.remove(&self.key).into_iter().flat_map(|gone| gone.uris) {
            self.hub.unsubscribe(&mut state, self.key, &uri);
        }
    }
}
