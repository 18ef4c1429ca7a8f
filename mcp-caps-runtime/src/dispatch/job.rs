//! A request that takes work: counted, cancellable, and answered exactly once.

use std::{
    pin::pin,
    sync::{Arc, atomic::Ordering},
};

use super::{Inquiry, complete::Complete, invoke::Invoke, list::List, results};
use crate::{
    Error,
    capabilities::Flags,
    catalog::Entry,
    client::Client,
    engine::Engine,
    outbox::Outbox,
    request::{Request, RequestState},
    session::Session,
    sync::{Counted, contained},
    table::BoxFuture,
    tasks::TaskRequest,
    wire::{Id, Method, Response},
    wrap::{self, CallInfo},
};

/// What a request asks for, owning all that it needs of the message.
pub(crate) enum Work {
    List(List),
    Invoke(Invoke),
    Complete(Complete),
    Task(TaskRequest),
}

impl Work {
    pub fn entry(&self) -> Option<&Arc<Entry>> {
        match self {
            Self::Invoke(invoke) => Some(&invoke.entry),
            Self::Complete(complete) => Some(&complete.entry),
            Self::List(_) | Self::Task(_) => None,
        }
    }

    /// What the handlers that it may run take.
    fn flags(&self, engine: &Engine) -> Flags {
        match self {
            Self::List(list) if list.method == Method::ListResources => {
                engine.shared.capabilities.flags()
            }
            _ => self.entry().map_or(Flags::NONE, |entry| entry.definition.flags),
        }
    }

    pub async fn run(
        self,
        engine: &Arc<Engine>,
        request: &Arc<Request>,
    ) -> Result<Response, Error> {
        match self {
            Self::Invoke(invoke) => invoke.run(engine, request).await,
            // Boxed, so that they do not add to the size of every call's future.
            Self::List(list) => Box::pin(list.run(engine, request)).await,
            Self::Complete(complete) => Box::pin(complete.run(engine, request)).await,
            Self::Task(task) => Box::pin(task.run(engine, request)).await,
        }
    }
}

/// One request or a batch, for a transport to drive. `answer` must be polled to its end, even if
/// the client has gone: a tool may be half-way through a write.
pub(crate) struct Job {
    pub requests: Requests,
    pub entry: Option<Arc<Entry>>,
    /// Whether messages may precede the response.
    pub streams: bool,
    /// `None` if the client cancelled.
    pub answer: BoxFuture<'static, Option<Response>>,
}

pub(crate) enum Requests {
    One(Arc<Request>),
    Batch(Vec<Arc<Request>>),
}

impl Requests {
    pub fn as_slice(&self) -> &[Arc<Request>] {
        match self {
            Self::One(request) => std::slice::from_ref(request),
            Self::Batch(requests) => requests,
        }
    }
}

impl Job {
    pub(super) fn start(inquiry: &Inquiry<'_>, work: Work) -> Result<Self, Error> {
        let engine = inquiry.engine.clone();
        let limit = engine.shared.limits.requests_in_flight;
        // A task's cancellation or answer has room of its own, so a full server still takes it.
        let is_signal = matches!(&work, Work::Task(task) if task.is_signal());
        if engine.running.count() >= limit.saturating_mul(if is_signal { 2 } else { 1 }) {
            return Err(Error::busy(format!(
                "The server has its limit of {limit} requests in flight"
            )));
        }
        let flags = work.flags(&engine);
        let is_wrapped = !engine.wrappers.is_empty();
        let request =
            inquiry.request(is_wrapped || flags.has_any(Flags::READS_CLIENT.with(Flags::TASKS)))?;
        if let Some(session) = &request.session {
            session.begin(&request)?;
        }
        let counted = count(&engine, request.session.as_ref());
        let entry = work.entry().cloned();
        let call = is_wrapped.then(|| CallInfo::new(inquiry.envelope, &request, entry.clone()));
        let method = inquiry.envelope.method;
        let requests = Requests::One(request.clone());
        let answer = async move {
            let result = match call {
                Some(call) => wrap::run(&engine, call, work).await,
                None => contained(pin!(work.run(&engine, &request))).await,
            };
            request.end();
            if let Some(session) = &request.session {
                session.finish(&request);
            }
            if request.is_abandoned() {
                request.span.record_cancelled();
                return None;
            }
            let mut response =
                result.unwrap_or_else(|it| results::failure(&engine, &request, method, it));
            request.span.record_verdict(response.verdict);
            response.counted = counted;
            Some(response)
        };
        Ok(Self {
            requests,
            entry,
            streams: flags.has(Flags::STREAMS),
            answer: inquiry.span.instrument(answer),
        })
    }

    /// Says where the messages that precede the response go.
    pub fn connect(&self, outbox: &Arc<Outbox>) {
        if self.streams {
            self.requests.as_slice().iter().for_each(|request| request.connect(outbox));
        }
    }

    /// Says whether a plain `fn` may run on the thread that polls this.
    pub fn let_block(&self, may_block: bool) {
        if let Requests::One(request) = &self.requests {
            request.state.may_block.store(may_block, Ordering::Relaxed);
        }
    }
}

pub(super) fn count(engine: &Engine, session: Option<&Arc<Session>>) -> [Option<Counted>; 2] {
    [Some(engine.running.enter()), session.map(|session| session.running.enter())]
}

impl Inquiry<'_> {
    fn request(&self, reads_client: bool) -> Result<Arc<Request>, Error> {
        let (meta, session) = (&self.envelope.params.meta, self.link.session);
        Ok(Arc::new(Request {
            id: self.id.clone(),
            revision: self.revision,
            origin: self.link.origin.clone(),
            session: session.cloned(),
            client: match (reads_client, self.revision.is_stateless()) {
                (false, _) => None,
                (true, true) => Some(Arc::new(Client::parse(meta.client, meta.capabilities)?)),
                (true, false) => session.and_then(|session| session.client()),
            },
            log_level: meta.log_level,
            progress_token: meta.progress_token.filter(|it| Id::fits(it)).map(ToOwned::to_owned),
            span: self.span.clone(),
            state: RequestState::default(),
        }))
    }
}
