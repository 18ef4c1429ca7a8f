//! SQLite's values as JSON, in both directions.

use mcp_caps::{Error, Nullable};
use rusqlite::{
    Params, Statement, ToSql, params_from_iter,
    types::{Null, ValueRef},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const MAX_RESULT_BYTES: usize = 1 << 20;

/// With `Option`, the schema would not tell clients that they can send `null`.
pub type Parameter = Nullable<Scalar>;

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Scalar {
    Text(String),
    Integer(i64),
    Real(f64),
    Bool(bool),
}

fn bind(parameters: &[Parameter]) -> impl Params {
    params_from_iter(parameters.iter().map(|parameter| -> &dyn ToSql {
        match parameter {
            Nullable::Value(Scalar::Text(text)) => text,
            Nullable::Value(Scalar::Integer(number)) => number,
            Nullable::Value(Scalar::Real(number)) => number,
            Nullable::Value(Scalar::Bool(flag)) => flag,
            Nullable::Null | Nullable::Absent => &Null,
        }
    }))
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Cell {
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
    /// A blob, or text that is not UTF-8.
    Bytes {
        hex: String,
    },
}

impl From<ValueRef<'_>> for Cell {
    fn from(value: ValueRef) -> Self {
        match value {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(number) => Self::Integer(number),
            ValueRef::Real(number) if number.is_finite() => Self::Real(number),
            // JSON has no infinity.
            ValueRef::Real(number) => Self::Text(number.to_string()),
            ValueRef::Text(bytes) if let Ok(text) = str::from_utf8(bytes) => {
                Self::Text(text.into())
            }
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                Self::Bytes { hex: bytes.iter().map(|byte| format!("{byte:02x}")).collect() }
            }
        }
    }
}

fn size(value: &ValueRef) -> usize {
    8 + value.as_bytes().map_or(0, <[u8]>::len)
}

#[derive(Serialize, JsonSchema)]
pub struct Rows {
    columns: Vec<String>,
    /// Each row has one value for each column.
    rows: Vec<Vec<Cell>>,
    /// Whether rows were left out, past the limit or past 1 MiB in all.
    truncated: bool,
}

impl Rows {
    pub fn read(
        statement: &mut Statement,
        parameters: &[Parameter],
        limit: usize,
    ) -> Result<Self, Error> {
        Self::read_within(statement, parameters, limit, &mut { MAX_RESULT_BYTES })
    }

    #[cfg(feature = "write")]
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && !self.truncated
    }

    /// Takes the rows' size from `bytes_left`, which several statements can share.
    pub fn read_within(
        statement: &mut Statement,
        parameters: &[Parameter],
        limit: usize,
        bytes_left: &mut usize,
    ) -> Result<Self, Error> {
        let columns: Vec<_> = statement.column_names().map(String::from).collect();
        let mut found = statement.query(bind(parameters))?;
        let mut rows = Vec::new();
        while let Some(row) = found.next()? {
            let values = (0..columns.len()).map(|column| row.get_ref(column));
            let values = values.collect::<Result<Vec<_>, _>>()?;
            let bytes = values.iter().map(size).sum::<usize>();
            if rows.len() == limit || bytes > *bytes_left {
                return Ok(Self { columns, rows, truncated: true });
            }
            *bytes_left -= bytes;
            rows.push(values.into_iter().map(Cell::from).collect());
        }
        Ok(Self { columns, rows, truncated: false })
    }
}
