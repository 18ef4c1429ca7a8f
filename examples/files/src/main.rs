//! A read-only view of one folder: `cargo run -p example-files -- FOLDER`.

mod folder;
mod pages;
#[cfg(test)]
mod tests;
mod watch;

use std::{io::ErrorKind, path::Path, process::ExitCode};

use folder::{Entry, Folder};
use mcp_caps::{Builder, Error, encode_path, prelude::*};
use pages::Pages;
use schemars::JsonSchema;
use serde::Serialize;

const URI_PREFIX: &str = "files:///";

struct Files {
    folder: Folder,
    pages: Pages,
}

#[derive(Serialize, JsonSchema)]
struct Listing {
    entries: Vec<Entry>,
}

/// A read-only view of one folder.
///
/// Paths are relative to the folder. Names that start with a dot are left out.
#[server(name = "files", declares(tools, resources(subscribe, list_changed), completions))]
impl Files {
    /// A file in the folder.
    #[resource("files:///{+path}", list = every_file)]
    fn file(&self, #[complete(paths)] path: &str) -> Result<Contents, Error> {
        let bytes = self.folder.read(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::not_found(),
            _ => error.into(),
        })?;
        let guess = mime_guess::from_path(path).first_raw();
        let (contents, mime_type) = match as_text(&bytes) {
            // By its name alone, TypeScript would be a video.
            Some(text) => (Contents::text(text), guess.filter(|it| !it.starts_with("video/"))),
            None => (Contents::bytes(&bytes), guess),
        };
        Ok(match mime_type {
            Some(mime_type) => contents.mime_type(mime_type),
            None => contents,
        })
    }

    fn every_file(&self, cursor: Option<String>) -> Page {
        let (files, next) = self.pages.after(&self.folder, &cursor.unwrap_or_default());
        let resources = files.into_iter().map(|file| {
            let uri = format!("{URI_PREFIX}{}", encode_path(&file.path));
            Resource::new(uri, file.path).size(file.bytes.unwrap_or_default())
        });
        Page::new(resources.collect(), next)
    }

    #[completer]
    fn paths(&self, typed: &str) -> Vec<String> {
        let parent = typed.rsplit_once('/').map_or("", |(parent, _)| parent);
        let names = self.folder.names(parent).unwrap_or_default().into_iter();
        let matching = names.filter(|name| name.path.starts_with(typed));
        let entries = matching.filter_map(|name| self.folder.entry(name));
        entries.map(|entry| if entry.is_folder { entry.path + "/" } else { entry.path }).collect()
    }

    /// List the files and folders directly inside a folder.
    #[tool(read_only, open_world = false)]
    fn list_folder(
        &self,
        /// The folder's path. Leave it out for the top.
        path: Option<String>,
    ) -> std::io::Result<Json<Listing>> {
        Ok(Json(Listing { entries: self.folder.entries(path.as_deref().unwrap_or_default())? }))
    }

    /// Read lines from a text file.
    #[tool(read_only, open_world = false)]
    fn read_text(
        &self,
        /// The file's path.
        path: &str,
        /// The first line to read.
        #[arg(default = 1, min = 1)]
        from_line: usize,
        /// How many lines to read at most.
        #[arg(default = 2000, min = 1)]
        lines: usize,
    ) -> Result<Vec<Content>, Error> {
        let bytes = self.folder.read(path)?;
        let text = as_text(&bytes).ok_or_else(|| format!("{path:?} is not UTF-8 text"))?;
        let total = text.lines().count();
        if from_line > total.max(1) {
            return Err(format!("{path:?} has only {total} lines").into());
        }
        let wanted: Vec<_> = text.lines().skip(from_line - 1).take(lines).collect();
        let last = from_line - 1 + wanted.len();
        let mut content = vec![Content::text(wanted.join("\n"))];
        if last < total {
            content.push(Content::text(format!("Stopped after line {last} of {total}.")));
        }
        Ok(content)
    }

    #[background]
    async fn watch(&self, updates: ResourceUpdates, list: ResourceList) -> notify::Result<()> {
        watch::report_changes(&self.folder, &updates, &list).await
    }
}

fn as_text(bytes: &[u8]) -> Option<&str> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))?;
    Some(text.strip_prefix('\u{feff}').unwrap_or(text))
}

fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1);
    let Some(path) = args.next().filter(|arg| !arg.as_encoded_bytes().starts_with(b"-")) else {
        eprintln!("usage: example-files FOLDER [--help]");
        return ExitCode::from(2);
    };
    match Folder::open(Path::new(&path)) {
        Ok(folder) => Builder::new(Files { folder, pages: Pages::default() }).run_with(args),
        Err(error) => {
            eprintln!("error: cannot open {}: {error}", path.display());
            ExitCode::FAILURE
        }
    }
}
