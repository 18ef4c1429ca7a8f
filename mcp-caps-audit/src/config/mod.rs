//! Reads the server lists of Claude Desktop, Claude Code, Cursor and VS Code.

mod entry;
mod variables;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jsonc_parser::{JsonObject, JsonValue, ParseOptions, parse_to_value};

use crate::target::Server;

pub fn read(path: &Path) -> Result<Vec<Server>, String> {
    servers_in(path).map_err(|problem| format!("{}: {problem}", path.display()))
}

fn servers_in(path: &Path) -> Result<Vec<Server>, String> {
    let text = std::fs::read_to_string(path).map_err(|error| match error.kind() {
        ErrorKind::InvalidData => "the file is not UTF-8; save it again with that encoding".into(),
        _ => error.to_string(),
    })?;
    // JSON5 would read the path "C:\mcp\server" as "C:mcpserver".
    let options = ParseOptions { allow_extended_string_escapes: false, ..ParseOptions::default() };
    let root = match parse_to_value(&text, &options).map_err(|error| error.to_string())? {
        Some(JsonValue::Object(root)) => root,
        Some(_) => return Err("expected a JSON object with \"mcpServers\" or \"servers\"".into()),
        None => return Err("the file is empty".into()),
    };
    let workspace = workspace_of(path).map_err(|error| error.to_string())?;

    let mut servers = Vec::new();
    let mut add =
        |list: Option<&JsonValue<'_>>, workspace: &Path, suffix: &str| match list {
            Some(JsonValue::Object(list)) => {
                let entries = list.clone().into_iter();
                servers.extend(entries.map(|(name, value)| {
                    entry::server(format!("{name}{suffix}"), &value, workspace)
                }));
                Ok(())
            }
            None | Some(JsonValue::Null) => Ok(()),
            Some(_) => {
                Err("\"mcpServers\" and \"servers\" must be objects, with a key for each server")
            }
        };
    // The last two are how VS Code's settings.json holds them.
    let in_settings = root.get_object("mcp").and_then(|mcp| mcp.get("servers"));
    for list in [root.get("mcpServers"), root.get("servers"), root.get("mcp.servers"), in_settings]
    {
        add(list, &workspace, "")?;
    }
    // Claude Code's ~/.claude.json keeps a list for each project.
    for (folder, project) in
        root.get_object("projects").cloned().into_iter().flat_map(JsonObject::into_iter)
    {
        if let JsonValue::Object(project) = project {
            add(project.get("mcpServers"), Path::new(&*folder), &format!(" ({folder})"))?;
        }
    }
    if servers.is_empty() {
        return Err("no servers are listed under \"mcpServers\" or \"servers\"".into());
    }
    Ok(servers)
}

/// The project that a file belongs to, if its place shows one, or else the current directory.
fn workspace_of(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    if folder.ends_with(".vscode") || folder.ends_with(".cursor") {
        Ok(folder.parent().unwrap_or(folder).to_owned())
    } else if path.ends_with(".mcp.json") {
        Ok(folder.to_owned())
    } else {
        std::env::current_dir()
    }
}
