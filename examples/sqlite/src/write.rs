//! SQL that writes.

use mcp_caps::{Error, prelude::*};
use rusqlite::Connection;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Sqlite,
    rows::{MAX_RESULT_BYTES, Parameter, Rows},
    transaction::Transaction,
};

const RETURNED_ROWS: usize = 1_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Statement {
    /// One statement, with `?` for each parameter.
    sql: String,
    /// The parameters' values, in order.
    #[serde(default)]
    parameters: Vec<Parameter>,
}

#[derive(Serialize, JsonSchema)]
struct Changes {
    /// Rows inserted, updated or deleted, counting those changed by triggers.
    rows_changed: u64,
    schema_changed: bool,
    /// What statements gave back, as with `RETURNING`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    returned: Vec<Returned>,
}

#[derive(Serialize, JsonSchema)]
struct Returned {
    /// Which statement, counting from 1.
    statement: usize,
    #[serde(flatten)]
    rows: Rows,
}

#[handlers(write)]
impl Sqlite {
    /// Run statements that change rows or tables. If one fails, none takes effect.
    ///
    /// Foreign keys are enforced. Dropping a table deletes no rows of another, so a table can be
    /// rebuilt in one call: create a new one, copy the rows, drop the old one, rename the new one.
    #[tool(destructive, open_world = false)]
    fn execute(
        &self,
        /// They run in order, in one transaction.
        #[arg(min_len = 1)]
        statements: Vec<Statement>,
        cancel: Cancel,
        updates: ResourceUpdates,
        list: ResourceList,
    ) -> Result<Json<Changes>, Error> {
        let changes = self.database.write(cancel, |transaction| {
            let version = schema_version(&transaction.connection)?;
            let (mut returned, mut bytes_left) = (Vec::new(), MAX_RESULT_BYTES);
            for (number, statement) in (1..).zip(&statements) {
                let rows = statement.run(transaction, &mut bytes_left).map_err(|error| {
                    format!("nothing was changed, because statement {number} failed: {error}")
                })?;
                if !rows.is_empty() {
                    returned.push(Returned { statement: number, rows });
                }
            }
            let schema_changed = schema_version(&transaction.connection)? != version;
            let rows_changed = transaction.connection.total_changes();
            Ok(Changes { rows_changed, schema_changed, returned })
        })?;
        if changes.schema_changed {
            list.changed();
        }
        if changes.schema_changed || changes.rows_changed > 0 {
            // Through triggers and views, any table may be affected.
            updates.subscribed().iter().for_each(|uri| updates.notify(uri));
        }
        Ok(Json(changes))
    }
}

impl Statement {
    fn run(&self, transaction: &mut Transaction, bytes_left: &mut usize) -> Result<Rows, Error> {
        // SQLite makes all changes before it returns a row, so leaving rows out loses none.
        let mut statement = transaction.prepare(&self.sql)?;
        Rows::read_within(&mut statement, &self.parameters, RETURNED_ROWS, bytes_left)
    }
}

fn schema_version(connection: &Connection) -> rusqlite::Result<i64> {
    connection.pragma_query_value(None, "schema_version", |row| row.get(0))
}
