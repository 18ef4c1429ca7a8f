//! JSON-RPC batches, which only 2025-03-26 has.

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{
    Job, Link, Step,
    job::{Requests, count},
};
use crate::{
    Error, Revision,
    engine::Engine,
    wire::{Envelope, Incoming, Method, Response, Verdict},
};

pub(super) fn dispatch(engine: &Arc<Engine>, link: &Link<'_>, text: &str) -> Step {
    let messages = match split(engine, link, text) {
        Ok(messages) => messages,
        Err(invalid) => return super::dispatch(engine, link, *invalid),
    };
    let (mut responses, mut jobs) = (Vec::new(), Vec::new());
    for message in messages {
        match super::dispatch(engine, link, member(message.get())) {
            Step::Respond(response) => responses.push(response),
            Step::Run(job) => jobs.push(job),
            Step::Silent | Step::Listen(_) => {}
        }
    }
    if jobs.is_empty() {
        return join(&responses).map_or(Step::Silent, Step::Respond);
    }
    let requests = jobs.iter().flat_map(|job| job.requests.as_slice()).cloned().collect();
    let streams = jobs.iter().any(|job| job.streams);
    let answers: Vec<_> = jobs.into_iter().map(|job| job.answer).collect();
    let counted = count(engine, link.session);
    let answer = Box::pin(async move {
        let running: Vec<_> = answers.into_iter().map(tokio::spawn).collect();
        for answer in running {
            responses.extend(answer.await.ok().flatten());
        }
        let mut response = join(&responses)?;
        response.counted = counted;
        Some(response)
    });
    Step::Run(Job { requests: Requests::Batch(requests), entry: None, streams, answer })
}

fn split<'a>(
    engine: &Engine,
    link: &Link<'_>,
    text: &'a str,
) -> Result<Vec<&'a RawValue>, Box<Incoming<'a>>> {
    let unreadable = |error| Box::new(Incoming::unreadable(error));
    // Counting first takes no memory, however many there are.
    let length = serde_json::from_str::<Vec<IgnoredAny>>(text).map_err(unreadable)?.len();
    let limit = engine.shared.limits.batch_messages;
    let fault = match link.agreed().is_some_and(Revision::has_batches) {
        false => "Only revision 2025-03-26 has batches: send one message at a time".into(),
        true if !(1..=limit).contains(&length) => {
            format!("A batch must have 1 to {limit} messages")
        }
        true => return serde_json::from_str(text).map_err(unreadable),
    };
    Err(Box::new(Incoming::Invalid(None, Error::invalid_request(fault))))
}

fn member(text: &str) -> Incoming<'_> {
    match Incoming::parse_one(text) {
        Incoming::Request(id, envelope)
            if matches!(envelope.method, Method::Initialize | Method::Listen) =>
        {
            let fault = format!("`{}` cannot be part of a batch", &*envelope.method_name);
            Incoming::Invalid(Some(id), Error::invalid_request(fault))
        }
        Incoming::Request(id, envelope) if is_stateless(&envelope) => {
            let fault = "A request that names a stateless revision cannot be part of a batch";
            Incoming::Invalid(Some(id), Error::invalid_request(fault))
        }
        message => message,
    }
}

/// Over HTTP such a request needs headers of its own, which a batch cannot give it.
fn is_stateless(request: &Envelope<'_>) -> bool {
    let named = request.params.meta.revision.as_deref();
    named.is_some_and(|named| named.parse().is_ok_and(Revision::is_stateless))
}

fn join(responses: &[Response]) -> Option<Response> {
    let mut bytes = Vec::new();
    for response in responses {
        bytes.push(if bytes.is_empty() { b'[' } else { b',' });
        bytes.extend(&response.bytes);
    }
    bytes.push(b']');
    (!responses.is_empty()).then(|| Response::new(bytes, Verdict::Success))
}
