//! Connections on which SQL from a model can reach this one file and nothing else.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use mcp_caps::{Cancel, Error};
use rusqlite::{
    Connection, OpenFlags,
    config::DbConfig,
    hooks::{AuthAction, AuthContext, Authorization},
    limits::Limit,
};

#[cfg(feature = "write")]
use crate::transaction::Transaction;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const HEAP_BYTES: i64 = 512 << 20;

/// Pragmas that only describe, whatever their argument. Some others move SQLite's files.
/// `ALTER TABLE` itself runs `quick_check`.
const DESCRIBING_PRAGMAS: [&str; 10] = [
    "foreign_key_check",
    "foreign_key_list",
    "index_info",
    "index_list",
    "index_xinfo",
    "integrity_check",
    "quick_check",
    "table_info",
    "table_list",
    "table_xinfo",
];

/// Pragmas that may be read but not set. Full-text and R*Tree tables use the first two.
const READABLE_PRAGMAS: [&str; 4] = ["data_version", "page_size", "schema_version", "user_version"];

/// Each request gets its own connection: they run side by side, and none leaves state for the next.
pub struct Database {
    path: PathBuf,
}

impl Database {
    pub fn open(path: &Path) -> Result<Self, Error> {
        // An absolute path is never taken for `:memory:` or a `file:` URI.
        let database = Self { path: path.canonicalize()? };
        // SQLite looks at the file only when first asked something.
        database.reader()?.query_one("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
        Ok(database)
    }

    /// A connection that cannot write: the file itself is opened read-only.
    pub fn reader(&self) -> rusqlite::Result<Connection> {
        let mut connection = self.connect(OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.pragma_update(None, "query_only", true)?;
        connection.authorizer(Some(confine))?;
        Ok(connection)
    }

    /// Runs `work` in one transaction, which it cannot end itself, and keeps all of it or none.
    #[cfg(feature = "write")]
    pub fn write<T>(
        &self,
        cancel: Cancel,
        work: impl FnOnce(&mut Transaction) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut connection = self.connect(OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.execute_batch("PRAGMA foreign_keys = ON; BEGIN IMMEDIATE")?;
        stop_on(&mut connection, cancel.clone())?;
        // On any early return, closing the connection rolls back.
        let mut transaction = Transaction::confine(connection)?;
        let done = work(&mut transaction)?;
        if cancel.is_cancelled() {
            return Err("cancelled".into());
        }
        transaction.commit()?;
        Ok(done)
    }

    fn connect(&self, flags: OpenFlags) -> rusqlite::Result<Connection> {
        let connection = Connection::open_with_flags(&self.path, flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
        // `VACUUM INTO` attaches its target too.
        connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        connection.pragma_update(None, "hard_heap_limit", HEAP_BYTES)?;
        Ok(connection)
    }
}

/// Interrupts the connection's statements once the request is cancelled or has taken too long.
pub fn stop_on(connection: &mut Connection, cancel: Cancel) -> rusqlite::Result<()> {
    let deadline = Instant::now() + TIME_LIMIT;
    let should_stop = move || cancel.is_cancelled() || Instant::now() > deadline;
    connection.progress_handler(10_000, Some(should_stop))
}

pub fn confine(context: AuthContext) -> Authorization {
    let is_allowed = match context.action {
        AuthAction::Pragma { pragma_name, pragma_value } => {
            let among =
                |names: &[&str]| names.iter().any(|it| it.eq_ignore_ascii_case(pragma_name));
            among(&DESCRIBING_PRAGMAS) || (pragma_value.is_none() && among(&READABLE_PRAGMAS))
        }
        AuthAction::Attach { .. } | AuthAction::Transaction { .. } | AuthAction::Unknown { .. } => {
            false
        }
        _ => true,
    };
    if is_allowed { Authorization::Allow } else { Authorization::Deny }
}
