//! Load over a child's pipes, from one thread.

use crate::conversation::{Channel, Conversation};
use crate::script::Request;
use anyhow::{Result, ensure};
use std::io::{Read, Write};
use std::process::{ChildStdin, ChildStdout};
use std::time::Instant;

const LONGEST_REPLY: usize = 4 << 20;

pub struct Pipes {
    input: ChildStdin,
    output: ChildStdout,
    received: Vec<u8>,
}

impl Pipes {
    pub fn new(input: ChildStdin, output: ChildStdout) -> Self {
        Self { input, output, received: vec![0; LONGEST_REPLY] }
    }

    pub fn notify_initialized(&mut self) -> Result<()> {
        let line = b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n";
        Ok(self.input.write_all(line)?)
    }
}

impl Channel for Pipes {
    fn frame(&self, _: &Request, body: &str) -> String {
        format!("{body}\n")
    }

    // Blocking writes cannot deadlock: small requests in flight all fit the pipe, and a large one
    // goes alone, so the server has nothing to write until it has read it.
    fn exchange(
        &mut self,
        conversation: &mut Conversation,
        in_flight: usize,
        end: Instant,
    ) -> Result<()> {
        let mut batch = Vec::new();
        let (mut waiting, mut filled) = (0, 0);
        let mut sending = true;
        while sending || waiting > 0 {
            if sending && waiting < in_flight {
                batch.clear();
                for _ in waiting..in_flight {
                    batch.extend_from_slice(conversation.next_request());
                }
                self.input.write_all(&batch)?;
                waiting = in_flight;
            }

            ensure!(filled < LONGEST_REPLY, "a reply is too long");
            let count = self.output.read(&mut self.received[filled..])?;
            ensure!(count > 0, "the server closed its output");
            let mut start = 0;
            for newline in memchr::memchr_iter(b'\n', &self.received[filled..filled + count]) {
                conversation.accept(&self.received[start..filled + newline])?;
                start = filled + newline + 1;
                waiting -= 1;
            }
            filled += count;
            if start > 0 {
                self.received.copy_within(start..filled, 0);
                filled -= start;
            }
            sending = Instant::now() < end;
        }
        Ok(())
    }
}
