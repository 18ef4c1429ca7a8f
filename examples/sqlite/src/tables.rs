//! The schema as a tool, and each table as a resource.

use mcp_caps::{Error, encode_segment, prelude::*};
use rusqlite::Connection;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Sqlite, database::stop_on, rows::Rows};

const SAMPLE_ROWS: usize = 100;

#[derive(Serialize, JsonSchema)]
struct Schema {
    tables: Vec<Table>,
}

/// A table or a view.
#[derive(Serialize, JsonSchema)]
struct Table {
    name: String,
    /// The statement that made it.
    sql: String,
}

#[handlers(tables)]
impl Sqlite {
    /// List the tables and views, each with its definition.
    #[tool(read_only, open_world = false)]
    fn describe(&self) -> rusqlite::Result<Json<Schema>> {
        Ok(Json(Schema { tables: self.tables()? }))
    }

    /// The first 100 rows of a table or view.
    #[resource("sqlite:///{name}", mime_type = "application/json", list = table_resources)]
    fn table(
        &self,
        #[complete(table_names)] name: &str,
        cancel: Cancel,
    ) -> Result<Json<Rows>, Error> {
        let mut connection = self.database.reader()?;
        if !tables_of(&connection)?.iter().any(|table| table.name == name) {
            return Err(Error::not_found());
        }
        stop_on(&mut connection, cancel)?;
        let sql = format!(r#"SELECT * FROM "{}""#, name.replace('"', r#""""#));
        Ok(Json(Rows::read(&mut connection.prepare(&sql)?, &[], SAMPLE_ROWS)?))
    }

    fn table_resources(&self) -> rusqlite::Result<Vec<Resource>> {
        let resources = self.tables()?.into_iter().map(|Table { name, sql }| {
            Resource::new(format!("sqlite:///{}", encode_segment(&name)), name).description(sql)
        });
        Ok(resources.collect())
    }

    #[completer]
    fn table_names(&self, typed: &str) -> rusqlite::Result<Vec<String>> {
        let (names, typed) = (self.tables()?.into_iter().map(|it| it.name), typed.to_lowercase());
        Ok(names.filter(|name| name.to_lowercase().starts_with(&typed)).collect())
    }

    fn tables(&self) -> rusqlite::Result<Vec<Table>> {
        tables_of(&self.database.reader()?)
    }
}

fn tables_of(connection: &Connection) -> rusqlite::Result<Vec<Table>> {
    let sql = "SELECT name, sql FROM sqlite_schema
               WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name";
    let mut statement = connection.prepare(sql)?;
    statement.query_map([], |row| Ok(Table { name: row.get(0)?, sql: row.get(1)? }))?.collect()
}
