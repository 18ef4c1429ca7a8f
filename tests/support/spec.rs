//! Checks a server's messages against the JSON Schema that the specification gives each revision.
//!
//! `MCP_SCHEMA_DIR` names a folder with `2024-11-05.json` and so on. Without it nothing is checked,
//! and the test binary `spec_schemas` reports that as ignored.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, LazyLock, Mutex},
};

use jsonschema::Validator;
use mcp_caps::Revision;
use serde_json::{Value, json};

pub fn schema_dir() -> Option<PathBuf> {
    std::env::var_os("MCP_SCHEMA_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from)
}

static SCHEMAS: LazyLock<Option<HashMap<Revision, Schema>>> = LazyLock::new(|| {
    let dir = schema_dir()?;
    let load = |revision| (revision, Schema::load(dir.join(format!("{revision}.json"))));
    Some(Revision::ALL.map(load).into())
});

/// Follows one client's messages on any transport, to know which type each reply must have.
#[derive(Default)]
pub struct Conversation {
    agreed: Option<Revision>,
    /// The revision that the latest request named in its `_meta`.
    named: Option<Revision>,
    /// By id: the method, and the revision if the request named one.
    requests: HashMap<String, (String, Option<Revision>)>,
}

impl Conversation {
    /// For a client whose revision is known without `initialize`, as from an HTTP header.
    pub fn under(revision: Revision) -> Self {
        Self { agreed: Some(revision), ..Self::default() }
    }

    pub fn sent(&mut self, message: &Value) {
        if let Some(batch) = message.as_array() {
            return batch.iter().for_each(|message| self.sent(message));
        }
        if let (Some(id), Some(method)) = (message.get("id"), message["method"].as_str()) {
            let named = &message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"];
            self.named = revision_named(named).filter(|revision| revision.is_stateless());
            self.requests.insert(id.to_string(), (method.into(), self.named));
        }
    }

    /// Panics unless the server's message fits its schema.
    #[track_caller]
    pub fn received(&mut self, message: &Value) {
        if let Err(fault) = self.check(message) {
            panic!("{fault}\nin {message}");
        }
    }

    pub fn check(&mut self, message: &Value) -> Result<(), String> {
        if let Some(batch) = message.as_array() {
            return batch.iter().try_for_each(|message| self.check(message));
        }
        let Some(schemas) = &*SCHEMAS else { return Ok(()) };
        let request = self.requests.get(&message["id"].to_string());
        let request = request.filter(|_| message.get("method").is_none());
        if request.is_some_and(|(method, _)| method == "initialize") {
            self.agreed = revision_named(&message["result"]["protocolVersion"]).or(self.agreed);
        }
        let named = request.map_or(self.named, |(_, named)| *named);
        let method = request.map(|(method, _)| method.as_str());
        // The one request that may precede `initialize` is answered in that handshake's style.
        let unintroduced =
            if method == Some("ping") { Revision::V2025_11_25 } else { Revision::LATEST };
        let revision = named.or(self.agreed).unwrap_or(unintroduced);
        schemas[&revision]
            .check(message, method, revision)
            .map_err(|fault| format!("under {revision}, {fault}"))
    }
}

fn revision_named(name: &Value) -> Option<Revision> {
    name.as_str()?.parse().ok()
}

struct Schema {
    document: Value,
    /// `definitions` or `$defs`, by the draft.
    section: &'static str,
    validators: Mutex<HashMap<String, Arc<Validator>>>,
}

impl Schema {
    fn load(path: PathBuf) -> Self {
        let text = std::fs::read(&path)
            .unwrap_or_else(|error| panic!("MCP_SCHEMA_DIR lacks {}: {error}", path.display()));
        let document: Value = serde_json::from_slice(&text).unwrap();
        let section = if document.get("$defs").is_some() { "$defs" } else { "definitions" };
        Self { document, section, validators: Mutex::default() }
    }

    fn check(
        &self,
        message: &Value,
        asked: Option<&str>,
        revision: Revision,
    ) -> Result<(), String> {
        if message.get("id") == Some(&Value::Null) && revision < Revision::V2025_11_25 {
            // JSON-RPC demands this `null` for an unreadable request; these schemas overlook it.
            let mut message = message.clone();
            message["id"] = json!(0);
            return self.validate("JSONRPCError", &message);
        }
        self.validate("JSONRPCMessage", message)?;
        if let Some(method) = message["method"].as_str() {
            let union = match message.get("id") {
                Some(_) => "ServerRequest",
                None => "ServerNotification",
            };
            let name = self.member_with_method(union, method);
            return self.validate(&name.ok_or(format!("`{method}` is no {union}"))?, message);
        }
        match (message.get("result"), asked) {
            (Some(result), Some(asked)) => self.validate(&self.result_type(asked, result), result),
            (Some(_), None) => Err("a result answers no request".into()),
            (None, _) if !revision.is_stateless() => Ok(()),
            (None, _) => match message["error"]["code"].as_i64() {
                Some(-32020) => self.validate("HeaderMismatchError", message),
                Some(-32021) => self.validate("MissingRequiredClientCapabilityError", message),
                Some(-32022) => self.validate("UnsupportedProtocolVersionError", message),
                _ => Ok(()),
            },
        }
    }

    fn definition(&self, name: &str) -> &Value {
        &self.document[self.section][name]
    }

    fn member_with_method(&self, union: &str, method: &str) -> Option<String> {
        let members = self.definition(union)["anyOf"].as_array()?.iter();
        let mut names = members.filter_map(|member| member["$ref"].as_str()?.rsplit('/').next());
        let has_method =
            |name: &&str| self.definition(name)["properties"]["method"]["const"] == method;
        names.find(has_method).map(String::from)
    }

    /// `XRequest` has `XResult`. Empty results, and those of extensions, have only `Result`.
    fn result_type(&self, method: &str, result: &Value) -> String {
        match result["resultType"].as_str() {
            Some("input_required") => "InputRequiredResult".into(),
            Some("task") => "Result".into(),
            _ => self
                .member_with_method("ClientRequest", method)
                .map(|request| request.replace("Request", "Result"))
                .filter(|name| self.definition(name).is_object())
                .unwrap_or("Result".into()),
        }
    }

    fn validate(&self, name: &str, value: &Value) -> Result<(), String> {
        let compile = || {
            let mut root = self.document.clone();
            root["$ref"] = json!(format!("#/{}/{name}", self.section));
            Arc::new(jsonschema::options().should_validate_formats(true).build(&root).unwrap())
        };
        let validator =
            self.validators.lock().unwrap().entry(name.into()).or_insert_with(compile).clone();
        validator
            .validate(value)
            .map_err(|error| format!("this is no {name}: at `{}`, {error}", error.instance_path()))
    }
}
