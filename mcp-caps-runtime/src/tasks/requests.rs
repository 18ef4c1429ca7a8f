//! `tasks/get`, `tasks/update` and `tasks/cancel`.

use std::sync::Arc;

use super::{
    Signal, StoredTask,
    record::{Ending, Record},
};
use crate::{
    Error,
    clock::Moment,
    engine::Engine,
    request::Request,
    wire::{Envelope, Method, Response, ResultWriter},
};

/// A request about a task.
pub(crate) struct TaskRequest {
    id: String,
    /// `None` to read the task.
    signal: Option<Signal>,
}

impl TaskRequest {
    pub fn parse(envelope: &Envelope<'_>) -> Result<Self, Error> {
        super::require_extension(envelope)?;
        let id = envelope.required_target()?;
        let signal =
            match envelope.method {
                Method::CancelTask => Some(Signal::Cancel),
                Method::UpdateTask => {
                    let json = envelope.params.input_responses.map_or("null", |json| json.get());
                    Some(Signal::Answers(serde_json::from_str(json).map_err(|_| {
                        Error::bad_params("`params.inputResponses` must be an object")
                    })?))
                }
                _ => None,
            };
        // Nothing else was ever issued, so a store never sees a key of the client's making.
        match id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            true => Ok(Self { id: (*id).to_owned(), signal }),
            false => Err(unknown_task()),
        }
    }

    pub async fn run(self, engine: &Arc<Engine>, request: &Request) -> Result<Response, Error> {
        let running = engine.tasks.running(&self.id);
        let record = match &running {
            Some(task) => Some(task.record()),
            None => engine.tasks.store.get(&self.id).await?.map(|task| task.0),
        };
        let is_visible =
            |it: &Record| it.owner == request.origin.principal() && it.expiry() > Moment::now();
        let mut record = record.filter(is_visible).ok_or_else(unknown_task)?;
        if running.is_none() && !record.is_finished() {
            record = give_up(engine, record).await?;
        }
        let mut result = ResultWriter::new(&request.id, request.revision);
        match (self.signal, running) {
            (None, _) => record.write(&mut result),
            (Some(signal), Some(task)) => task.signal(signal),
            (Some(_), None) => {}
        }
        Ok(result.sign(&engine.about.signature))
    }
}

/// Fails a task whose process has gone, unless it finished first.
async fn give_up(engine: &Engine, mut record: Record) -> Result<Record, Error> {
    let store = &engine.tasks.store;
    record.finish(Ending::internal_error("The server that was running the task has stopped"));
    match store.update(StoredTask(record.clone())).await? {
        true => Ok(record),
        false => store.get(&record.id).await?.map(|task| task.0).ok_or_else(unknown_task),
    }
}

/// The same for another caller's task, so that its existence is not given away.
fn unknown_task() -> Error {
    Error::bad_params("Unknown task: there is none with this id, or it has expired")
}
