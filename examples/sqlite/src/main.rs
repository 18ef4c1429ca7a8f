//! One SQLite file: `cargo run -p example-sqlite -- FILE`.
//!
//! It only reads, unless it is built with `--features write`. Such a build still only reads when
//! it is started with `--read-only`.

mod database;
mod query;
mod rows;
mod tables;
#[cfg(test)]
mod tests;
#[cfg(feature = "write")]
mod transaction;
#[cfg(feature = "write")]
mod write;

use std::process::ExitCode;

use database::Database;
use mcp_caps::{Builder, prelude::*};

struct Sqlite {
    database: Database,
}

/// One SQLite database. Read its schema with `describe`, then use SQL.
#[server(name = "sqlite", include(query, tables, #[cfg(feature = "write")] write))]
impl Sqlite {}

// Only `write` takes the handles that announce changes, so only it makes the server promise them.
const _: () = assert!(Sqlite::CAPABILITIES.subscribe() == cfg!(feature = "write"));

fn builder(database: Database, read_only: bool) -> Builder {
    Builder::new(Sqlite { database }).retain(move |handler| !read_only || handler.is_read_only())
}

fn main() -> ExitCode {
    let mut args: Vec<_> = std::env::args_os().skip(1).collect();
    let read_only = args.extract_if(.., |arg| arg == "--read-only").count() > 0;
    let Some((path, args)) =
        args.split_first().filter(|(arg, _)| !arg.as_encoded_bytes().starts_with(b"-"))
    else {
        eprintln!("usage: example-sqlite FILE [--read-only] [--help]");
        return ExitCode::from(2);
    };
    match Database::open(path.as_ref()) {
        Ok(database) => builder(database, read_only).run_with(args),
        Err(error) => {
            eprintln!("error: cannot open {}: {error}", path.display());
            ExitCode::FAILURE
        }
    }
}
