//! The schemas that clients see, and the checks that hold arguments and results to them.

mod field;
mod nullable;

use std::fmt;

pub use field::{Bound, ExtraArgs, Field, Rules, TypeInfo, doc_text};
pub use nullable::Nullable;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{
    Map, Value, json,
    value::{RawValue, to_raw_value},
};

/// Why a value was not accepted.
#[derive(Clone, Debug)]
pub struct Refusal(String);

/// Why no schema can be served.
#[derive(Clone, Debug)]
pub struct SchemaError(String);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}
impl std::error::Error for SchemaError {}

pub struct Property {
    pub name: String,
    pub description: Option<String>,
    pub required: bool,
}

pub struct HeaderParam {
    pub header: String,
    pub path: Vec<String>,
}

pub struct Input {
    schema: Box<RawValue>,
    properties: Vec<Property>,
    headers: Vec<HeaderParam>,
    fields: Vec<(Field, bool)>,
    extra: ExtraArgs,
}

fn raw(value: &Value) -> Box<RawValue> {
    to_raw_value(value).expect("a `Value` serialises")
}

fn inlining() -> SchemaSettings {
    SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true)
}

impl Input {
    pub fn derive(fields: &[Field], extra: ExtraArgs) -> Result<Self, SchemaError> {
        let mut generator = inlining().into_generator();
        let mut root = json!({"type": "object", "properties": {}, "additionalProperties": extra == ExtraArgs::Ignore});
        let (mut properties, mut headers, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        for field in fields {
            let schema = field.ty.schema(&mut generator);
            let optional = schema["type"].is_array() || field.rules.default.is_some();
            kept.push((*field, schema["type"] == "string" || schema["type"][0] == "string"));
            root["properties"][field.name] = schema;
            let description = Some(doc_text(field.description)).filter(|text| !text.is_empty());
            properties.push(Property { name: field.name.into(), description, required: !optional });
            headers.extend(field.rules.header.map(|header| HeaderParam {
                header: header.into(),
                path: vec![field.name.into()],
            }));
        }
        root["required"] = properties.iter().filter(|p| p.required).map(|p| &*p.name).collect();
        Ok(Self { schema: raw(&root), properties, headers, fields: kept, extra })
    }

    pub fn written(_schema: &str, _fields: &[Field]) -> Result<Self, SchemaError> {
        Err(SchemaError("hand-written schemas cannot be enforced by this build".into()))
    }

    pub fn schema(&self) -> &RawValue {
        &self.schema
    }

    pub fn properties(&self) -> &[Property] {
        &self.properties
    }

    pub fn headers(&self) -> &[HeaderParam] {
        &self.headers
    }

    pub fn accept(&self, json: Option<&str>, _max_depth: usize) -> Result<Arguments, Refusal> {
        let map: Option<_> = serde_json::from_str(json.unwrap_or("null"))
            .map_err(|error| Refusal(error.to_string()))?;
        self.accept_map(map.unwrap_or_default())
    }

    pub fn accept_map(&self, mut map: Map<String, Value>) -> Result<Arguments, Refusal> {
        let mut values = Map::new();
        for (field, is_text) in &self.fields {
            let value = match map.remove(field.name) {
                Some(Value::String(text)) if !is_text => {
                    serde_json::from_str(&text).unwrap_or(Value::String(text))
                }
                None | Some(Value::Null) => {
                    field.rules.default.map_or(Value::Null, |default| default())
                }
                Some(value) => value,
            };
            values.insert(field.ident.into(), value);
        }
        match map.keys().next() {
            Some(key) if self.extra == ExtraArgs::Refuse => {
                Err(Refusal(format!("unknown argument `{key}`")))
            }
            _ => Ok(Arguments(values.into())),
        }
    }
}

#[derive(Default)]
pub struct Arguments(Value);

impl Arguments {
    pub fn single(ident: &'static str, value: Value) -> Self {
        Self(json!({ ident: value }))
    }

    pub fn get<'a, T: Deserialize<'a>>(&'a self, ident: &'static str) -> Result<T, Refusal> {
        T::deserialize(&self.0[ident]).map_err(|error| Refusal(format!("`{ident}`: {error}")))
    }

    pub fn canonical(&self) -> Vec<u8> {
        self.0.to_string().into()
    }
}

pub struct Output {
    plain: Box<RawValue>,
    wrapped: Box<RawValue>,
    is_object: bool,
}

impl Output {
    pub fn derive(ty: TypeInfo) -> Result<Self, SchemaError> {
        let schema = ty.schema(&mut inlining().for_serialize().into_generator());
        let wrapped =
            json!({"type": "object", "properties": {"result": schema}, "required": ["result"]});
        Ok(Self {
            plain: raw(&schema),
            wrapped: raw(&wrapped),
            is_object: schema["type"] == "object",
        })
    }

    pub fn written(_schema: &str) -> Result<Self, SchemaError> {
        Err(SchemaError("hand-written schemas cannot be enforced by this build".into()))
    }

    pub fn is_object(&self) -> bool {
        self.is_object
    }

    pub fn schema(&self, wrapped: bool) -> &RawValue {
        if wrapped { &self.wrapped } else { &self.plain }
    }

    pub fn check(&self, json: &str) -> Result<(), Refusal> {
        if json.starts_with('{') || !self.is_object {
            Ok(())
        } else {
            Err(Refusal("the result is not an object".into()))
        }
    }
}
