use std::sync::{
    Arc, LazyLock, Mutex,
    atomic::{AtomicBool, Ordering},
};

use serde_json::value::RawValue;

use crate::{
    ClientCapabilities, Level, Revision,
    client::Client,
    origin::Origin,
    outbox::Outbox,
    session::Session,
    sync::{Latch, Locked},
    tasks::RunningTask,
    trace::Span,
    wire::Id,
};

/// One request being worked on: what its per-request handles reach.
pub(crate) struct Request {
    pub id: Id,
    pub revision: Revision,
    pub origin: Origin,
    pub session: Option<Arc<Session>>,
    /// Parsed only for handlers that need it.
    pub client: Option<Arc<Client>>,
    /// The level that a stateless request asked for.
    pub log_level: Option<Level>,
    pub progress_token: Option<Box<RawValue>>,
    pub span: Span,
    pub state: RequestState,
}

#[derive(Default)]
pub(crate) struct RequestState {
    cancelled: Latch,
    abandoned: AtomicBool,
    /// Set while the thread that polls this request can be spared.
    pub may_block: AtomicBool,
    pub outlet: Mutex<Outlet>,
}

/// Where the messages that precede a response go.
#[derive(Default)]
pub(crate) enum Outlet {
    /// The request has ended or was cancelled.
    #[default]
    Closed,
    Stream {
        outbox: Arc<Outbox>,
        progress: f64,
    },
    Task(Arc<RunningTask>),
}

impl Request {
    pub fn client(&self) -> &Client {
        static UNKNOWN: LazyLock<Client> = LazyLock::new(Client::default);
        self.client.as_deref().unwrap_or_else(|| &UNKNOWN)
    }

    pub fn client_capabilities(&self) -> ClientCapabilities<'_> {
        ClientCapabilities { declared: &self.client().capabilities, revision: self.revision }
    }

    /// The least severe level that the client wants; `None` for no messages.
    pub fn wanted_level(&self) -> Option<Level> {
        match self.revision.is_stateless() {
            true => self.log_level,
            false => self.session.as_ref().map(|session| session.level()),
        }
    }

    /// The same caller and client, for a task, which neither ends nor is cancelled with this request.
    pub fn detached(&self) -> Self {
        Self {
            id: self.id.clone(),
            origin: self.origin.clone(),
            session: None,
            client: self.client.clone(),
            log_level: None,
            progress_token: None,
            span: self.span.clone(),
            state: RequestState::default(),
            ..*self
        }
    }

    pub fn connect(&self, outbox: &Arc<Outbox>) {
        let mut outlet = self.state.outlet.locked();
        if !self.is_cancelled() {
            *outlet = Outlet::Stream { outbox: outbox.clone(), progress: f64::NEG_INFINITY };
        }
    }

    /// After this returns, no handle sends anything.
    pub fn end(&self) {
        *self.state.outlet.locked() = Outlet::Closed;
    }

    /// Tells the handler to stop.
    pub fn cancel(&self) {
        // Under the outlet's lock, so that a handler that wakes up finds it closed.
        let mut outlet = self.state.outlet.locked();
        *outlet = Outlet::Closed;
        self.state.cancelled.set();
    }

    /// The client no longer wants an answer.
    pub fn abandon(&self) {
        self.state.abandoned.store(true, Ordering::SeqCst);
        self.cancel();
    }

    pub fn is_cancelled(&self) -> bool {
        self.state.cancelled.is_set()
    }

    pub fn is_abandoned(&self) -> bool {
        self.state.abandoned.load(Ordering::SeqCst)
    }

    pub async fn cancelled(&self) {
        self.state.cancelled.wait().await;
    }
}
