//! Makes text that came from outside safe to print.

use std::collections::BTreeSet;

/// Shorter values, such as `DEBUG=1`, are hidden only when their name marks them as secret.
const SHORTEST_SECRET: usize = 4;
const LONGEST_QUOTE: usize = 600;

#[derive(Default)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    /// Remembers a value, and the parts and spellings in which a server may repeat it.
    pub fn add(&mut self, value: &str) {
        self.add_forms(value, SHORTEST_SECRET);
    }

    pub fn add_named(&mut self, name: &str, value: &str) {
        self.add_forms(value, if names_a_secret(name) { 1 } else { SHORTEST_SECRET });
    }

    fn add_forms(&mut self, value: &str, shortest: usize) {
        let value = value.trim();
        if value.len() < shortest {
            return;
        }
        let after_scheme = value.split_once(' ').map(|(_, token)| token);

        let cookies = value.split(';').filter_map(|pair| Some(pair.split_once('=')?.1));
        let parts = value.lines().chain(after_scheme).chain(url_password(value)).chain(cookies);
        let parts = parts.map(str::trim).filter(|part| part.len() >= SHORTEST_SECRET);
        for form in parts.chain([value]) {
            let json = serde_json::Value::from(form).to_string();
            self.0.insert(json[1..json.len() - 1].to_owned());
            self.0.insert(form.to_owned());
        }
    }

    /// Hides secrets, then shortens and disarms the rest. In any other order half a secret could show.
    pub fn clean(&self, text: &str) -> String {
        let mut quote = String::new();
        let mut hidden_until = 0;
        let mut shown = 0;
        for (at, character) in text.char_indices() {
            if shown >= LONGEST_QUOTE {
                quote.push_str("...");
                break;
            }
            let found = self.0.iter().filter(|secret| text[at..].starts_with(secret.as_str()));
            let was_hidden = at < hidden_until;
            hidden_until = found.map(|secret| at + secret.len()).fold(hidden_until, usize::max);
            if !was_hidden {
                shown += 1;
                if at < hidden_until {
                    quote.push_str("[hidden]");
                } else {
                    quote.push(character);
                }
            }
        }
        inert(&quote)
    }
}

/// The password in text such as `postgres://user:password@host/db`.
pub fn url_password(text: &str) -> Option<&str> {
    let (user, _) = text.split_once("://")?.1.rsplit_once('@')?;
    user.split_once(':').map(|(_, password)| password)
}

pub fn names_a_secret(name: &str) -> bool {
    const MARKS: [&str; 7] = ["KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL", "COOKIE"];
    let name = name.to_ascii_uppercase();
    name.ends_with("_PAT") || MARKS.iter().any(|mark| name.replace("AUTHOR_", "").contains(mark))
}

/// Spells out every character that could move the cursor, start an escape or reorder a line.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let steers = matches!(
            character,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        );
        if steers || character.is_control() {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}
