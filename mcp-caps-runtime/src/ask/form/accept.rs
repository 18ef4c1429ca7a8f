//! Holding an answer to the form that was shown.

use std::{cmp::Ordering, collections::HashSet};

use serde_json::{Map, Number, Value};

use super::{Choices, Field, Form, Input, Range};
use crate::Revision;

/// Up to here, a float holds every integer exactly.
const EXACT_FLOATS: f64 = (1u64 << 53) as f64;

impl Form {
    /// The checked values of the fields that were asked for. Any others are dropped.
    pub fn accept(
        &self,
        mut content: Map<String, Value>,
        revision: Revision,
    ) -> Result<Value, String> {
        let mut values = Map::new();
        for field in &self.fields {
            let given = match &field.input {
                Input::Many(choices, _) if !revision.has_elicitation_modes() => {
                    field.ticked(choices, &content)?
                }
                _ => content.remove(&field.name).filter(|value| !value.is_null()),
            };
            let name = &field.name;
            match given.map(|value| field.input.accept(value)) {
                Some(Ok(value)) => drop(values.insert(name.clone(), value)),
                Some(Err(wanted)) => return Err(format!("`{name}` must be {wanted}")),
                None if field.is_required => return Err(format!("`{name}` is missing")),
                None => {}
            }
        }
        Ok(match self.is_bare {
            true => values.into_values().next().unwrap_or_default(),
            false => values.into(),
        })
    }
}

impl Field {
    /// A multiple choice that was shown as boxes.
    fn ticked(
        &self,
        choices: &Choices,
        content: &Map<String, Value>,
    ) -> Result<Option<Value>, String> {
        let (mut ticked, mut is_given) = (Vec::new(), self.is_required);
        for choice in &choices.options {
            let name = self.box_name(choice);
            match content.get(&name) {
                None | Some(Value::Null) => continue,
                Some(Value::Bool(is_ticked)) => ticked.extend(is_ticked.then_some(&*choice.value)),
                Some(_) => return Err(format!("`{name}` must be true or false")),
            }
            is_given = true;
        }
        Ok(is_given.then(|| ticked.into()))
    }
}

impl Input {
    /// The value, or what it should have been.
    fn accept(&self, value: Value) -> Result<Value, String> {
        match self {
            Self::Boolean if value.is_boolean() => {}
            Self::Boolean => return Err("true or false".into()),
            Self::Text { length, format, pattern } => {
                let text = value.as_str().ok_or("text")?;
                length.check(&text.chars().count().into(), " characters long")?;
                format.map_or(Ok(()), |format| format.check(text))?;
                if let Some(pattern) = pattern.as_ref().filter(|it| !it.is_match(text)) {
                    return Err(format!("text that matches {pattern}"));
                }
            }
            Self::Number { is_integer, range } => {
                let number = value.as_number().ok_or("a number")?;
                range.check(number, "")?;
                if *is_integer && number.is_f64() {
                    let whole =
                        number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() <= EXACT_FLOATS);
                    return Ok((whole.ok_or("an integer")? as i64).into());
                }
            }
            Self::One(choices) => choices.check(std::slice::from_ref(&value), "one")?,
            Self::Many(choices, count) => {
                let values = value.as_array().ok_or("a list")?;
                choices.check(values, "a list, without repeats,")?;
                count.check(&values.len().into(), " of its options")?;
            }
        }
        Ok(value)
    }
}

impl Choices {
    fn check(&self, values: &[Value], wanted: &str) -> Result<(), String> {
        let options = || self.options.iter().map(|choice| choice.value.as_str());
        let mut unused: HashSet<_> = options().collect();
        match values.iter().all(|value| value.as_str().is_some_and(|it| unused.remove(it))) {
            true => Ok(()),
            false => Err(format!("{wanted} of: {}", options().collect::<Vec<_>>().join(", "))),
        }
    }
}

impl Range {
    fn check(&self, number: &Number, unit: &str) -> Result<(), String> {
        let order = |end: &Number| match (number.as_i128(), end.as_i128()) {
            (Some(number), Some(end)) => Some(number.cmp(&end)),
            _ => number.as_f64().partial_cmp(&end.as_f64()),
        };
        match (&self.min, &self.max) {
            (Some(min), _) if order(min) == Some(Ordering::Less) => {
                Err(format!("at least {min}{unit}"))
            }
            (_, Some(max)) if order(max) == Some(Ordering::Greater) => {
                Err(format!("at most {max}{unit}"))
            }
            _ => Ok(()),
        }
    }
}
