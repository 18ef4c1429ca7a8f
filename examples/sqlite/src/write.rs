//! SQL that writes.

use mcp_caps::{Error, prelude::*};
use rusqlite::Connection;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Sqlite,
    rows::{Parameter, bind},
};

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
}

#[handlers(write)]
impl Sqlite {
    /// Run statements that change rows or tables. If one fails, none takes effect.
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
        let changes = self.database.write(cancel, |connection| {
            let version = schema_version(connection)?;
            for (number, statement) in (1..).zip(&statements) {
                statement.run(connection).map_err(|error| {
                    format!("nothing was changed, because statement {number} failed: {error}")
                })?;
            }
            let schema_changed = schema_version(connection)? != version;
            Ok(Changes { rows_changed: connection.total_changes(), schema_changed })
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
    fn run(&self, connection: &Connection) -> rusqlite::Result<usize> {
        connection.execute(&self.sql, bind(&self.parameters))
    }
}

fn schema_version(connection: &Connection) -> rusqlite::Result<i64> {
    connection.pragma_query_value(None, "schema_version", |row| row.get(0))
}
