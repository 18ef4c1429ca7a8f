//! Cutting a byte stream into messages, in bounded memory.

use crate::{
    Error,
    wire::{Incoming, salvage_id},
};

const READ_BYTES: usize = 64 << 10;
/// A buffer that one message grew past this is given back.
const KEPT_BYTES: usize = 4 << 20;

pub(crate) struct Lines {
    buffer: Vec<u8>,
    /// `buffer[start..end]` is unread, and has no line break before `searched`.
    start: usize,
    searched: usize,
    end: usize,
    limit: usize,
    /// The rest of a line that was refused as too long is still coming.
    is_skipping: bool,
    has_ended: bool,
}

impl Lines {
    pub fn new(limit: usize) -> Self {
        Self {
            buffer: Vec::new(),
            start: 0,
            searched: 0,
            end: 0,
            limit,
            is_skipping: false,
            has_ended: false,
        }
    }

    /// The next message, or `None` if more must be read first.
    pub fn next(&mut self) -> Option<Incoming<'_>> {
        loop {
            let line_break = memchr::memchr(b'\n', &self.buffer[self.searched..self.end]);
            let line = self.start..line_break.map_or(self.end, |at| self.searched + at);
            self.searched = line.end + usize::from(line_break.is_some());
            let is_whole = line_break.is_some() || (self.has_ended && !line.is_empty());
            let was_skipping = self.is_skipping;
            let is_too_long = !was_skipping && line.len() > self.limit;
            if is_whole || was_skipping || is_too_long {
                self.start = self.searched;
                self.is_skipping = !is_whole;
            }
            if is_too_long {
                let fault = format!("A message can have {} bytes at most", self.limit);
                let id = salvage_id(&self.buffer[line]);
                return Some(Incoming::Invalid(id, Error::invalid_request(fault)));
            }
            if !is_whole {
                return None;
            }
            if !was_skipping && !is_blank(&self.buffer[line.clone()]) {
                return Some(Incoming::parse(&self.buffer[line]));
            }
        }
    }

    /// Where to read to, once `next` has given `None`.
    pub fn space(&mut self) -> &mut [u8] {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            self.end -= self.start;
            (self.start, self.searched) = (0, self.end);
            if self.buffer.len() > KEPT_BYTES && self.end < READ_BYTES {
                self.buffer.truncate(READ_BYTES);
                self.buffer.shrink_to_fit();
            }
        }
        if self.buffer.len() < self.end + READ_BYTES / 2 {
            self.buffer.resize(self.end + READ_BYTES, 0);
        }
        &mut self.buffer[self.end..]
    }

    /// Takes in `count` bytes that were read to `space`; none means the end of the input.
    pub fn filled(&mut self, count: usize) {
        self.end += count;
        self.has_ended = count == 0;
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }
}

fn is_blank(line: &[u8]) -> bool {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_start().is_empty()
}
