//! Follows a paginated list to its end, or to a bound.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Probe, Subject};
use crate::session::Session;

const MOST_PAGES: usize = 10_000;
const MOST_ENTRIES: usize = 1_000_000;
/// How many entries are kept for later probes to name.
const SAMPLE: usize = 100;

#[derive(Default)]
pub struct Listing {
    pub count: usize,
    /// Whether there may be more than `count`.
    pub cut_short: bool,
    pub sample: Vec<Entry>,
}

/// The error is the probe that gave no first page.
pub type Listed = Result<Listing, Probe>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub name: Option<String>,
    pub uri: Option<String>,
    pub uri_template: Option<String>,
    pub arguments: Option<Vec<Argument>>,
}

#[derive(Deserialize)]
pub struct Argument {
    pub name: Option<String>,
    pub required: Option<bool>,
}

/// A missing or null list is an empty one, as Go's encoder writes it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    tools: Option<Vec<Entry>>,
    resources: Option<Vec<Entry>>,
    resource_templates: Option<Vec<Entry>>,
    prompts: Option<Vec<Entry>>,
    tasks: Option<Vec<Entry>>,
    next_cursor: Option<Value>,
}

impl Page {
    fn entries(self, method: &str) -> Vec<Entry> {
        let entries = match method {
            "tools/list" => self.tools,
            "resources/list" => self.resources,
            "prompts/list" => self.prompts,
            "tasks/list" => self.tasks,
            _ => self.resource_templates,
        };
        entries.unwrap_or_default()
    }
}

/// No further page is asked for once `patience` has passed.
pub async fn list(session: &mut Session<'_>, method: &'static str, patience: Duration) -> Listed {
    let started = Instant::now();
    let mut listing = Listing::default();
    // Only hashes are kept, so that long names and cursors cost no memory.
    let hasher = RandomState::new();
    let (mut cursors, mut entries) = (HashSet::new(), HashSet::new());
    let mut params = json!({});
    for number in 0..MOST_PAGES {
        let answer = session.request(method, params, patience).await;
        let Some(mut page) = answer.read::<Page>() else {
            if number == 0 {
                return Err(Probe { method, subject: Subject::Nothing, answer });
            }
            break;
        };
        let cursor = page.next_cursor.take();
        for entry in page.entries(method) {
            let identity = [&entry.name, &entry.uri, &entry.uri_template];
            if identity.iter().all(|part| part.is_none())
                || entries.insert(hasher.hash_one(identity))
            {
                listing.count += 1;
                if listing.sample.len() < SAMPLE {
                    listing.sample.push(entry);
                }
            }
        }
        let Some(cursor) = cursor else { return Ok(listing) };
        let repeated = !cursors.insert(hasher.hash_one(cursor.to_string()));
        // An empty cursor is a real one, but a server that repeats it means "no more".
        if repeated && cursor == "" {
            return Ok(listing);
        }
        if repeated || listing.count >= MOST_ENTRIES || started.elapsed() > patience {
            break;
        }
        params = json!({"cursor": cursor});
    }
    listing.cut_short = true;
    Ok(listing)
}

impl Entry {
    /// The template's text and expressions in turn: `x://p/{id}` gives `("x://p/", Some("id"))`.
    fn template_parts(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let template = self.uri_template.as_deref().unwrap_or_default();
        template.split_terminator('}').map(|part| match part.split_once('{') {
            Some((text, expression)) => (text, Some(expression)),
            None => (part, None),
        })
    }

    pub fn template_variables(&self) -> impl Iterator<Item = &str> {
        let expressions = self.template_parts().filter_map(|(_, expression)| expression);
        expressions
            .flat_map(|expression| {
                expression.trim_start_matches(['+', '#', '.', '/', ';', '?', '&']).split(',')
            })
            .filter_map(|variable| variable.split([':', '*']).next())
    }

    /// A URI that fits the template: `1` suits both text and numbers, and optional parts are left out.
    pub fn template_instance(&self) -> String {
        let mut uri = String::new();
        for (text, expression) in self.template_parts() {
            uri.push_str(text);
            uri.push_str(match expression.and_then(|expression| expression.chars().next()) {
                None | Some('?' | '&' | '#' | ';') => "",
                Some('/') => "/1",
                Some('.') => ".1",
                Some(_) => "1",
            });
        }
        uri
    }
}
