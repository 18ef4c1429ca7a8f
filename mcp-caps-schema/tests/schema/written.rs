//! Hand-written schemas.

use crate::*;

#[cfg(not(feature = "validate"))]
#[test]
fn they_need_the_feature() {
    let error = Input::written(r#"{"type":"object"}"#, &[]).err().unwrap();
    assert!(error.to_string().contains("feature `validate`"));
}

#[cfg(feature = "validate")]
mod enforced {
    use std::net::TcpListener;

    use mcp_caps_schema::Output;
    use serde_json::json;

    use super::*;
    use crate::results::parsed;

    fn raw(schema: &Value) -> Result<Input, String> {
        let fields = [field::<Value>("x", FLATTEN)];
        Input::written(&schema.to_string(), &fields).map_err(|error| error.to_string())
    }

    #[test]
    fn they_are_served_as_written_on_one_line() {
        let written = "\u{feff}{\r\n \"type\": \"object\", \"title\": \"a \\\" b\\\\\",\n \"nullable\": 1.0 }\n";
        let served = r#"{"type": "object", "title": "a \" b\\","nullable": 1.0 }"#;
        assert_eq!(Input::written(written, &[]).unwrap().schema().get(), served);
    }

    #[test]
    fn any_keyword_is_enforced_after_mending() {
        let input = raw(&json!({
            "type": "object",
            "properties": {"n": {"type": "integer"}, "l": {"type": "array", "contains": {"const": 1}}},
            "dependentRequired": {"n": ["l"]},
        }));
        let take = |sent| take::<Value>(input.as_ref().unwrap(), sent);
        assert_eq!(
            take(r#"{"n":"7","l":"[1]","other":"7"}"#),
            Ok(json!({"n": 7, "l": [1], "other": "7"}))
        );
        assert!(take(r#"{"n":7}"#).unwrap_err().contains(r#""l" is a required property"#));
        let message = take(r#"{"l":[2]}"#).unwrap_err();
        assert!(message.starts_with("`l`: ") && message.contains("[2]"), "{message}");
        assert!(message.ends_with("`contains`"), "{message}");
    }

    #[test]
    fn typed_parameters_take_their_keys() {
        let schema = r#"{"type":"object","properties":{"x":{"type":"integer","maximum":9}}}"#;
        let defaulted = Rules { default: Some(|| json!(3)), ..Rules::NONE };
        let input = Input::written(schema, &[field::<u8>("x", defaulted)]).unwrap();
        assert_eq!(take(&input, r#"{"x":7.0}"#), Ok(7_u8));
        assert_eq!(take(&input, r#"{"x":null}"#), Ok(3_u8));
        assert!(take::<u8>(&input, r#"{"x":10}"#).unwrap_err().ends_with("breaks `maximum`"));
        assert_eq!(take(&input, r#"{"x":10,"x":1}"#), Ok(1_u8));
        let needed = Input::written(schema, &[field::<u8>("x", Rules::NONE)]).unwrap();
        assert_eq!(take::<u8>(&needed, "{}").unwrap_err(), "`x`: required, but missing");
        let ruled = field::<String>("x", Rules { max_len: Some(1), ..Rules::NONE });
        assert!(Input::written(schema, &[ruled]).is_err());
    }

    #[test]
    fn a_declared_dialect_is_honoured() {
        let input = raw(&json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "type": "object",
            "properties": {"pair": {"items": [{"type": "boolean"}]}},
        }));
        assert!(
            take::<Value>(&input.unwrap(), r#"{"pair":[1]}"#).unwrap_err().starts_with("`pair[0]`")
        );
    }

    #[test]
    fn bad_ones_are_errors_and_nothing_is_fetched() {
        assert!(raw(&json!({"type": "array"})).is_err());
        assert!(raw(&json!({"type": "object", "required": 1})).is_err());
        assert!(Input::written("{", &[]).is_err());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}/schema.json", listener.local_addr().unwrap());
        assert!(raw(&json!({"type": "object", "$ref": url})).is_err());
        assert!(raw(&json!({"type": "object", "$schema": url})).is_err());
        assert!(listener.accept().is_err());
    }

    #[test]
    fn a_schema_that_refers_to_itself_does_not_overflow_the_stack() {
        if let Ok(input) =
            raw(&json!({"type": "object", "allOf": [{"$ref": "#"}], "required": ["a"]}))
        {
            assert!(take::<Value>(&input, "{}").is_err());
        }
    }

    #[test]
    fn references_survive_wrapping() {
        let schema = json!({
            "type": "array",
            "items": {"anyOf": [{"$ref": "#"}, {"$ref": "#/$defs/leaf"}]},
            "$defs": {"leaf": {"type": "boolean"}},
        });
        let output = Output::written(&schema.to_string()).unwrap();
        assert!(output.check("[[true]]").is_ok() && output.check("[[1]]").is_err());
        let wrapped = parsed(&output, true);
        assert!(jsonschema::is_valid(&wrapped, &json!({"result": [[true]]})));
        assert!(!jsonschema::is_valid(&wrapped, &json!({"result": [[1]]})));
    }
}
