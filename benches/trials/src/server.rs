//! One server with every feature that the trials use.

use std::{process::ExitCode, time::Duration};

use mcp_caps::{Builder, Error, ResourceEntry, ToolEntry, prelude::*};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::token;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Order {
    id: u64,
    customer: String,
    paid: bool,
    lines: Vec<Line>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Line {
    sku: String,
    price: f64,
    note: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Account {
    #[schemars(pattern(r"^[a-z]+\d*@[a-z]+\.example$"), length(max = 64))]
    email: String,
    #[schemars(range(min = 18, max = 130))]
    age: u8,
}

#[derive(Deserialize, JsonSchema)]
struct Place {
    owner: String,
    path: String,
}

/// How many entries of each kind are added at start-up.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    pub tools: usize,
    pub templates: usize,
}

struct Trials {
    extras: Extras,
    outer: Outer,
}

#[server(mount(outer: Outer, prefix = "outer_"))]
impl Trials {
    #[background]
    async fn add_extras(&self, tools: ToolList, resources: ResourceList) -> Result<(), Error> {
        for index in 0..self.extras.tools {
            let count = async |order: Order| order.lines.len();
            tools.add(ToolEntry::new(
                format!("extra_{index}"),
                "Count an order's lines.",
                count,
            ))?;
        }
        for index in 0..self.extras.templates {
            // All begin alike, so that no index of leading text can tell them apart.
            let template = format!("x://repo/{{owner}}/kind{index}/{{+path}}");
            let measure = async |it: Place| format!("length {}", it.owner.len() + it.path.len());
            resources.add(ResourceEntry::new(template, format!("kind{index}"), measure))?;
        }
        Ok(())
    }

    /// Repeat a text.
    #[tool]
    async fn echo(text: String) -> String {
        text
    }

    /// Measure a text, on a thread that may block.
    #[tool]
    fn measure(text: &str) -> String {
        format!("length {}", text.len())
    }

    /// Make up orders.
    #[tool]
    async fn orders(count: u64) -> Json<Vec<Order>> {
        let line = || Line { sku: "A-100".into(), price: 9.5, note: None };
        let order = |id| Order { id, customer: "Café".into(), paid: true, lines: vec![line()] };
        Json((1..=count).map(order).collect())
    }

    /// Count the lines of orders.
    #[tool]
    async fn count_lines(orders: Vec<Order>) -> String {
        format!("lines {}", orders.iter().map(|order| order.lines.len()).sum::<usize>())
    }

    /// Count the accounts of adults.
    #[tool]
    async fn enrol(accounts: Vec<Account>) -> String {
        let enrolled = accounts.iter().filter(|it| it.age >= 18 && it.email.contains('@'));
        format!("enrolled {}", enrolled.count())
    }

    /// Count numbers.
    #[tool(schema = r#"{"type":"object","required":["numbers"],
        "properties":{"numbers":{"type":"array","items":{"type":"integer","multipleOf":2}}}}"#)]
    async fn count_even(numbers: Vec<u32>) -> String {
        format!("even {}", numbers.len())
    }

    /// Make an image.
    #[tool]
    async fn image(bytes: usize) -> Content {
        Content::image(vec![0x69; bytes], "image/png")
    }

    /// Ask for a review.
    #[prompt]
    async fn review(#[complete(words)] text: String) -> String {
        format!("Review this: {text}")
    }

    /// What was typed is how many to offer.
    #[completer]
    async fn words(typed: &str) -> Vec<String> {
        (0..typed.parse().unwrap_or(0)).map(|index: usize| format!("word{index}")).collect()
    }

    #[asker]
    async fn confirm(ask: Ask) -> Result<bool, Error> {
        ask.confirm("sure", "Publish it?").await
    }

    /// Publish a text, once the user agrees.
    #[tool]
    async fn publish(text: String, #[ask(confirm)] is_sure: bool) -> String {
        format!("published {} {is_sure}", text.len())
    }

    /// Repeat a text, as a task.
    #[tool(task)]
    async fn echo_later(text: String) -> String {
        text
    }

    /// Wait.
    #[tool(read_only)]
    async fn wait(millis: u64) {
        tokio::time::sleep(Duration::from_millis(millis)).await;
    }

    /// Hold a thread.
    #[tool]
    fn block(millis: u64) {
        std::thread::sleep(Duration::from_millis(millis));
    }

    /// Panic.
    #[tool]
    async fn panic() {
        panic!("on request");
    }

    #[resource("x://feed/{name}")]
    async fn feed(name: String) -> String {
        name
    }

    /// Tell subscribers, many times over, that a resource changed.
    #[tool]
    fn touch(uri: &str, times: usize, updates: ResourceUpdates) -> String {
        (0..times).for_each(|_| updates.notify(uri));
        "touched".into()
    }
}

struct Outer {
    inner: Inner,
}

#[server(mount(inner: Inner, prefix = "inner_"))]
impl Outer {}

struct Inner;

#[server]
impl Inner {
    /// Repeat a text.
    #[tool]
    async fn echo(&self, text: String) -> String {
        text
    }
}

pub fn builder(extras: Extras) -> Builder {
    Builder::new(Trials { extras, outer: Outer { inner: Inner } })
}

pub fn run(arguments: &[String]) -> anyhow::Result<ExitCode> {
    let [tools, templates, rest @ ..] = arguments else { anyhow::bail!("too few arguments") };
    let extras = Extras { tools: tools.parse()?, templates: templates.parse()? };
    // The soak's thousands of panics are meant.
    std::panic::set_hook(Box::new(|_| {}));
    let builder = match std::env::var(token::KEYS_VARIABLE) {
        Ok(keys) => builder(extras).auth(token::auth(&keys)),
        Err(_) => builder(extras),
    };
    Ok(builder.run_with(rest))
}
