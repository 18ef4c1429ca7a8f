//! The life of one request: its handles, blocking, and cancelling.

use std::sync::{Arc, Barrier, Mutex};

use mcp_caps::{
    Level, Revision,
    prelude::*,
    testing::{Client, RequestId, Traffic, Value, json},
};
use tokio::sync::{Notify, mpsc};

use crate::support::{Checked, connect};

#[derive(Default)]
struct Reporter(Mutex<Option<(Log, Progress)>>);

#[server]
impl Reporter {
    /// Logs at three levels.
    #[tool]
    fn chatter(log: Log) {
        log.debug("debug");
        log.info(json!({ "rows": 3 }));
        log.error(format_args!("{} failed", 2));
    }

    /// Reports progress, not all of it valid.
    #[tool]
    async fn work(progress: Progress) {
        progress.report(1, 4);
        progress.report(1, 4);
        progress.report(f64::NAN, None);
        progress.report_with(2.5, None, "half");
        progress.report(2, 4);
    }

    /// Uses the handles of the call before, and keeps its own.
    #[tool]
    fn use_late(&self, log: Log, progress: Progress) {
        if let Some((log, progress)) = self.0.lock().unwrap().replace((log, progress)) {
            log.error("late");
            progress.report(1, 1);
        }
    }

    /// Describes the client.
    #[tool]
    fn who(caller: Caller) -> String {
        let roots = caller.capabilities().roots();
        format!("{} {} {roots}", caller.revision(), caller.name().unwrap())
    }
}

fn params(client: &mut Client) -> Vec<Value> {
    client.notifications().into_iter().map(|notification| notification.params).collect()
}

#[tokio::test]
async fn logs_follow_the_level_of_their_own_client() {
    let all = [
        json!({ "level": "debug", "data": "debug" }),
        json!({ "level": "info", "data": { "rows": 3 } }),
        json!({ "level": "error", "data": "2 failed" }),
    ];
    for revision in Revision::ALL {
        let mut verbose = connect(Reporter::default(), revision).await;
        let mut unset = connect(verbose.instance(), revision).await;
        verbose.set_log_level(Level::Debug).await.unwrap();
        verbose.call("chatter", json!({})).await.unwrap();
        unset.call("chatter", json!({})).await.unwrap();
        assert_eq!(params(&mut verbose), all);
        assert_eq!(params(&mut unset), if revision.is_stateless() { &[] } else { &all[1..] });

        verbose.set_log_level(Level::Warning).await.unwrap();
        verbose.call("chatter", json!({})).await.unwrap();
        assert_eq!(params(&mut verbose), all[2..]);
    }
}

#[tokio::test]
async fn progress_is_sent_only_on_request_and_only_rises() {
    for revision in Revision::ALL {
        let mut client = connect(Reporter::default(), revision).await;
        client.call("work", json!({})).await.unwrap();
        assert_eq!(client.notifications(), []);

        for token in [json!("a"), json!(0)] {
            let call = json!({ "name": "work", "_meta": { "progressToken": token } });
            client.request("tools/call", call).await.unwrap();
            let first = json!({ "progressToken": token, "progress": 1, "total": 4 });
            let mut second = json!({ "progressToken": token, "progress": 2.5 });
            if revision > Revision::V2024_11_05 {
                second["message"] = json!("half");
            }
            assert_eq!(params(&mut client), [first, second]);
        }
    }
}

#[tokio::test]
async fn handles_that_outlive_their_request_send_nothing() {
    for revision in Revision::ALL {
        let mut client = connect(Reporter::default(), revision).await;
        client.set_log_level(Level::Debug).await.unwrap();
        client.want_progress(true);
        client.call("use_late", json!({})).await.unwrap();
        client.call("use_late", json!({})).await.unwrap();
        assert_eq!(client.notifications(), []);
    }
}

#[tokio::test]
async fn the_caller_is_the_client_of_this_request() {
    for revision in Revision::ALL {
        let mut plain = connect(Reporter::default(), revision).await;
        let setup = Client::setup(revision).name("editor").capabilities(json!({ "roots": {} }));
        let mut editor = Checked(setup.connect(plain.instance()).await);
        assert_eq!(
            plain.call("who", json!({})).await.unwrap().text(),
            format!("{revision} test-client false")
        );
        assert_eq!(
            editor.call("who", json!({})).await.unwrap().text(),
            format!("{revision} editor true")
        );
    }
}

const BLOCKED_AT_ONCE: usize = 20;

struct Slow {
    events: mpsc::UnboundedSender<&'static str>,
    go_on: Notify,
    meeting: Barrier,
}

struct OnDrop<'a>(&'a Slow);

impl Drop for OnDrop<'_> {
    fn drop(&mut self) {
        let _ = self.0.events.send("ended");
    }
}

#[server]
impl Slow {
    /// Only reads.
    #[tool(read_only)]
    async fn look(&self) {
        self.wait().await;
    }

    /// Only reads.
    #[prompt]
    async fn think(&self) -> &'static str {
        self.wait().await
    }

    #[resource("x://slow")]
    async fn fetch(&self) -> &'static str {
        self.wait().await
    }

    /// Writes in two steps.
    #[tool]
    async fn write(&self, cancel: Cancel, log: Log) {
        self.wait().await;
        log.error("after the wait");
        self.events.send(if cancel.is_cancelled() { "cancelled" } else { "wanted" }).unwrap();
    }

    /// Runs until it is cancelled.
    #[tool]
    async fn follow(&self, cancel: Cancel) {
        self.events.send("started").unwrap();
        cancel.cancelled().await;
        self.events.send("cancelled").unwrap();
    }

    /// Blocks its thread until enough others do.
    #[tool]
    fn meet(&self) {
        self.meeting.wait();
    }

    /// Blocks on a runtime of its own, as blocking HTTP clients do.
    #[tool]
    fn nest() -> std::io::Result<u8> {
        let own = tokio::runtime::Builder::new_current_thread().build()?.block_on(async { 1 });
        Ok(own + tokio::runtime::Handle::current().block_on(async { 1 }))
    }

    async fn wait(&self) -> &'static str {
        let _ended = OnDrop(self);
        self.events.send("started").unwrap();
        self.go_on.notified().await;
        self.events.send("went on").unwrap();
        "done"
    }
}

struct Run {
    server: Arc<Slow>,
    client: Checked,
    events: mpsc::UnboundedReceiver<&'static str>,
}

impl Run {
    async fn new(revision: Revision) -> Self {
        let (sender, events) = mpsc::unbounded_channel();
        let meeting = Barrier::new(BLOCKED_AT_ONCE);
        let server = Arc::new(Slow { events: sender, go_on: Notify::new(), meeting });
        Self { client: connect(server.clone(), revision).await, server, events }
    }

    async fn start(&mut self, method: &str, params: Value) -> RequestId {
        let id = self.client.start(method, params);
        self.expect(&["started"]).await;
        id
    }

    async fn expect(&mut self, events: &[&str]) {
        for expected in events {
            let event =
                tokio::time::timeout(std::time::Duration::from_secs(60), self.events.recv());
            assert_eq!(event.await.expect(expected), Some(*expected));
        }
    }

    async fn assert_unanswered(mut self, id: RequestId) {
        self.client.disconnect().await;
        let answers =
            |it: &Traffic| matches!(it, Traffic::Received(message) if message["id"] == id.0);
        assert!(!self.client.transcript().iter().any(answers));
        assert_eq!(self.client.notifications(), []);
    }
}

#[tokio::test]
async fn what_only_reads_is_dropped_when_cancelled() {
    for revision in Revision::ALL {
        for (method, params) in [
            ("tools/call", json!({ "name": "look" })),
            ("prompts/get", json!({ "name": "think" })),
            ("resources/read", json!({ "uri": "x://slow" })),
        ] {
            let mut run = Run::new(revision).await;
            let id = run.start(method, params).await;
            run.client.cancel(id);
            run.expect(&["ended"]).await;
            run.assert_unanswered(id).await;
        }
    }
}

#[tokio::test]
async fn any_other_tool_runs_on_in_silence_when_cancelled() {
    for revision in Revision::ALL {
        let mut run = Run::new(revision).await;
        run.client.set_log_level(Level::Debug).await.unwrap();
        let id = run.start("tools/call", json!({ "name": "write" })).await;
        run.client.cancel(id);
        run.client.tools().await.unwrap();
        run.server.go_on.notify_one();
        run.expect(&["went on", "ended", "cancelled"]).await;
        run.assert_unanswered(id).await;
    }
}

#[tokio::test]
async fn a_client_that_goes_away_cancels_its_requests() {
    for revision in Revision::ALL {
        let mut run = Run::new(revision).await;
        run.start("tools/call", json!({ "name": "follow" })).await;
        run.client = connect(run.client.instance(), revision).await;
        run.expect(&["cancelled"]).await;
    }
}

#[tokio::test]
async fn a_client_cannot_cancel_anothers_request() {
    for revision in Revision::ALL {
        let mut run = Run::new(revision).await;
        let id = run.start("tools/call", json!({ "name": "write" })).await;
        connect(run.client.instance(), revision).await.cancel(id);
        run.client.cancel(RequestId(999));
        run.server.go_on.notify_one();
        run.expect(&["went on", "ended", "wanted"]).await;
        run.client.finish(id).await.unwrap();
    }
}

#[tokio::test]
async fn an_id_that_is_in_flight_cannot_be_used_again() {
    let mut run = Run::new(Revision::V2025_11_25).await;
    let id = run.start("tools/call", json!({ "name": "look" })).await;
    run.client.send(json!({ "jsonrpc": "2.0", "id": id.0, "method": "tools/call", "params": { "name": "look" } }));
    assert_eq!(run.client.finish(id).await.unwrap_err().code, -32600);
    run.server.go_on.notify_one();
    run.client.finish(id).await.unwrap();
}

#[tokio::test]
async fn blocked_plain_fns_hold_up_nothing_even_on_one_thread() {
    for revision in Revision::ALL {
        let Run { mut client, .. } = Run::new(revision).await;
        let meet = |_| client.start("tools/call", json!({ "name": "meet" }));
        let blocked: Vec<_> = (1..BLOCKED_AT_ONCE).map(meet).collect();
        assert_eq!(client.call("nest", json!({})).await.unwrap().text(), "2");
        client.call("meet", json!({})).await.unwrap();
        for id in blocked {
            client.finish(id).await.unwrap();
        }
    }
}
