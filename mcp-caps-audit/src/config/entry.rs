//! One server's entry. Errors name the field and never quote a value, which may be a secret.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use jsonc_parser::{JsonObject, JsonValue};

use super::variables::Variables;
use crate::secrets::Secrets;
use crate::target::{Endpoint, Launch, Server, Target};

/// An entry that cannot be used is skipped with its reason, so that the others are still audited.
pub fn server(name: String, entry: &JsonValue<'_>, workspace: &Path) -> Server {
    let mut variables = Variables { workspace, secrets: Secrets::default() };
    let target = match entry {
        JsonValue::Object(fields) => Entry { fields, variables: &mut variables }.target(),
        _ => Err("the entry is not an object".into()),
    };
    match target {
        Ok(target) => Server::new(name, target, variables.secrets),
        Err(why) => Server { name, target: Err(why), secrets: variables.secrets },
    }
}

struct Entry<'e, 'w> {
    fields: &'e JsonObject<'e>,
    variables: &'e mut Variables<'w>,
}

impl Entry<'_, '_> {
    fn target(&mut self) -> Result<Target, String> {
        if self.fields.get_boolean("disabled") == Some(true)
            || self.fields.get_boolean("enabled") == Some(false)
        {
            return Err("it is disabled in the file".into());
        }
        let remote = self.fields.get_string("type").is_some_and(|kind| kind != "stdio");
        match (self.text("command")?, self.text("url")?) {
            (Some(command), url) if url.is_none() || !remote => {
                self.launch(&command).map(Target::Process)
            }
            (_, Some(url)) => Endpoint::new(&url, self.pairs("headers")?).map(Target::Http),
            _ => Err("the entry has neither \"command\" nor \"url\"".into()),
        }
    }

    fn launch(&mut self, command: &str) -> Result<Launch, String> {
        let workspace = self.variables.workspace;
        let directory = self.text("cwd")?.map_or(workspace.to_owned(), |cwd| workspace.join(cwd));
        if !directory.is_dir() {
            return Err(format!("its working directory {} does not exist", directory.display()));
        }
        let mut env = match self.text("envFile")? {
            Some(file) => env_file(&workspace.join(file))?,
            None => Vec::new(),
        };
        env.extend(self.pairs("env")?);

        let mut args = Vec::new();
        match self.fields.get("args") {
            None | Some(JsonValue::Null) => {}
            Some(JsonValue::Array(items)) => {
                for item in items.iter() {
                    args.push(OsString::from(self.variables.expand(scalar(item, "args")?, &env)?));
                }
            }
            Some(_) => return Err("\"args\" must be a list".into()),
        }
        // Cursor accepts a whole command line as the command.
        let mut program = command;
        if args.is_empty() && !directory.join(command).is_file() {
            let mut words = command.split_whitespace();
            program = words.next().unwrap_or(command);
            args.extend(words.map(OsString::from));
        }
        let mut program = PathBuf::from(program);
        if program.components().count() > 1 {
            program = directory.join(program);
        }
        Ok(Launch { program, args, env, directory: Some(directory) })
    }

    fn text(&mut self, key: &str) -> Result<Option<String>, String> {
        match self.fields.get(key) {
            None | Some(JsonValue::Null) => Ok(None),
            Some(JsonValue::String(text)) if text.trim().is_empty() => Ok(None),
            Some(JsonValue::String(text)) => self.variables.expand(text.trim(), &[]).map(Some),
            Some(_) => Err(format!("\"{key}\" must be a string")),
        }
    }

    fn pairs(&mut self, key: &str) -> Result<Vec<(String, String)>, String> {
        match self.fields.get(key) {
            None | Some(JsonValue::Null) => Ok(Vec::new()),
            Some(JsonValue::Object(pairs)) => pairs
                .clone()
                .into_iter()
                .filter(|(_, value)| !matches!(value, JsonValue::Null))
                .map(|(name, value)| {
                    Ok((name.to_string(), self.variables.expand(scalar(&value, key)?, &[])?))
                })
                .collect(),
            Some(_) => Err(format!("\"{key}\" must be an object")),
        }
    }
}

/// People write ports and switches without quotes.
fn scalar<'v>(value: &'v JsonValue<'_>, key: &str) -> Result<&'v str, String> {
    match value {
        JsonValue::String(text) => Ok(text),
        JsonValue::Number(number) => Ok(number),
        JsonValue::Boolean(true) => Ok("true"),
        JsonValue::Boolean(false) => Ok("false"),
        _ => Err(format!("\"{key}\" may hold only strings, numbers and booleans")),
    }
}

fn env_file(path: &Path) -> Result<Vec<(String, String)>, String> {
    let name = path.display();
    let text =
        std::fs::read_to_string(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    let pairs: Result<_, _> =
        dotenvy::from_read_iter(text.trim_start_matches('\u{feff}').as_bytes()).collect();
    pairs.map_err(|_| {
        format!("{name} has a line that is not NAME=value; put values with spaces in quotes")
    })
}
