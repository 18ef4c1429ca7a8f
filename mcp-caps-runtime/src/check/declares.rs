//! `declares(..)`. A claim is a path in the capabilities object, such as `resources.subscribe`.

use super::{Message, each, refuse};
use crate::{
    Capabilities,
    capabilities::same_text,
    table::{Server, Text},
};

/// A capability or flag that is not a key of the author's choice.
struct Standard {
    path: &'static str,
    is_given: bool,
    /// Whether the capability that it is a flag of is given.
    is_possible: bool,
    /// As `declares` spells it.
    written: &'static str,
    source: &'static str,
}

#[rustfmt::skip]
const fn standard(given: &Capabilities) -> [Standard; 11] {
    const fn of(path: &'static str, is_given: bool, is_possible: bool, written: &'static str, source: &'static str) -> Standard {
        Standard { path, is_given, is_possible, written, source }
    }
    let (tools, prompts, resources) = (given.tools(), given.prompts(), given.resources());
    [
        of("tools", tools, true, "tools", "add a `#[tool]`"),
        of("tools.listChanged", given.tools_list_changed(), tools, "tools(list_changed)", "take `ToolList` in a handler"),
        of("resources", resources, true, "resources", "add a `#[resource]`"),
        of("resources.subscribe", given.subscribe(), resources, "resources(subscribe)", "take `ResourceUpdates` in a handler"),
        of("resources.listChanged", given.resources_list_changed(), resources, "resources(list_changed)", "take `ResourceList` in a handler"),
        of("prompts", prompts, true, "prompts", "add a `#[prompt]`"),
        of("prompts.listChanged", given.prompts_list_changed(), prompts, "prompts(list_changed)", "take `PromptList` in a handler"),
        of("logging", given.logging(), true, "logging", "take `Log` in a handler"),
        of("completions", given.completions(), true, "completions", "put `#[complete]` on a prompt's or template's parameter"),
        of("extensions.io.modelcontextprotocol/tasks", given.tasks(), true, "tasks", "add a `#[tool(task)]`"),
        of("extensions.io.modelcontextprotocol/ui", given.ui(), true, "ui", "add a `#[tool(ui = ..)]`"),
    ]
}

/// The keys of the author's choice, by the object that holds them.
const fn custom(given: &Capabilities) -> [(&'static str, &[&'static str]); 2] {
    [("experimental", given.experimental_keys()), ("extensions", given.custom_extensions())]
}

const fn is_path(claim: &str, object: &str, key: &str) -> bool {
    let mut path = Text::<4096>::EMPTY;
    each!(piece in &[object, ".", key] => { path.push(piece) });
    same_text(claim, path.as_str())
}

/// Checks that the handlers give what one claim names.
#[track_caller]
pub const fn check_claim<S: Server>(claim: &str) {
    let (given, mut source) = (S::FOLDED, "add a `#[method]` that is declared under this key");
    let (standard, custom) = (standard(&given), custom(&given));
    each!(it in &standard => {
        if same_text(it.path, claim) {
            // The flag of a missing capability is not a second mistake.
            if it.is_given || !it.is_possible {
                return;
            }
            source = it.source;
        }
    });
    each!(object in &custom => {
        each!(key in object.1 => {
            if is_path(claim, object.0, key) {
                return;
            }
        });
    });
    refuse(&[
        "`declares` names `",
        claim,
        "`, but nothing implements it, so clients that count on it would \
        not get it; ",
        source,
        ", or remove it here",
    ]);
}

/// Checks that the handlers give nothing beyond `claims`.
#[track_caller]
pub const fn check_claims<S: Server>(claims: &[&str]) {
    let given = S::FOLDED;
    let (standard, custom) = (standard(&given), custom(&given));
    let (mut omitted, mut separator) = (Message::EMPTY, "");
    each!(it in &standard => {
        let mut is_omitted = it.is_given;
        each!(claim in claims => { is_omitted &= !same_text(claim, it.path) });
        if is_omitted {
            each!(piece in &[separator, "`", it.written, "`"] => { omitted.push(piece) });
            separator = ", ";
        }
    });
    each!(object in &custom => {
        each!(key in object.1 => {
            let mut is_omitted = true;
            each!(claim in claims => { is_omitted &= !is_path(claim, object.0, key) });
            if is_omitted {
                each!(piece in &[separator, "`", object.0, "(\"", key, "\")`"] => { omitted.push(piece) });
                separator = ", ";
            }
        });
    });
    if !separator.is_empty() {
        refuse(&[
            "the handlers also give ",
            omitted.as_str(),
            ", so clients would be promised more than \
            `declares` says; add that here, or remove what gives it",
        ]);
    }
}
