use std::{
    collections::{HashMap, hash_map},
    sync::{Arc, Mutex},
};

use serde_json::value::RawValue;
use tokio::sync::oneshot;

use crate::{
    Error, Level, Revision,
    capabilities::Flags,
    client::Client,
    dispatch::Stream,
    hub::Listening,
    outbox::Outbox,
    request::Request,
    shared::Shared,
    sync::{Gauge, Locked},
    wire::Id,
};

/// The client's `result`, or its `error`.
pub(crate) type ClientAnswer = Result<Box<RawValue>, Box<RawValue>>;

/// What is remembered about one client: the other end of a byte stream, or an `Mcp-Session-Id`.
pub(crate) struct Session {
    /// Where change notifications go under a handshake.
    pub outbox: Arc<Outbox>,
    pub running: Arc<Gauge>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    handshake: Option<(Revision, Arc<Client>)>,
    level: Option<Level>,
    requests: HashMap<Id, Arc<Request>>,
    streams: HashMap<Id, Stream>,
    listening: Option<Listening>,
    questions: HashMap<u64, oneshot::Sender<ClientAnswer>>,
    input_ended: bool,
}

impl Session {
    pub fn new(outbox: Arc<Outbox>) -> Arc<Self> {
        Arc::new(Self { outbox, running: Arc::default(), state: Mutex::default() })
    }

    pub fn revision(&self) -> Option<Revision> {
        self.state.locked().handshake.as_ref().map(|(revision, _)| *revision)
    }

    pub fn client(&self) -> Option<Arc<Client>> {
        self.state.locked().handshake.as_ref().map(|(_, client)| client.clone())
    }

    pub fn shake_hands(&self, revision: Revision, client: Client) {
        self.state.locked().handshake = Some((revision, Arc::new(client)));
    }

    pub fn level(&self) -> Level {
        self.state.locked().level.unwrap_or(Level::Info)
    }

    pub fn set_level(&self, level: Level) {
        self.state.locked().level = Some(level);
    }

    /// Uses this client's place in the hub, where it hears of every list that can change.
    pub fn listening(
        &self,
        shared: &Shared,
        with: impl FnOnce(&Listening) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut state = self.state.locked();
        with(match &mut state.listening {
            Some(listening) => listening,
            none => none.insert(shared.hub.listen(
                &self.outbox,
                None,
                Flags::LISTS_CHANGE,
                &[],
                None,
            )?),
        })
    }

    pub fn begin(&self, request: &Arc<Request>) -> Result<(), Error> {
        let mut state = self.state.locked();
        let is_stream = state.streams.contains_key(&request.id);
        match state.requests.entry(request.id.clone()) {
            hash_map::Entry::Vacant(place) if !is_stream => {
                place.insert(request.clone());
                Ok(())
            }
            _ => Err(id_in_use()),
        }
    }

    pub fn finish(&self, request: &Arc<Request>) {
        // After a cancellation, the id may already belong to a newer request.
        if let hash_map::Entry::Occupied(place) =
            self.state.locked().requests.entry(request.id.clone())
            && Arc::ptr_eq(place.get(), request)
        {
            place.remove();
        }
    }

    /// Keeps the stream that `open` makes until the client cancels it or the session ends.
    pub fn keep_stream(
        &self,
        id: Id,
        open: impl FnOnce() -> Result<Option<Stream>, Error>,
    ) -> Result<(), Error> {
        let mut state = self.state.locked();
        if state.streams.contains_key(&id) || state.requests.contains_key(&id) {
            return Err(id_in_use());
        }
        state.streams.extend(open()?.map(|stream| (id, stream)));
        Ok(())
    }

    pub fn cancel(&self, id: &Id) {
        let mut state = self.state.locked();
        state.streams.remove(id);
        let request = state.requests.remove(id);
        drop(state);
        request.into_iter().for_each(|request| request.abandon());
    }

    /// Awaits the client's answer to the request of ours with this id; `None` if none can come.
    #[cfg(feature = "ask")]
    pub fn expect_answer(&self, id: u64) -> Option<oneshot::Receiver<ClientAnswer>> {
        let mut state = self.state.locked();
        let (sender, receiver) = oneshot::channel();
        (!state.input_ended).then(|| {
            state.questions.insert(id, sender);
            receiver
        })
    }

    /// Stops waiting for an answer, and says whether it was still awaited.
    #[cfg(feature = "ask")]
    pub fn forget_question(&self, id: u64) -> bool {
        self.state.locked().questions.remove(&id).is_some()
    }

    pub fn answered(&self, id: &Id, answer: Result<&RawValue, &RawValue>) {
        let question =
            id.json().parse().ok().and_then(|id| self.state.locked().questions.remove(&id));
        if let Some(question) = question {
            // The asker may just have been dropped.
            let _ = question.send(answer.map(ToOwned::to_owned).map_err(ToOwned::to_owned));
        }
    }

    /// The client can send nothing more, so its open questions fail.
    pub fn end_input(&self) {
        let mut state = self.state.locked();
        state.input_ended = true;
        state.questions.clear();
    }

    /// Cancels every request, ends every stream gracefully and sends nothing more.
    pub fn close(&self) {
        self.end_input();
        let mut state = self.state.locked();
        state.listening = None;
        let (requests, streams) =
            (std::mem::take(&mut state.requests), std::mem::take(&mut state.streams));
        drop(state);
        requests.into_values().for_each(|request| request.abandon());
        streams.into_values().for_each(Stream::finish);
        self.outbox.close();
    }
}

fn id_in_use() -> Error {
    Error::invalid_request("A request with this id is still in flight")
}
