//! A posted message: which revision and session it belongs to, and how it is answered.

use std::sync::Arc;

use http::{StatusCode, header};

use super::{
    Grant, Peer,
    body::{Ending, Events},
    endpoint::Endpoint,
    media::{self, Accepts},
    mirrored::{self, HEADER_MISMATCH},
    reply::{self, Refusal, Reply},
    sessions::{SESSION_ID, Sessions, Visit},
    upload::Reader,
};
use crate::{
    Error, Revision,
    dispatch::{Job, Link, Listen, Step, dispatch},
    error::{
        INVALID_REQUEST, METHOD_NOT_FOUND, MISSING_CLIENT_CAPABILITY, PARSE_ERROR,
        UNSUPPORTED_REVISION,
    },
    origin::Origin,
    session::Session,
    wire::{Envelope, Id, Incoming, Method, Response, Verdict},
};

/// One `POST`, once its revision is known.
pub(super) struct Exchange<'a> {
    pub endpoint: &'a Arc<Endpoint>,
    origin: Origin,
    pub accepts: Accepts,
    pub revision: Revision,
    pub visit: Option<Visit>,
}

enum Outcome<'a> {
    Replied(Reply),
    Running(Exchange<'a>, Job),
}

impl Endpoint {
    pub(super) async fn post(
        self: &Arc<Self>,
        peer: Peer,
        body: &mut Reader<'_>,
    ) -> Result<Reply, Refusal> {
        media::require_json(&peer.headers)?;
        let accepts = Accepts::of(&peer.headers).require_either()?;
        let bytes = body.read(&self.engine().shared.limits, &self.uploads).await?;
        let outcome = self.accept(peer, accepts, Incoming::parse(&bytes))?;
        drop(bytes);
        Ok(match outcome {
            Outcome::Replied(reply) => reply,
            Outcome::Running(exchange, job) => exchange.run(job).await,
        })
    }

    fn accept(
        self: &Arc<Self>,
        mut peer: Peer,
        accepts: Accepts,
        message: Incoming<'_>,
    ) -> Result<Outcome<'_>, Refusal> {
        let (id, request) = match &message {
            Incoming::Request(id, envelope) => (Some(id), Some(envelope)),
            Incoming::Invalid(id, _) => (id.as_ref(), None),
            _ => (None, None),
        };
        let revision = check(&peer, &message, request)
            .map_err(|error| Refusal::of(StatusCode::BAD_REQUEST, id, error))?;
        peer.mirrors = revision.is_stateless();
        let is_malformed = matches!(message, Incoming::Invalid(..))
            || request.is_some_and(|it| revision.is_stateless() && !it.params.meta.is_complete());

        let (mut newcomer, mut visit) = (None, None);
        if let Some(sessions) = self.sessions.as_ref().filter(|_| !revision.is_stateless()) {
            match request.map(|request| request.method) {
                Some(Method::Initialize) => {
                    newcomer = Some((sessions, Session::new(self.outbox()), id.cloned()));
                }
                // A ping may come before the handshake.
                Some(Method::Ping) if !peer.headers.contains_key(&SESSION_ID) => {}
                _ if is_malformed => {}
                _ => visit = Some(sessions.visit(&peer.headers, peer.principal(), id)?),
            }
        }
        let visited = visit.as_ref().map(|visit| &visit.session);
        let session = newcomer.as_ref().map(|(_, session, _)| session).or(visited);
        let link = Link { session, assumed: Some(revision), origin: Origin::of_peer(peer) };
        let step = dispatch(self.engine(), &link, message);
        let exchange = Exchange { endpoint: self, origin: link.origin, accepts, revision, visit };
        let reply = match step {
            Step::Silent => reply::empty(StatusCode::ACCEPTED),
            Step::Run(job) => return Ok(Outcome::Running(exchange, job)),
            Step::Listen(listen) => exchange.listen(&listen)?,
            Step::Respond(response) if is_malformed => {
                reply::json(StatusCode::BAD_REQUEST, response.bytes)
            }
            Step::Respond(response) => match newcomer {
                Some(newcomer) if response.verdict == Verdict::Success => {
                    exchange.welcome(newcomer, response)?
                }
                _ => exchange.answer(response),
            },
        };
        Ok(Outcome::Replied(reply))
    }
}

/// Gives the revision of a message that HTTP can carry, and whose headers agree with it.
fn check(
    peer: &Peer,
    message: &Incoming<'_>,
    request: Option<&Envelope<'_>>,
) -> Result<Revision, Error> {
    let revision = mirrored::revision(&peer.headers, request)?;
    match message {
        Incoming::Ignored => Err(Error::invalid_request("This is not a JSON-RPC 2.0 message")),
        Incoming::Response(..) if revision.is_stateless() => {
            Err(Error::invalid_request(format!("Under {revision} a client sends no responses")))
        }
        Incoming::Request(_, request) if revision.is_stateless() => {
            mirrored::check_routing(&peer.headers, request).map(|()| revision)
        }
        _ => Ok(revision),
    }
}

impl Exchange<'_> {
    fn grant(&self) -> Option<&Grant> {
        self.origin.peer()?.grant.as_ref()
    }

    /// Answers with a response that nothing precedes.
    pub fn answer(&self, response: Response) -> Reply {
        if let Some(challenge) = self.grant().and_then(|it| it.step_up(&response, self.revision)) {
            let mut reply = reply::json(StatusCode::FORBIDDEN, response.bytes);
            reply.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
            return reply;
        }
        match self.status(response.verdict) {
            StatusCode::OK if !self.accepts.json => {
                reply::last_events(self.endpoint.outbox(), Some(response))
            }
            status => reply::json(status, response.bytes),
        }
    }

    fn status(&self, verdict: Verdict) -> StatusCode {
        match verdict {
            Verdict::Error(PARSE_ERROR | INVALID_REQUEST) => StatusCode::BAD_REQUEST,
            // Earlier clients take any other status for a broken transport, and 404 for a lost session.
            _ if !self.revision.is_stateless() => StatusCode::OK,
            Verdict::Error(METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
            Verdict::Error(HEADER_MISMATCH | MISSING_CLIENT_CAPABILITY | UNSUPPORTED_REVISION) => {
                StatusCode::BAD_REQUEST
            }
            _ => StatusCode::OK,
        }
    }

    fn welcome(
        &self,
        (sessions, session, request): (&Arc<Sessions>, Arc<Session>, Option<Id>),
        response: Response,
    ) -> Result<Reply, Refusal> {
        let id = sessions.admit(session, self.origin.principal(), request.as_ref())?;
        let mut reply = self.answer(response);
        reply.headers_mut().insert(&SESSION_ID, id);
        Ok(reply)
    }

    fn listen(&self, listen: &Listen) -> Result<Reply, Refusal> {
        self.accepts.require_events()?;
        let outbox = self.endpoint.outbox();
        let stream = match listen.open(&outbox) {
            Ok(stream) => stream,
            Err(error) => return Ok(self.answer(listen.refuse(error))),
        };
        let is_over = self.endpoint.end_of_stream(self.grant());
        Ok(reply::events(Events::new(outbox, async move {
            if let Some(stream) = stream {
                is_over.await;
                stream.finish();
            }
            Ending::Flush
        })))
    }
}
