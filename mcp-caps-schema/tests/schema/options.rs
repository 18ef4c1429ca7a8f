//! The options of `#[arg(..)]`.

use std::collections::BTreeMap;

use mcp_caps_schema::{Bound, Nullable};
use serde_json::{Value, json};

use crate::{family::*, *};

const fn range(min: i128, max: i128) -> Rules {
    Rules { min: Some(Bound::Int(min)), max: Some(Bound::Int(max)), ..Rules::NONE }
}

fn default(value: fn() -> Value) -> Rules {
    Rules { default: Some(value), ..Rules::NONE }
}

#[test]
fn a_renamed_argument_is_known_only_by_its_new_name() {
    let input = input(&[Field { name: "newName", ..field::<std::net::IpAddr>("x", Rules::NONE) }]);
    let take = |sent| take::<std::net::IpAddr>(&input, sent);
    assert!(take(r#"{"newName":"::1"}"#).is_ok());
    assert!(take(r#"{"newName":"?"}"#).unwrap_err().starts_with("`newName`: "));
    assert!(take(r#"{"x":"::1"}"#).unwrap_err().starts_with("`x`: unknown key"));
}

#[test]
fn a_default_is_advertised_and_filled_in() {
    let point = input(&[field::<Point>("x", default(|| json!({"x": 1, "y": null})))]);
    assert_eq!(served(&point)["properties"]["x"]["default"], json!({"x": 1}));
    assert_eq!(served(&point).get("required"), None);
    let any = input(&[field::<Value>("x", default(|| json!(2)))]);
    for sent in ["{}", r#"{"x":null}"#] {
        assert_eq!(take(&point, sent), Ok(Point { x: 1, y: None }));
        assert_eq!(take(&any, sent), Ok(json!(2)));
    }
    let nullable = input(&[field::<Nullable<u8>>("x", default(|| json!(2)))]);
    assert_eq!(take(&nullable, "{}"), Ok(Nullable::Value(2)));
    assert_eq!(take(&nullable, r#"{"x":null}"#), Ok(Nullable::<u8>::Null));
    let none = input(&[field::<Option<bool>>("x", default(|| Value::Null))]);
    assert_eq!(served(&none)["properties"]["x"], json!({"type": "boolean"}));
}

#[test]
fn bounds_narrow_the_type_and_never_widen_it() {
    let input = input(&[field::<Option<u8>>("x", range(-5, 10))]);
    assert_eq!(
        served(&input)["properties"]["x"],
        json!({"type": "integer", "minimum": 0, "maximum": 10})
    );
    assert_eq!(take(&input, r#"{"x":10}"#), Ok(10));
    assert!(take::<u8>(&input, r#"{"x":"11"}"#).unwrap_err().ends_with("breaks `maximum`"));

    let exact = crate::input(&[field::<u64>("x", range(0, 1 << 53))]);
    assert!(take::<u64>(&exact, r#"{"x":9007199254740993}"#).is_err());
}

#[test]
fn lengths_count_characters_items_or_entries() {
    let rules = Rules { min_len: Some(1), max_len: Some(2), ..Rules::NONE };
    let text = input(&[field::<String>("x", rules)]);
    assert!(take::<String>(&text, r#"{"x":"😀é"}"#).is_ok());
    assert_eq!(
        take::<String>(&text, r#"{"x":"abc"}"#).unwrap_err(),
        r#"`x`: expected a string (length at least 1, length at most 2), got "abc", whose length of 3 breaks `maxLength`"#
    );
    let list = input(&[field::<Vec<u8>>("x", rules)]);
    assert!(take::<Value>(&list, r#"{"x":"[]"}"#).unwrap_err().ends_with("`minItems`"));
    let map = input(&[field::<BTreeMap<String, u8>>("x", Rules { min_len: Some(2), ..rules })]);
    assert!(
        take::<Value>(&map, r#"{"x":{"a":1,"a":2}}"#).unwrap_err().ends_with("`minProperties`")
    );
}

#[test]
fn options_that_cannot_hold_are_errors() {
    let pattern = Rules { pattern: Some("a"), ..Rules::NONE };
    let nan = Rules { min: Some(Bound::Float(f64::NAN)), ..Rules::NONE };
    for (fields, reason) in [
        (
            vec![field::<String>("x", range(1, 2))],
            "`min` and `max` are for a number, but it is a string",
        ),
        (vec![field::<Vec<String>>("x", pattern)], "`pattern` is for a string, but it is an array"),
        (
            vec![field::<u8>("x", range(300, 400))],
            "no value fits both `minimum` 300 and `maximum` 255",
        ),
        (vec![field::<f64>("x", nan)], "JSON has no number NaN"),
        (
            vec![field::<u8>("x", Rules { default: Some(|| json!(0)), ..range(1, 2) })],
            "the default of `x` does not fit",
        ),
        (vec![field::<u8>("x", FLATTEN)], "it must be an object, but it is an integer"),
        (
            vec![field::<u8>("y", Rules::NONE), field::<Point>("p", FLATTEN)],
            "two arguments are named `y`",
        ),
    ] {
        let error = why_no_schema(&fields);
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_flattened_struct_takes_only_its_own_keys() {
    family! { #[serde(deny_unknown_fields)] struct Paging { from: u8, to: Option<u8> } }
    let beside = field::<Option<bool>>("all", Rules::NONE);
    let paging = input(&[beside, field::<Paging>("x", FLATTEN)]);
    assert_eq!(take(&paging, r#"{"all":true,"from":"1"}"#), Ok(Paging { from: 1, to: None }));

    let optional = input(&[beside, field::<Option<Paging>>("x", FLATTEN)]);
    assert_eq!(take::<Option<Paging>>(&optional, r#"{"all":true,"to":null}"#), Ok(None));
    assert!(
        take::<Option<Paging>>(&optional, r#"{"to":1}"#)
            .unwrap_err()
            .starts_with("`from`: required")
    );

    let rest = input(&[beside, field::<BTreeMap<String, u8>>("x", FLATTEN)]);
    assert_eq!(take(&rest, r#"{"all":true,"n":"1"}"#), Ok(json!({"n": 1})));
    let any = input(&[beside, field::<Value>("x", FLATTEN)]);
    assert_eq!(take(&any, r#"{"all":true,"n":["1"]}"#), Ok(json!({"n": ["1"]})));
}

#[test]
fn a_flattened_enum_is_held_to_its_variant() {
    let input = input(&[field::<Shape>("x", FLATTEN)]);
    let take = |sent| take::<Shape>(&input, sent);
    assert_eq!(take(r#"{"kind":"circle","size":"9","label":null}"#), Ok(Shape::Circle { size: 9 }));
    assert!(take(r#"{"kind":"circle","size":10}"#).unwrap_err().ends_with("`maximum`"));
    assert!(take(r#"{"kind":"box"}"#).unwrap_err().starts_with("`size`: required"));
    assert!(take(r#"{"kind":"dot","size":1}"#).unwrap_err().starts_with("`size`: unknown key"));
}

#[test]
fn headers_follow_the_protocol() {
    family! { struct Place { #[schemars(extend("x-mcp-header" = "Zone"))] zone: u8 } }
    let header = |name| Rules { header: Some(name), ..Rules::NONE };
    let input =
        input(&[field::<Option<String>>("a", header("Region")), field::<Place>("b", Rules::NONE)]);
    assert_eq!(
        served(&input)["properties"]["a"],
        json!({"type": "string", "x-mcp-header": "Region"})
    );
    let found: Vec<_> = input.headers().iter().map(|it| (&*it.header, it.path.join("."))).collect();
    assert_eq!(found, [("Region", "a".into()), ("Zone", "b.zone".into())]);

    assert!(why_no_schema(&[field::<f64>("a", header("A"))]).contains("only a string, an integer"));
    assert!(why_no_schema(&[field::<u8>("a", header("A b"))]).starts_with("the header of `a`"));
    assert!(why_no_schema(&[field::<Vec<Place>>("a", Rules::NONE)]).contains("not within a list"));
    let twice = [field::<u8>("a", header("zone")), field::<Place>("b", Rules::NONE)];
    assert!(why_no_schema(&twice).contains("another argument"));
}
