//! `declares(..)`: the capabilities that the author expects the handlers to give.

use proc_macro2::{Ident, Span};
use syn::LitStr;

use super::Scope;
use crate::{errors::Errors, syntax::Opt};

const CAPABILITIES: &[&str] = &[
    "tools",
    "resources",
    "prompts",
    "logging",
    "completions",
    "tasks",
    "ui",
    "experimental",
    "extensions",
];

pub struct Declares {
    pub keyword: Ident,
    /// Each as its path in the capabilities object, such as `resources.subscribe`.
    pub claims: Vec<(String, Span)>,
}

impl Declares {
    pub fn new(option: &Opt, scope: Scope, errors: &mut Errors) -> Option<Self> {
        let list = errors.keep(option.list("(tools, resources(subscribe), ..)"))?;
        let mut claims = Vec::new();
        for capability in scope.options(list, "declares", CAPABILITIES, errors).all() {
            let name = capability.key.to_string();
            let path = match &*name {
                "experimental" | "extensions" => {
                    let keys = errors.keep(capability.list("(\"KEY\", ..)")).unwrap_or_default();
                    for key in scope.items(keys, errors) {
                        let key: Option<LitStr> = errors.keep(syn::parse2(key));
                        claims
                            .extend(key.map(|key| (format!("{name}.{}", key.value()), key.span())));
                    }
                    continue;
                }
                "tasks" | "ui" => format!("extensions.io.modelcontextprotocol/{name}"),
                _ => name.clone(),
            };
            claims.push((path, capability.key.span()));
            if !capability.is_bare() {
                claims.extend(flags(capability, &name, scope, errors));
            }
        }
        Some(Self { keyword: option.key.clone(), claims })
    }
}

fn flags(capability: &Opt, name: &str, scope: Scope, errors: &mut Errors) -> Vec<(String, Span)> {
    let known: &[&str] = match name {
        "resources" => &["subscribe", "list_changed"],
        "tools" | "prompts" => &["list_changed"],
        _ => &[],
    };
    let list = errors.keep(capability.list("")).unwrap_or_default();
    let flags = scope.options(list, name, known, errors);
    let claim = |flag: &Opt| {
        let key = if flag.key == "subscribe" { "subscribe" } else { "listChanged" };
        errors.keep(flag.flag())?.then(|| (format!("{name}.{key}"), flag.key.span()))
    };
    flags.all().iter().filter_map(claim).collect()
}
