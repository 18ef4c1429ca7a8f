//! Forbids the keys that a struct does not have, which serde would drop without a word.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Keywords, held};
use crate::kinds::resolve;

const BRANCHES: [&str; 3] = ["allOf", "anyOf", "oneOf"];
const CHILDREN: [&str; 6] = [
    "properties",
    "patternProperties",
    "additionalProperties",
    "unevaluatedProperties",
    "items",
    "prefixItems",
];
/// A schema with one of these decides for itself which other keys there may be.
const DECIDED: [&str; 5] = [
    "additionalProperties",
    "unevaluatedProperties",
    "patternProperties",
    "if",
    "dependentSchemas",
];

/// Closes the objects in `schemas`, and those in the `$defs` of `root`.
pub fn close<'a>(schemas: impl Iterator<Item = &'a mut Value>, root: &mut Value) {
    let mut shared = BTreeSet::new();
    let definitions = held("$defs", &mut root["$defs"]);
    let everything = definitions.into_iter().chain(schemas.map(|schema| &mut *schema));
    everything.for_each(|schema| close_within(schema, false, &mut shared));
    // These describe only some of an object's keys somewhere.
    for reference in shared {
        let Some(definition) = resolve(&reference.into(), root).cloned() else { continue };
        for same in held("$defs", &mut root["$defs"]).into_iter().filter(|it| **it == definition) {
            reopen(same);
        }
    }
}

/// With `is_shared`, other schemas describe further keys of the same object.
fn close_within(schema: &mut Value, is_shared: bool, shared: &mut BTreeSet<String>) {
    let Value::Object(keywords) = schema else { return };
    let has = |keyword: &&str| keywords.contains_key(*keyword);
    let has_branches = BRANCHES.iter().any(has) || has(&"$ref");
    let is_object = has(&"properties") || says_object(keywords);
    let is_combined = is_object || has(&"allOf") || has(&"unevaluatedProperties");
    let closer = match has_branches {
        _ if is_shared || DECIDED.iter().any(has) => None,
        true => is_object.then_some("unevaluatedProperties"),
        false => has(&"properties").then_some("additionalProperties"),
    };
    keywords.extend(closer.map(|keyword| (keyword.into(), false.into())));
    if is_shared || is_combined {
        shared.extend(keywords.get("$ref").and_then(Value::as_str).map(Into::into));
    }
    for (keyword, value) in keywords {
        let is_branch = BRANCHES.contains(&keyword.as_str());
        if is_branch || CHILDREN.contains(&keyword.as_str()) {
            let is_shared = is_branch && (is_shared || is_combined);
            held(keyword, value).into_iter().for_each(|it| close_within(it, is_shared, shared));
        }
    }
}

fn says_object(keywords: &Keywords) -> bool {
    keywords.get("type").is_some_and(|it| it == "object")
}

fn reopen(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    keywords.retain(|keyword, value| !(keyword.ends_with("Properties") && *value == false));
    for (keyword, value) in keywords.iter_mut().filter(|it| BRANCHES.contains(&it.0.as_str())) {
        held(keyword, value).into_iter().for_each(reopen);
    }
}
