use std::{pin::pin, sync::Arc};

use tokio::time::timeout;

use crate::{
    dispatch::{Job, Link, Step, dispatch},
    engine::Engine,
    instance::GRACE,
    origin::Origin,
    outbox::{Framing, Outbox},
    session::Session,
    sync::{spawn, until},
    wire::Incoming,
};

/// One client at the other end of a pair of byte streams. Dropping it cancels what still runs.
pub(crate) struct Connection {
    pub engine: Arc<Engine>,
    pub session: Arc<Session>,
}

/// What became of a message.
pub(crate) enum Accepted {
    /// It is owed nothing, so it is read even from a client that is behind.
    Silent,
    /// Its response is in the outbox, whose reader has not been woken.
    Answered,
    Run(Job),
}

impl Connection {
    pub fn new(engine: &Arc<Engine>) -> Self {
        let outbox = Outbox::new(Framing::LINES, engine.shared.limits.queued_output_bytes);
        Self { engine: engine.clone(), session: Session::new(outbox) }
    }

    pub fn outbox(&self) -> &Arc<Outbox> {
        &self.session.outbox
    }

    pub fn accept(&self, message: Incoming<'_>) -> Accepted {
        let link = Link { session: Some(&self.session), assumed: None, origin: Origin::default() };
        match dispatch(&self.engine, &link, message) {
            Step::Silent => return Accepted::Silent,
            Step::Respond(response) => self.outbox().send_quietly(&response.bytes),
            Step::Run(job) => {
                job.connect(self.outbox());
                return Accepted::Run(job);
            }
            Step::Listen(listen) => {
                if let Err(error) =
                    self.session.keep_stream(listen.id.clone(), || listen.open(self.outbox()))
                {
                    self.outbox().send_quietly(&listen.refuse(error).bytes);
                }
            }
        }
        Accepted::Answered
    }

    /// Serves a message on the runtime, and says whether it is owed an answer.
    pub fn serve(&self, message: Incoming<'_>) -> bool {
        match self.accept(message) {
            Accepted::Silent => return false,
            Accepted::Answered => self.outbox().wake(),
            Accepted::Run(job) => self.spawn(job),
        }
        true
    }

    pub fn spawn(&self, job: Job) {
        let (outbox, answer) = (self.outbox().clone(), job.answer);
        spawn(Box::pin(async move {
            if let Some(response) = answer.await {
                outbox.send(&response.bytes);
            }
        }));
    }

    /// After the end of the input: lets requests finish, for a while.
    pub async fn drain(&self) {
        self.session.end_input();
        let finished = pin!(self.session.running.empty());
        let finished = until(self.engine.stopping.wait(), finished);
        let _ = timeout(self.engine.shared.limits.drain, finished).await;
    }

    /// Cancels what still runs, and gives it a moment to stop cleanly.
    pub async fn close(&self) {
        self.session.close();
        let _ = timeout(GRACE, self.session.running.empty()).await;
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.session.close();
    }
}
