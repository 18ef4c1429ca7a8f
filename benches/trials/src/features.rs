//! Times each feature through each interface, on a small input and a large one.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{
    interface::{Http, InMemory, Interface, Pipes, Request},
    server::Extras,
};

const TIME_FOR_EACH: Duration = Duration::from_millis(400);
const NO_EXTRAS: Extras = Extras { tools: 0, templates: 0 };

/// One use of a feature, which may take several requests.
type Use = Box<dyn Fn(&mut dyn Interface) -> Result<()>>;

struct Feature {
    name: &'static str,
    unit: &'static str,
    sizes: [usize; 2],
    extras: fn(usize) -> Extras,
    prepare: fn(usize) -> Use,
}

const fn feature(
    name: &'static str,
    unit: &'static str,
    sizes: [usize; 2],
    prepare: fn(usize) -> Use,
) -> Feature {
    Feature { name, unit, sizes, extras: |_| NO_EXTRAS, prepare }
}

const TEXTS: [usize; 2] = [100, 1_000_000];
const ITEMS: [usize; 2] = [1, 10_000];

const FEATURES: &[Feature] = &[
    feature("echo", "bytes", TEXTS, |size| echo("echo", size)),
    feature("mounted", "bytes", TEXTS, |size| echo("outer_inner_echo", size)),
    feature("plain fn", "bytes", TEXTS, |size| {
        once(Request::call("measure", json!({ "text": text(size) })), format!("length {size}"))
    }),
    feature("structured result", "orders", ITEMS, |count| {
        once(Request::call("orders", json!({ "count": count })), format!(r#""id":{count},"#))
    }),
    feature("nested arguments", "orders", ITEMS, |count| orders(count, |value| value)),
    feature("coerced arguments", "orders", ITEMS, |count| {
        orders(count, |value| value.to_string().into())
    }),
    feature("constraints", "accounts", ITEMS, |count| {
        let account = |index| json!({ "email": format!("user{index}@mail.example"), "age": 40 });
        let accounts: Value = (0..count).map(account).collect();
        once(Request::call("enrol", json!({ "accounts": accounts })), format!("enrolled {count}"))
    }),
    feature("hand-written schema", "numbers", ITEMS, |count| {
        let numbers: Value = (0..count).map(|index| index * 2).collect();
        once(Request::call("count_even", json!({ "numbers": numbers })), format!("even {count}"))
    }),
    feature("image", "bytes", [100, 10_000_000], |size| {
        once(Request::call("image", json!({ "bytes": size })), "aWlpaWlp".into())
    }),
    feature("prompt", "bytes", TEXTS, |size| {
        let params = json!({ "name": "review", "arguments": { "text": text(size) } });
        once(Request::new("prompts/get", params), "Review this: Some".into())
    }),
    feature("completion", "candidates", [10, 100_000], |count| {
        let argument = json!({ "name": "text", "value": count.to_string() });
        let params =
            json!({ "ref": { "type": "ref/prompt", "name": "review" }, "argument": argument });
        once(Request::new("completion/complete", params), "word9".into())
    }),
    feature("asking, two rounds", "bytes", TEXTS, ask),
    feature("task, made and fetched", "bytes", TEXTS, task),
    Feature {
        extras: |templates| Extras { templates, ..NO_EXTRAS },
        ..feature("read", "templates", [10, 1_000], |count| {
            let uri = format!("x://repo/me/kind{}/src/lib.rs", count - 1);
            once(Request::new("resources/read", json!({ "uri": uri })), "length 12".into())
        })
    },
    Feature {
        extras: |tools| Extras { tools, ..NO_EXTRAS },
        ..feature("list", "more tools", [10, 980], |count| {
            once(Request::new("tools/list", json!({})), format!("extra_{}", count - 1))
        })
    },
];

fn once(request: Request, wanted: String) -> Use {
    Box::new(move |interface| interface.expect(&request, &wanted).map(drop))
}

/// Like a real document, it has escapes.
pub fn text(bytes: usize) -> String {
    let line =
        "Some prose that has a \"quotation\" in it, and then runs on to the end of its line.\n";
    line.chars().cycle().take(bytes).collect()
}

fn echo(tool: &str, size: usize) -> Use {
    once(Request::call(tool, json!({ "text": text(size - 3) + "end" })), "end\"".into())
}

fn orders(count: usize, spell: fn(Value) -> Value) -> Use {
    let order = |id: usize| {
        let line = json!({ "sku": "A-100", "price": spell(json!(9.5)), "note": "fragile" });
        json!({ "id": spell(id.into()), "customer": "Café", "paid": spell(true.into()), "lines": [line] })
    };
    let orders: Value = (0..count).map(order).collect();
    once(Request::call("count_lines", json!({ "orders": orders })), format!("lines {count}"))
}

fn member(reply: &str, key: &str) -> Result<Value> {
    let mut reply: Value = serde_json::from_str(reply)?;
    reply["result"].get_mut(key).map(Value::take).with_context(|| format!("no `{key}`"))
}

fn ask(size: usize) -> Use {
    let first = Request::call("publish", json!({ "text": text(size) }));
    Box::new(move |interface| {
        let mut params = first.params.clone();
        params["requestState"] = member(&interface.expect(&first, "Publish it?")?, "requestState")?;
        params["inputResponses"] =
            json!({ "sure": { "action": "accept", "content": { "confirm": true } } });
        let second = Request::new("tools/call", params);
        interface.expect(&second, &format!("published {size} true")).map(drop)
    })
}

fn task(size: usize) -> Use {
    let start = Request::call("echo_later", json!({ "text": text(size) }));
    Box::new(move |interface| {
        let id = member(&interface.expect(&start, "taskId")?, "taskId")?;
        let get = Request::new("tasks/get", json!({ "taskId": id }));
        while !interface.expect(&get, "status")?.contains(r#""status":"completed""#) {}
        Ok(())
    })
}

/// The median time of one use.
fn time(interface: &mut dyn Interface, one_use: &Use) -> Result<Duration> {
    let (mut times, end) = (Vec::new(), Instant::now() + TIME_FOR_EACH);
    while times.len() < 5 || (times.len() < 5_000 && Instant::now() < end) {
        let start = Instant::now();
        one_use(interface)?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2])
}

pub fn run(names: &[String]) -> Result<()> {
    println!("| Feature | Size | stdio | HTTP | Test client |\n|---|---|--:|--:|--:|");
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|it| name.starts_with(it));
    for Feature { name, unit, sizes, extras, prepare } in
        FEATURES.iter().filter(|it| is_wanted(it.name))
    {
        for &size in sizes {
            let (extras, one_use) = (extras(size), prepare(size));
            let stdio = time(&mut Pipes::start(extras)?, &one_use).context(*name)?;
            let http = time(&mut Http::start(extras)?, &one_use).context(*name)?;
            let memory = time(&mut InMemory::start(extras)?, &one_use).context(*name)?;
            println!("| {name} | {size} {unit} | {stdio:.1?} | {http:.1?} | {memory:.1?} |");
        }
    }
    for size in TEXTS.into_iter().filter(|_| is_wanted("auth")) {
        let http = time(&mut Http::start_guarded()?, &echo("echo", size))?;
        println!("| auth: echo with an ES256 JWT | {size} bytes | | {http:.1?} | |");
    }
    Ok(())
}
