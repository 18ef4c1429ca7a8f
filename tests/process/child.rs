//! A server process, driven through its pipes.

use std::{
    io::{BufRead, BufReader, Read, Write},
    process::{self, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::Duration,
};

use mcp_caps::Revision;
use serde_json::{Value, json};

use crate::support::spec::Conversation;

/// Far longer than anything should take, even on a loaded machine.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Child {
    pub process: process::Child,
    stdout: Option<Receiver<String>>,
    stderr: Receiver<String>,
    conversation: Conversation,
}

/// How a process ended.
pub struct Exit {
    pub status: ExitStatus,
    pub unread: Vec<Value>,
    pub stderr: String,
}

impl Child {
    /// Leaves stdout unread until the first `receive`, so that a test can take it first.
    pub fn spawn(command: &mut Command, stdin: impl Into<Stdio>) -> Self {
        let command = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let stderr = lines(process.stderr.take().unwrap());
        Self { process, stdout: None, stderr, conversation: Conversation::default() }
    }

    pub fn fixture() -> Self {
        Self::spawn(&mut crate::server("fixture"), Stdio::piped())
    }

    pub fn initialized(revision: Revision) -> Self {
        let mut child = Self::fixture();
        child.send(&initialize(revision));
        assert_eq!(child.receive()["result"]["protocolVersion"], revision.as_str());
        child
    }

    pub fn send(&mut self, message: &Value) {
        self.write(format!("{message}\n"));
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        for line in String::from_utf8_lossy(bytes.as_ref()).lines() {
            if let Ok(message) = line.trim_start_matches('\u{feff}').parse() {
                self.conversation.sent(&message);
            }
        }
        self.process.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn receive(&mut self) -> Value {
        self.next_message().expect("the output ended")
    }

    /// The text of the next message, which must be the result of this request.
    pub fn text_of(&mut self, id: u64) -> String {
        let reply = self.receive();
        assert_eq!(reply["id"], id, "{reply}");
        reply["result"]["content"][0]["text"].as_str().unwrap_or_default().into()
    }

    fn next_message(&mut self) -> Option<Value> {
        if let Some(stdout) = self.process.stdout.take() {
            self.stdout = Some(lines(stdout));
        }
        let line = next(self.stdout.as_ref()?)?;
        let message = line.parse().unwrap_or_else(|_| panic!("{line:?} is on stdout"));
        self.conversation.received(&message);
        Some(message)
    }

    pub fn stderr_line(&self) -> String {
        next(&self.stderr).expect("stderr ended")
    }

    /// Ends its input, and waits for it to exit.
    pub fn finish(mut self) -> Exit {
        self.process.stdin = None;
        self.exit()
    }

    /// Waits for it to exit, with its input still open.
    pub fn exit(mut self) -> Exit {
        let unread = std::iter::from_fn(|| self.next_message()).collect();
        let stderr: Vec<_> = std::iter::from_fn(|| next(&self.stderr)).collect();
        Exit { status: self.process.wait().unwrap(), unread, stderr: stderr.join("\n") }
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: rustix::process::Signal) {
        let pid = rustix::process::Pid::from_child(&self.process);
        rustix::process::kill_process(pid, signal).unwrap();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn lines(pipe: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || BufReader::new(pipe).lines().try_for_each(|it| sender.send(it.unwrap())));
    receiver
}

fn next(lines: &Receiver<String>) -> Option<String> {
    match lines.recv_timeout(PATIENCE) {
        Err(RecvTimeoutError::Timeout) => panic!("the server neither wrote nor exited"),
        line => line.ok(),
    }
}

pub fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id.into(), "method": method, "params": params })
}

pub fn initialize(revision: Revision) -> Value {
    let client = json!({ "name": "test", "version": "1" });
    let params =
        json!({ "protocolVersion": revision.as_str(), "capabilities": {}, "clientInfo": client });
    request("hello", "initialize", params)
}

/// A call that asks for progress.
pub fn call(id: u64, tool: &str, arguments: Value) -> Value {
    let meta = json!({ "progressToken": id });
    request(id, "tools/call", json!({ "name": tool, "arguments": arguments, "_meta": meta }))
}
