//! Schemas as the text that clients get.

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use super::SchemaError;

pub fn raw(schema: &impl Serialize) -> Box<RawValue> {
    to_raw_value(schema).expect("a schema has only strings as keys")
}

/// An input schema with its `type` first, and its properties in the given order.
pub struct Ordered<'a>(pub &'a Value, pub &'a [String]);

struct Properties<'a>(&'a Value, &'a [String]);

impl Serialize for Ordered<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("type", "object")?;
        map.serialize_entry("properties", &Properties(&self.0["properties"], self.1))?;
        for keyword in ["required", "additionalProperties", "$defs"] {
            if let Some(value) = self.0.get(keyword) {
                map.serialize_entry(keyword, value)?;
            }
        }
        map.end()
    }
}

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.1.iter().map(|name| (name, &self.0[name])))
    }
}

/// A hand-written schema, parsed and as it is served.
///
/// Only its line breaks and indents go, because a line break would end a stdio message.
pub fn written(json: &str) -> Result<(Value, Box<RawValue>), SchemaError> {
    let json = json.trim_start_matches('\u{feff}');
    let not_json = |error| SchemaError(format!("the hand-written schema is not JSON: {error}"));
    let schema: Value = serde_json::from_str(json).map_err(not_json)?;
    if !schema.is_object() {
        return Err(SchemaError("a hand-written schema must be a JSON object".into()));
    }
    let compact = json.split(['\r', '\n']).map(str::trim_ascii).collect();
    Ok((schema, RawValue::from_string(compact).map_err(not_json)?))
}
