//! The output that waits for one client.

use std::{
    collections::HashSet,
    future::poll_fn,
    sync::{Arc, Mutex},
    task::{Context, Poll, Waker},
};

use tokio::sync::Notify;

use crate::sync::{Locked, wait_for};

/// A client that is this far behind gets a change notification once, however often it recurs.
const MERGE_FROM_BYTES: usize = 16 << 10;

/// How messages are told apart in the byte stream.
#[derive(Clone, Copy)]
pub(crate) struct Framing {
    pub before: &'static [u8],
    pub after: &'static [u8],
}

impl Framing {
    pub const LINES: Self = Self { before: b"", after: b"\n" };
}

/// A queue of framed messages with one reader. Adding to it never blocks.
pub(crate) struct Outbox {
    framing: Framing,
    limit: usize,
    queue: Mutex<Queue>,
    emptied: Notify,
}

#[derive(Default)]
struct Queue {
    bytes: Vec<u8>,
    changes: HashSet<Box<[u8]>>,
    reader: Option<Waker>,
    closed: bool,
}

impl Outbox {
    pub fn new(framing: Framing, limit: usize) -> Arc<Self> {
        Arc::new(Self { framing, limit, queue: Mutex::default(), emptied: Notify::new() })
    }

    /// Queues a message that must arrive, whatever the limit.
    pub fn send(&self, message: &[u8]) {
        self.send_if(message, |_| true);
    }

    /// As `send`, for a caller that will itself `take` the bytes or `wake` the reader.
    pub fn send_quietly(&self, message: &[u8]) {
        self.append(&mut self.queue.locked(), message);
    }

    pub fn queued_bytes(&self) -> usize {
        self.queue.locked().bytes.len()
    }

    /// Queues a log or progress message, unless the client is past its limit.
    pub fn send_unless_full(&self, message: &[u8]) {
        self.send_if(message, |queue| queue.bytes.len() < self.limit);
    }

    /// Queues a change notification, unless a client that is behind has yet to read the same one.
    pub fn send_change(&self, message: &[u8]) {
        self.send_if(message, |queue| {
            queue.bytes.len() < MERGE_FROM_BYTES.min(self.limit)
                || queue.changes.insert(message.into())
        });
    }

    fn send_if(&self, message: &[u8], wanted: impl FnOnce(&mut Queue) -> bool) {
        let mut queue = self.queue.locked();
        if wanted(&mut queue) {
            self.append(&mut queue, message);
            let reader = queue.reader.take();
            drop(queue);
            reader.into_iter().for_each(Waker::wake);
        }
    }

    fn append(&self, queue: &mut Queue, message: &[u8]) {
        if queue.closed {
            return;
        }
        let Framing { before, after } = self.framing;
        queue.bytes.reserve(before.len() + message.len() + after.len());
        queue.bytes.extend(before);
        let start = queue.bytes.len();
        queue.bytes.extend(message);
        // Raw JSON from a handler may be pretty-printed, and a line break would end the message.
        for at in memchr::memchr2_iter(b'\n', b'\r', message) {
            queue.bytes[start + at] = b' ';
        }
        queue.bytes.extend(after);
    }

    /// Wakes the reader if there is something for it.
    pub fn wake(&self) {
        let mut queue = self.queue.locked();
        let reader =
            if queue.bytes.is_empty() && !queue.closed { None } else { queue.reader.take() };
        drop(queue);
        reader.into_iter().for_each(Waker::wake);
    }

    /// Takes no more messages. The reader still gets those that are queued.
    pub fn close(&self) {
        self.queue.locked().closed = true;
        self.wake();
        self.emptied.notify_waiters();
    }

    /// Replaces `bytes` with all that is queued, and reuses their buffer unless it is huge.
    pub fn take(&self, bytes: &mut Vec<u8>) {
        bytes.clear();
        bytes.shrink_to(4 << 20);
        let mut queue = self.queue.locked();
        std::mem::swap(&mut queue.bytes, bytes);
        queue.changes.clear();
        drop(queue);
        if bytes.len() >= self.limit {
            self.emptied.notify_waiters();
        }
    }

    /// `true` when there are bytes to `take`; `false` once there never will be.
    pub fn poll_ready(&self, cx: &mut Context<'_>) -> Poll<bool> {
        let mut queue = self.queue.locked();
        if queue.bytes.is_empty() && !queue.closed {
            // A reader that another has replaced must wake up to see that.
            let replaced = queue.reader.replace(cx.waker().clone());
            drop(queue);
            replaced.filter(|it| !it.will_wake(cx.waker())).into_iter().for_each(Waker::wake);
            return Poll::Pending;
        }
        Poll::Ready(!queue.bytes.is_empty())
    }

    pub async fn ready(&self) -> bool {
        poll_fn(|cx| self.poll_ready(cx)).await
    }

    pub fn is_full(&self) -> bool {
        let queue = self.queue.locked();
        queue.bytes.len() >= self.limit.max(1) && !queue.closed
    }

    /// Back-pressure: waits until the client has caught up.
    pub async fn room(&self) {
        wait_for(&self.emptied, || !self.is_full()).await;
    }
}
