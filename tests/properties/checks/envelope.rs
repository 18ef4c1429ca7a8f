use std::{collections::BTreeMap, sync::LazyLock};

use mcp_caps::{Builder, Instance, prelude::*};
use serde_json::value::RawValue;

struct Everything;

#[server]
impl Everything {
    /// Repeat a text.
    #[tool]
    async fn echo(text: String, log: Log, progress: Progress, updates: ResourceUpdates) -> String {
        log.info(&text);
        progress.report(1, 2);
        updates.notify("x://p/1");
        text
    }

    #[resource("x://p/{id}{?tag}")]
    async fn page(#[complete(["1", "2"])] id: u8, tag: Option<String>) -> String {
        format!("{id} {tag:?}")
    }

    /// Greet someone.
    #[prompt]
    async fn greet(name: String) -> String {
        name
    }

    #[method("acme/sum", experimental = "acme")]
    async fn sum(terms: Vec<u8>) -> Json<usize> {
        Json(terms.into_iter().map(usize::from).sum())
    }
}

/// A message as a reader that shares nothing with the runtime sees it.
struct Message<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Message<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        serde_json::from_str(str::from_utf8(line).ok()?).ok().map(Self)
    }

    fn text(&self, key: &str) -> Option<String> {
        serde_json::from_str(self.0.get(key)?.get()).ok()
    }

    fn id(&self) -> Option<&'a str> {
        let id = self.0.get("id")?.get();
        (id.starts_with('"') || id.parse::<i64>().is_ok()).then_some(id)
    }

    fn is_notification(&self) -> bool {
        self.text("method").is_some() && !self.0.contains_key("id")
    }
}

pub fn check(input: &[u8]) -> bool {
    static INSTANCE: LazyLock<Instance> =
        LazyLock::new(|| Builder::new(Everything).build().unwrap());
    let output = super::exchange(&INSTANCE, input);

    let (mut replies, mut ids, mut succeeded) = (0, Vec::new(), false);
    for line in output.lines() {
        let batch = serde_json::from_str::<Vec<&RawValue>>(line);
        let texts = batch.map_or(vec![line], |all| all.iter().map(|one| one.get()).collect());
        let messages: Vec<_> =
            texts.iter().map(|text| Message::parse(text.as_bytes()).expect("an object")).collect();
        replies += usize::from(!messages[0].is_notification());
        for message in messages {
            assert_eq!(message.text("jsonrpc").as_deref(), Some("2.0"));
            let members = ["method", "result", "error"].map(|key| message.0.contains_key(key));
            assert_eq!(members.iter().filter(|has| **has).count(), 1, "{line}");
            let error = message.0.get("error").map_or("", |error| error.get());
            assert!(!error.starts_with(r#"{"code":-32603"#), "no handler here fails: {line}");
            succeeded |= members[1];
            ids.extend(message.id());
        }
    }

    let lines = input.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
    let sent: Vec<_> = lines.map(Message::parse).collect();
    let owed = sent.iter().filter(|it| !it.as_ref().is_some_and(Message::is_notification));
    assert!(replies <= owed.count(), "a notification was answered, or a request twice");

    // A cancelled request is owed nothing, and a cancellation may be in a batch or have escapes.
    let may_cancel = input.contains(&b'\\') || input.windows(6).any(|text| text == b"cancel");
    for request in sent.iter().flatten().filter(|it| it.text("method").is_some()) {
        if let Some(id) = request.id() {
            match ids.iter().position(|answered| *answered == id) {
                Some(place) => drop(ids.swap_remove(place)),
                None => assert!(may_cancel, "request {id} was not answered"),
            }
        }
    }
    succeeded
}
