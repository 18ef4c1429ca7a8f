//! The `${..}` references of configuration files.

use std::env;
use std::path::{MAIN_SEPARATOR_STR, Path};

use crate::secrets::Secrets;

pub struct Variables<'w> {
    pub workspace: &'w Path,
    /// Every value that was taken from the environment.
    pub secrets: Secrets,
}

impl Variables<'_> {
    /// A reference to one of `own_env` that we cannot resolve is kept: `mcp-remote` and shells expand it themselves.
    pub fn expand(&mut self, text: &str, own_env: &[(String, String)]) -> Result<String, String> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            let Some((reference, after)) = after.split_once('}') else { break };
            expanded.push_str(before);
            match self.resolve(reference) {
                Ok(Some(value)) => expanded.push_str(&value),
                Err(why) if !own_env.iter().any(|(name, _)| name == reference) => return Err(why),
                _ => expanded.push_str(&format!("${{{reference}}}")),
            }
            rest = after;
        }
        Ok(expanded + rest)
    }

    /// Gives nothing for text that only looks like a reference, such as a shell's `${1}`.
    fn resolve(&mut self, reference: &str) -> Result<Option<String>, String> {
        let folder = |path: &Path| Some(path.display().to_string());
        let (name, default) = match reference {
            "workspaceFolder" | "workspaceRoot" => return Ok(folder(self.workspace)),
            "workspaceFolderBasename" => {
                return Ok(self.workspace.file_name().and_then(|name| folder(name.as_ref())));
            }
            "userHome" => return Ok(env::home_dir().and_then(|home| folder(&home))),
            "pathSeparator" | "/" => return Ok(Some(MAIN_SEPARATOR_STR.into())),
            _ => match reference.split_once(":-") {
                Some((name, default)) => (name, Some(default)),
                None => (reference, None),
            },
        };
        let in_name = |character: char| character.is_ascii_alphanumeric() || character == '_';
        let name = match name.strip_prefix("input:") {
            // VS Code would ask the user.
            Some(id) => format!(
                "MCP_INPUT_{}",
                id.to_ascii_uppercase().replace(|character| !in_name(character), "_")
            ),
            None => name.strip_prefix("env:").unwrap_or(name).to_owned(),
        };
        if !name.chars().all(in_name)
            || name.chars().next().is_none_or(|first| first.is_ascii_digit())
        {
            return Ok(None);
        }
        match (env::var(&name), default) {
            (Ok(value), _) if default.is_none() || !value.is_empty() => {
                if !matches!(&*name, "HOME" | "PWD" | "USERPROFILE") {
                    self.secrets.add_named(&name, &value);
                }
                Ok(Some(value))
            }
            (_, Some(default)) => Ok(Some(default.to_owned())),
            _ => Err(format!("it needs the environment variable {name}, which is not set")),
        }
    }
}
