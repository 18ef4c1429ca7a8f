//! SQL that reads.

use mcp_caps::{Error, prelude::*};

use crate::{
    Sqlite,
    database::stop_on,
    rows::{Parameter, Rows},
};

#[handlers(query)]
impl Sqlite {
    /// Run one SQL statement that only reads. It is interrupted after 30 seconds.
    #[tool(read_only, open_world = false)]
    fn query(
        &self,
        /// The statement, with `?` for each parameter.
        sql: &str,
        /// The parameters' values, in order.
        parameters: Option<Vec<Parameter>>,
        /// How many rows to return at most.
        #[arg(default = 100, min = 1, max = 10_000)]
        limit: usize,
        cancel: Cancel,
    ) -> Result<Json<Rows>, Error> {
        let mut connection = self.database.reader()?;
        stop_on(&mut connection, cancel)?;
        let mut statement = connection.prepare(sql)?;
        if !statement.readonly() {
            return Err("`query` only reads, and this statement would write".into());
        }
        Ok(Json(Rows::read(&mut statement, &parameters.unwrap_or_default(), limit)?))
    }
}
