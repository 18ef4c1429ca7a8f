//! Seeded values that fit a schema, or nearly do.

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// Strings that spell no other value, so none is mended.
const WORDS: [&str; 10] = ["", "a", "ab", "é😀", "abcde", "No", "formal", "X", "circle", "Stop"];
const NUMBERS: [f64; 16] =
    [0., 1., 2., 5., 9., 10., 11., 127., 255., 256., 300., -1., -129., 0.5, 2.75, -1.5];

pub struct Generator<'a> {
    pub rng: Rng,
    pub root: &'a Value,
}

impl Generator<'_> {
    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn pick<'v>(&mut self, array: &'v Value) -> Option<&'v Value> {
        self.rng.choice(array.as_array()?)
    }

    fn word(&mut self) -> &'static str {
        WORDS[self.rng.usize(..WORDS.len())]
    }

    pub fn near(&mut self, schema: &Value, depth: usize) -> Value {
        if depth > 8 || self.one_in(30) {
            return self.anything();
        }
        if let Some(reference) = schema["$ref"].as_str() {
            return self.near(self.root.pointer(&reference[1..]).unwrap(), depth + 1);
        }
        if let Some(value) = schema.get("const").or_else(|| self.pick(&schema["enum"])) {
            return value.clone();
        }
        let branch = self.pick(&schema["oneOf"]).or_else(|| self.pick(&schema["anyOf"]));
        let chosen = branch.map(|branch| self.near(branch, depth));
        match (self.pick(&schema["type"]).unwrap_or(&schema["type"]).as_str(), chosen) {
            (Some("object"), Some(Value::Object(members))) => self.object(schema, members, depth),
            (_, Some(chosen)) => chosen,
            (Some("object"), _) => self.object(schema, Map::new(), depth),
            (Some("array"), _) => self.array(schema, depth),
            (Some("integer" | "number"), _) => self.number(),
            (Some("string"), _) => self.word().into(),
            (Some("boolean"), _) => self.rng.bool().into(),
            (Some(_), _) => Value::Null,
            (None, _) => self.anything(),
        }
    }

    fn number(&mut self) -> Value {
        let reach = if self.one_in(3) { NUMBERS.len() } else { 5 };
        let number = NUMBERS[self.rng.usize(..reach)];
        if number.fract() == 0.0 && !self.one_in(5) { json!(number as i64) } else { json!(number) }
    }

    fn anything(&mut self) -> Value {
        match self.rng.u8(..6) {
            0 => Value::Null,
            1 => true.into(),
            2 => self.number(),
            3 => self.word().into(),
            4 => json!([]),
            _ => json!({}),
        }
    }

    fn array(&mut self, schema: &Value, depth: usize) -> Value {
        let len = schema["minItems"].as_u64().filter(|_| !self.one_in(10));
        let len = len.map_or_else(
            || self.rng.usize(..4usize.saturating_sub(depth / 2).max(1)),
            |it| it as usize,
        );
        let item = |place: usize| schema["prefixItems"].get(place).unwrap_or(&schema["items"]);
        (0..len).map(|place| self.near(item(place), depth + 1)).collect()
    }

    fn object(&mut self, schema: &Value, mut members: Map<String, Value>, depth: usize) -> Value {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let is_required =
                schema["required"].as_array().is_some_and(|it| it.contains(&json!(name)));
            if !self.one_in(if is_required { 30 } else { 2 }) {
                members.insert(name.clone(), self.near(property, depth + 1));
            }
        }
        for property in schema["patternProperties"].as_object().into_iter().flat_map(Map::values) {
            members.insert(self.rng.u8(..).to_string(), self.near(property, depth + 1));
        }
        let others = schema.get("additionalProperties").filter(|it| it.is_object());
        if self.one_in(if others.is_some() { 2 } else { 20 }) {
            members
                .insert(self.word().into(), self.near(others.unwrap_or(&Value::Null), depth + 1));
        }
        members.into()
    }

    /// Quotes some of the values, as a model might.
    pub fn slip(&mut self, value: &mut Value) {
        match value {
            Value::Null | Value::String(_) => {}
            _ if self.one_in(3) => *value = value.to_string().into(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.slip(item)),
            Value::Object(members) => members.values_mut().for_each(|member| self.slip(member)),
            _ => {}
        }
    }
}
