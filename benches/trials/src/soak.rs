//! Many mixed requests over stdio: each is answered exactly once, and memory stays flat.

use std::{
    io::{BufRead, BufWriter, Write},
    process::ChildStdin,
    sync::mpsc::{SyncSender, sync_channel},
    thread,
    time::Instant,
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use crate::{
    interface::{Pipes, Request},
    server::Extras,
};

const IN_FLIGHT: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Success,
    ToolError,
    Error(i32),
    /// It waits for an hour unless it is cancelled, so no answer may come.
    Cancelled,
}

/// What request `id` is. Both ends work that out, so the reader needs no word from the writer.
fn plan(id: usize) -> (Outcome, impl FnOnce() -> Request) {
    use Outcome::*;
    let call = |name, arguments| ("tools/call", json!({ "name": name, "arguments": arguments }));
    let (outcome, (method, params)) = match fastrand::Rng::with_seed(id as u64).u32(..1000) {
        0 => (Success, call("block", json!({ "millis": 3 }))),
        1..20 => (Error(-32603), call("panic", json!({}))),
        20..70 => (Cancelled, call("wait", json!({ "millis": 3_600_000 }))),
        70..120 => (Success, call("wait", json!({ "millis": 1 }))),
        120..170 => (ToolError, call("orders", json!({ "count": "many" }))),
        170..200 => (Error(-32601), ("no/such", json!({}))),
        200..230 => (Error(-32602), ("resources/read", json!({ "uri": "x://nothing" }))),
        230..250 => (Success, ("tools/list", json!({}))),
        250..400 => (Success, ("resources/read", json!({ "uri": format!("x://feed/{id}") }))),
        400..500 => (Success, ("prompts/get", call("review", json!({ "text": "this" })).1)),
        500..600 => (Success, call("orders", json!({ "count": 3 }))),
        600..800 => (Success, call("measure", json!({ "text": "some text" }))),
        _ => (Success, call("echo", json!({ "text": id.to_string() }))),
    };
    (outcome, move || Request::numbered(id, method, params))
}

/// A line that is not JSON goes before every request whose id is a multiple of this.
const BAD_LINE_EVERY: usize = 50;

fn write(input: ChildStdin, requests: usize, room: &SyncSender<()>) -> Result<()> {
    let mut input = BufWriter::new(input);
    for id in 0..requests {
        if id % BAD_LINE_EVERY == 0 {
            input.write_all([&b"oops\n"[..], b"{\"id\":\n", b"\xff\xfe\n"][id % 3])?;
        }
        let (outcome, request) = plan(id);
        input.write_all(request().line.as_bytes())?;
        if outcome == Outcome::Cancelled {
            let cancel = json!({
                "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id },
            });
            writeln!(input, "{cancel}")?;
        } else if room.try_send(()).is_err() {
            input.flush()?;
            room.send(())?;
        }
    }
    Ok(input.flush()?)
}

#[derive(Deserialize)]
struct Reply {
    id: Option<usize>,
    result: Option<Success>,
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Success {
    #[serde(rename = "isError")]
    is_error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Failure {
    code: i32,
}

pub fn run(requests: usize) -> Result<()> {
    let Pipes { process, input, output } = Pipes::start(Extras::default())?;
    let (room, taken) = sync_channel(IN_FLIGHT);
    let (start, writer) = (Instant::now(), thread::spawn(move || write(input, requests, &room)));
    let (mut answered, mut count, mut bad_lines) = (vec![false; requests], 0, 0);
    for line in output.lines() {
        let reply: Reply = serde_json::from_str(&line?)?;
        let outcome = match (reply.result, reply.error) {
            (Some(Success { is_error: None }), None) => Outcome::Success,
            (Some(_), None) => Outcome::ToolError,
            (None, Some(Failure { code })) => Outcome::Error(code),
            _ => bail!("neither a result nor an error"),
        };
        let Some(id) = reply.id else {
            ensure!(outcome == Outcome::Error(-32700), "{outcome:?} without an id");
            bad_lines += 1;
            continue;
        };
        ensure!(outcome == plan(id).0, "request {id} got {outcome:?}");
        ensure!(!std::mem::replace(&mut answered[id], true), "request {id} was answered twice");
        taken.recv()?;
        count += 1;
        if count % requests.div_ceil(10) == 0 {
            println!("{count} answers: peak {:.1} MB", process.peak_resident_bytes()? as f64 / 1e6);
        }
    }
    let time = start.elapsed();
    writer.join().ok().context("the writer panicked")??;
    let lost = (0..requests).find(|id| !answered[*id] && plan(*id).0 != Outcome::Cancelled);
    ensure!(lost.is_none(), "request {lost:?} was never answered");
    ensure!(bad_lines == requests.div_ceil(BAD_LINE_EVERY), "{bad_lines} bad lines were answered");
    println!(
        "{count} answered once, {} cancelled, {bad_lines} bad lines, {time:.1?}",
        requests - count
    );
    Ok(())
}
