//! A transaction in which dropping a table takes no rows from another.
//!
//! With foreign keys on, `DROP TABLE` first deletes the table's rows, and that cascades. SQLite's
//! way to alter a table is to copy it, drop it and rename the copy, which would empty the tables
//! that refer to it. So such a drop runs with foreign keys off, and they are checked at the end.

use std::sync::mpsc::{Receiver, channel};

use mcp_caps::Error;
use rusqlite::{
    Connection, OptionalExtension, Statement,
    config::DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY,
    hooks::{AuthAction, AuthContext, Authorization},
};

use crate::database::confine;

pub struct Transaction {
    pub connection: Connection,
    /// The tables that statements would drop, as they are prepared.
    drops: Receiver<String>,
    needs_key_check: bool,
}

impl Transaction {
    /// Takes over a connection whose transaction has begun.
    pub fn confine(mut connection: Connection) -> rusqlite::Result<Self> {
        let (sender, drops) = channel();
        connection.authorizer(Some(move |context: AuthContext| {
            if let AuthAction::DropTable { table_name } = context.action
                && sender.send(table_name.to_owned()).is_err()
            {
                return Authorization::Deny;
            }
            confine(context)
        }))?;
        Ok(Self { connection, drops, needs_key_check: false })
    }

    pub fn prepare(&mut self, sql: &str) -> rusqlite::Result<Statement<'_>> {
        // Unlike the pragma, this setting works within a transaction.
        self.connection.set_db_config(SQLITE_DBCONFIG_ENABLE_FKEY, true)?;
        self.drops.try_iter().for_each(drop);
        let statement = self.connection.prepare(sql)?;
        match self.drops.try_recv() {
            Ok(table) if self.is_referred_to(&table)? => {
                self.needs_key_check = true;
                self.connection.set_db_config(SQLITE_DBCONFIG_ENABLE_FKEY, false)?;
                self.connection.prepare(sql)
            }
            _ => Ok(statement),
        }
    }

    fn is_referred_to(&self, table: &str) -> rusqlite::Result<bool> {
        let sql = r#"SELECT 1 FROM sqlite_schema AS child, pragma_foreign_key_list(child.name) AS fk
                     WHERE child.type = 'table' AND child.name != ?1
                       AND fk."table" = ?1 COLLATE NOCASE"#;
        self.connection.prepare(sql)?.exists([table])
    }

    pub fn commit(mut self) -> Result<(), Error> {
        if self.needs_key_check {
            self.check_keys().map_err(|error| format!("nothing was changed, because {error}"))?;
        }
        self.connection.authorizer(None::<fn(AuthContext) -> Authorization>)?;
        Ok(self.connection.execute_batch("COMMIT")?)
    }

    fn check_keys(&self) -> Result<(), Error> {
        let orphan = self.connection.query_row("PRAGMA foreign_key_check", [], |row| {
            let (child, parent): (String, String) = (row.get("table")?, row.get("parent")?);
            Ok(format!("rows of {child:?} would refer to rows that are not in {parent:?}"))
        });
        orphan.optional()?.map_or(Ok(()), |fault| Err(fault.into()))
    }
}
