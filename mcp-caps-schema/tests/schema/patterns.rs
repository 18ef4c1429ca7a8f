//! Patterns mean what they do in ECMA-262, with the `u` flag.

use serde_json::json;

use crate::{family::family, *};

fn matching(pattern: &'static str) -> [Field; 1] {
    [field::<String>("x", Rules { pattern: Some(pattern), ..Rules::NONE })]
}

fn matches(pattern: &'static str, text: &str) -> bool {
    take::<String>(&input(&matching(pattern)), &json!({"x": text}).to_string()).is_ok()
}

#[test]
fn patterns_match_as_in_javascript() {
    let table: &[(&str, &[&str], &[&str])] = &[
        ("b", &["abc"], &["B"]),
        ("^a$", &["a"], &["a\n", "\na"]),
        ("^.$", &["é", "😀", "\t"], &["\n", "\r", "\u{2028}"]),
        (r"^\s$", &["\u{a0}", "\u{feff}", "\u{b}", "\u{3000}"], &["\u{85}", "a"]),
        (r"^[^\S\n]$", &["\u{a0}", " "], &["\n", "a"]),
        (r"^\d\w$", &["1_"], &["٣a", "1é"]),
        (r"^[\D]\W$", &["aé"], &["1é", "aa"]),
        (r"\bé", &["aé"], &["é"]),
        ("^[^]$", &["\n"], &[""]),
        ("[]", &[], &["", "a"]),
        ("^[[a]$", &["[", "a"], &["b"]),
        ("^[a&&b~~]$", &["&", "~"], &["c"]),
        (r"^[+--]$", &[",", "-"], &["."]),
        (r"^[\b]\cJ\0\x41$", &["\u{8}\n\0A"], &["b\n\0A"]),
        (r"^\u00e9\u{1F600}\uD83D\uDE00$", &["é😀😀"], &["é😀"]),
        (r"^[\u0000-\uffff]$", &["\u{e000}"], &["😀"]),
        (r"^(?<first>a|)(?:bc){2,3}?$", &["bcbc", "abcbcbc"], &["abc"]),
        (r"^\<a\> #$", &["<a> #"], &["a #"]),
    ];
    for &(pattern, good, bad) in table {
        good.iter().for_each(|text| assert!(matches(pattern, text), "{pattern} {text:?}"));
        bad.iter().for_each(|text| assert!(!matches(pattern, text), "{pattern} {text:?}"));
    }
}

#[test]
fn what_the_u_flag_would_refuse_is_served_repaired() {
    for (written, repaired, text) in [
        (r"a\-b\_[\-\#]", r"a-b_[\-#]", "a-b_#"),
        (r"^[\w-.]+$", r"^[\w\-.]+$", "a-.b"),
        ("{a}]", r"\{a\}\]", "{a}]"),
    ] {
        assert_eq!(served(&input(&matching(written)))["properties"]["x"]["pattern"], repaired);
        assert!(matches(written, text), "{written}");
    }
    family! { struct Link { #[schemars(contains(pattern = "a-b#"))] to: String } }
    assert_eq!(schema_of::<Link>()["properties"]["to"]["pattern"], "a-b#");
}

#[test]
fn other_dialects_are_refused() {
    for pattern in
        ["(?i)a", r"\Aa\z", "[[:alpha:]]", r"(a)\1", "(", "a)", "[a", "a++", "[z-a]", "\\"]
    {
        let error = why_no_schema(&matching(pattern));
        assert!(error.starts_with(&format!("the pattern `{pattern}` is unusable")), "{error}");
    }
}

#[test]
fn unicode_properties_need_the_validator() {
    if cfg!(feature = "validate") {
        assert!(matches(r"^\p{L}+$", "été") && !matches(r"^\p{L}+$", "1"));
        assert!(why_no_schema(&matching("a(?<!b)c")).contains("in linear time"));
    } else {
        assert!(why_no_schema(&matching(r"^\p{L}+$")).contains("feature `validate`"));
    }
}

#[test]
fn a_pattern_that_backtracks_elsewhere_does_not_here() {
    assert!(!matches("^(a+)+$", &format!("{}b", "a".repeat(10_000))));
}
