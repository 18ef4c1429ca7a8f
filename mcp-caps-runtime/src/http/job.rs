//! Driving a request that takes work. It runs in its connection's task, and is answered with plain
//! JSON, unless it has something to send first.

use std::{future::poll_fn, pin::Pin, sync::Arc, task::Poll};

use http::StatusCode;

use super::{
    body::Events,
    post::Exchange,
    reply::{self, Reply},
};
use crate::{
    dispatch::Job,
    outbox::Outbox,
    request::Request,
    sync::{Latch, RunsOn, spawn, until},
    wire::Response,
};

/// Dropped when the client stops listening.
struct Audience {
    /// Those that a disconnect cancels.
    requests: Vec<Arc<Request>>,
    outbox: Option<Arc<Outbox>>,
    /// A request that became a task lives on after its answer, and must then be left alone.
    answered: Option<Arc<Latch>>,
}

impl Drop for Audience {
    fn drop(&mut self) {
        if !self.answered.as_ref().is_some_and(|answered| answered.is_set()) {
            self.requests.iter().for_each(|request| request.abandon());
        }
        self.outbox.iter().for_each(|outbox| outbox.close());
    }
}

impl Exchange<'_> {
    pub(super) async fn run(mut self, mut job: Job) -> Reply {
        let outbox = (job.streams && self.accepts.events).then(|| self.endpoint.outbox());
        outbox.iter().for_each(|outbox| job.connect(outbox));
        if let Poll::Ready(response) = poll_fn(|cx| Poll::Ready(job.answer.as_mut().poll(cx))).await
        {
            return self.conclude(response, outbox);
        }

        // Before 2026-07-28 a disconnect may be an accident, and only a notification cancels.
        let cancellable = if self.revision.is_stateless() { job.requests.as_slice() } else { &[] };
        let mut audience =
            Audience { requests: cancellable.to_vec(), outbox: outbox.clone(), answered: None };
        let mut answer = self.outliving_client(job);
        let first = poll_fn(|cx| match Pin::new(&mut answer).poll(cx) {
            Poll::Ready(response) => Poll::Ready(Some(response)),
            Poll::Pending => {
                outbox.as_ref().map_or(Poll::Pending, |it| it.poll_ready(cx).map(|_| None))
            }
        })
        .await;
        match (first, outbox) {
            (None, Some(outbox)) => stream(answer, outbox, audience),
            (response, outbox) => {
                (audience.requests, audience.outbox) = (Vec::new(), None);
                self.conclude(response.flatten(), outbox)
            }
        }
    }

    /// The job's answer, which outlives its client, keeps its session and heeds the server's stop.
    fn outliving_client(&mut self, mut job: Job) -> RunsOn<Option<Response>> {
        let (engine, visit) = (self.endpoint.engine().clone(), self.visit.take());
        RunsOn::new(Box::pin(async move {
            let _visit = visit;
            if let Some(response) = until(engine.stopping.wait(), job.answer.as_mut()).await {
                return response;
            }
            job.requests.as_slice().iter().for_each(|request| request.cancel());
            job.answer.await
        }))
    }

    /// Answers for a job that has ended. It has no response if the client cancelled it.
    fn conclude(&self, response: Option<Response>, outbox: Option<Arc<Outbox>>) -> Reply {
        match (response, outbox.filter(|outbox| outbox.queued_bytes() > 0)) {
            (Some(response), None) => self.answer(response),
            (response, Some(outbox)) => reply::last_events(outbox, response),
            (None, None) if self.accepts.events => reply::last_events(self.endpoint.outbox(), None),
            (None, None) => reply::empty(StatusCode::ACCEPTED),
        }
    }
}

/// Moves the job to a task of its own, so that a client that stops reading does not hold it up.
fn stream(answer: RunsOn<Option<Response>>, outbox: Arc<Outbox>, mut audience: Audience) -> Reply {
    let answered = audience.answered.insert(Arc::default()).clone();
    let events = Events::new(outbox.clone(), async move {
        let _audience = audience;
        std::future::pending().await
    });
    spawn(Box::pin(async move {
        let response = answer.await;
        answered.set();
        response.into_iter().for_each(|response| outbox.send(&response.bytes));
        outbox.close();
    }));
    reply::events(events)
}
