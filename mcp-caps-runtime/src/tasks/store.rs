use std::{
    collections::{BTreeSet, HashMap},
    future::ready,
    pin::Pin,
    sync::Mutex,
};

use super::StoredTask;
use crate::{Error, Limits, clock::Moment, sync::Locked};

/// What a [`TaskStore`]'s methods return: `Box::pin(async move { .. })`.
pub type StoreFuture<'a, T> = Pin<Box<dyn Future<Output = Result<T, Error>> + Send + 'a>>;

/// Where tasks are kept, set with [`Builder::task_store`](crate::Builder::task_store).
///
/// The runtime checks who may see a task and whether it has expired. A store only keeps each
/// until its [`expires_at`](StoredTask::expires_at), and bounds its own size.
pub trait TaskStore: Send + Sync + 'static {
    /// Adds a task, so that `get` finds it from then on. A full store gives [`Error::busy`].
    fn create(&self, task: StoredTask) -> StoreFuture<'_, ()>;

    /// Replaces a task, or puts back one that was lost. If the stored task
    /// [is finished](StoredTask::is_finished), it must stay as it is, and this gives `false`.
    fn update(&self, task: StoredTask) -> StoreFuture<'_, bool>;

    /// The task with this id, which is 32 hexadecimal digits.
    fn get<'a>(&'a self, id: &'a str) -> StoreFuture<'a, Option<StoredTask>>;
}

pub(crate) fn too_many_tasks(limit: usize) -> Error {
    Error::busy(format!("The server has its limit of {limit} tasks"))
}

/// The default store. It refuses new tasks rather than drop a result before its time.
pub(crate) struct MemoryStore {
    max_tasks: usize,
    max_bytes: usize,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    by_id: HashMap<String, StoredTask>,
    by_expiry: BTreeSet<(Moment, String)>,
    bytes: usize,
}

impl MemoryStore {
    pub fn new(limits: &Limits) -> Self {
        Self { max_tasks: limits.tasks, max_bytes: limits.task_bytes, kept: Mutex::default() }
    }

    fn with_live<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Kept) -> Result<T, Error>,
    ) -> StoreFuture<'_, T> {
        let (mut kept, now) = (self.kept.locked(), Moment::now());
        while let Some((_, id)) = kept.by_expiry.first().filter(|it| it.0 <= now).cloned() {
            kept.remove(&id);
        }
        Box::pin(ready(work(&mut kept)))
    }
}

impl Kept {
    fn put(&mut self, task: StoredTask) {
        self.remove(task.id());
        self.bytes += task.0.payload_bytes();
        self.by_expiry.insert((task.0.expiry(), task.id().to_owned()));
        self.by_id.insert(task.id().to_owned(), task);
    }

    fn remove(&mut self, id: &str) {
        if let Some((id, task)) = self.by_id.remove_entry(id) {
            self.bytes -= task.0.payload_bytes();
            self.by_expiry.remove(&(task.0.expiry(), id));
        }
    }
}

impl TaskStore for MemoryStore {
    fn create(&self, task: StoredTask) -> StoreFuture<'_, ()> {
        self.with_live(|kept| {
            if kept.by_id.len() >= self.max_tasks {
                return Err(too_many_tasks(self.max_tasks));
            }
            if kept.bytes >= self.max_bytes {
                let limit = self.max_bytes;
                let message =
                    format!("The server has its limit of {limit} bytes of tasks' results");
                return Err(Error::busy(message));
            }
            kept.put(task);
            Ok(())
        })
    }

    fn update(&self, task: StoredTask) -> StoreFuture<'_, bool> {
        self.with_live(|kept| {
            let is_open = !kept.by_id.get(task.id()).is_some_and(StoredTask::is_finished);
            if is_open {
                kept.put(task);
            }
            Ok(is_open)
        })
    }

    fn get<'a>(&'a self, id: &'a str) -> StoreFuture<'a, Option<StoredTask>> {
        self.with_live(|kept| Ok(kept.by_id.get(id).cloned()))
    }
}
