//! The headers that repeat parts of the body. Gateways act on them, so they must tell the truth.

use std::{borrow::Cow, collections::HashMap, fmt::Display};

use base64::{Engine, engine::general_purpose::STANDARD};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::value::RawValue;

use crate::{
    Error, Revision,
    catalog::Entry,
    dispatch::excerpt,
    wire::{Envelope, Method, Text, arguments_in},
};

pub(super) const HEADER_MISMATCH: i32 = -32020;
/// Beyond this, different integers are the same `f64`.
const SAFE_INTEGERS: f64 = (1_u64 << 53) as f64;

static VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
static METHOD: HeaderName = HeaderName::from_static("mcp-method");
static NAME: HeaderName = HeaderName::from_static("mcp-name");

/// The revision that the headers name, which must be the body's if `request` names one.
pub(super) fn revision(
    headers: &HeaderMap,
    request: Option<&Envelope<'_>>,
) -> Result<Revision, Error> {
    const SHOWN: &str = "MCP-Protocol-Version";
    let header = single(headers.get_all(&VERSION), &SHOWN)?;
    match request.map(|it| (it.method, it.params.meta.revision.as_deref())) {
        // A handshake settles on a revision, whichever the client would have liked.
        Some((Method::Initialize, None)) => return Ok(Revision::LATEST_WITH_HANDSHAKE),
        Some((_, Some(named))) => agree(&SHOWN, header, named)?,
        _ => {}
    }
    // The header is newer than 2025-03-26.
    header.map_or(Ok(Revision::V2025_03_26), |text| {
        text.parse().map_err(|_| Error::unsupported_revision(text))
    })
}

/// Checks `Mcp-Method` and `Mcp-Name`.
pub(super) fn check_routing(headers: &HeaderMap, request: &Envelope<'_>) -> Result<(), Error> {
    let method = single(headers.get_all(&METHOD), &"Mcp-Method")?;
    agree(&"Mcp-Method", method, &request.method_name)?;
    // These are gone from the revisions that have the header, and the client should be told that.
    let is_removed = matches!(request.method, Method::Subscribe | Method::Unsubscribe);
    match request.target().filter(|_| !is_removed) {
        Some(target) => {
            agree(&"Mcp-Name", decoded(headers.get_all(&NAME), &"Mcp-Name")?.as_deref(), &target)
        }
        None => Ok(()),
    }
}

/// Checks each `Mcp-Param-*` that `tool` declares.
pub(super) fn check_arguments(
    headers: &HeaderMap,
    tool: &Entry,
    call: &Envelope<'_>,
) -> Result<(), Error> {
    let arguments = tool.input.headers().first().and_then(|_| arguments_in(call.message));
    tool.input.headers().iter().try_for_each(|param| {
        let name = format!("Mcp-Param-{}", param.header);
        let header = decoded(headers.get_all(&name), &name)?;
        let value = arguments.and_then(|json| primitive_at(json, &param.path));
        match (header.as_deref(), value) {
            (None, None) => Ok(()),
            (Some(_), None) => Err(mismatch(&name, "is sent, but the body has no such argument")),
            (Some(header), Some(Primitive::Other(json))) if is_same_number(header, &json) => Ok(()),
            (header, Some(Primitive::Text(text) | Primitive::Other(text))) => {
                agree(&name, header, &text)
            }
        }
    })
}

enum Primitive {
    Text(String),
    /// The JSON of a number or a boolean.
    Other(String),
}

fn primitive_at(json: &RawValue, path: &[String]) -> Option<Primitive> {
    let text = Text::of(Some(json));
    let Some((key, rest)) = path.split_first() else {
        return match text {
            Some(text) => Some(Primitive::Text((*text).to_owned())),
            None if json.get().starts_with(['n', '{', '[']) => None,
            None => Some(Primitive::Other(json.get().into())),
        };
    };
    // An object that is sent as a string reaches the handler too.
    let object = text.as_deref().unwrap_or(json.get());
    let members: HashMap<String, &RawValue> = serde_json::from_str(object).ok()?;
    primitive_at(members.get(key)?, rest)
}

fn is_same_number(header: &str, json: &str) -> bool {
    let number =
        |text| serde_json::from_str::<f64>(text).ok().filter(|it| it.abs() < SAFE_INTEGERS);
    number(header).is_some_and(|header| number(json) == Some(header))
}

fn agree(name: &dyn Display, header: Option<&str>, body: &str) -> Result<(), Error> {
    let shown = excerpt(body);
    match header {
        Some(header) if header == body => Ok(()),
        Some(header) => {
            Err(mismatch(name, format!("is {:?}, but the body has {shown:?}", excerpt(header))))
        }
        None => Err(mismatch(name, format!("is missing: the body has {shown:?}"))),
    }
}

fn single<'a>(
    values: impl IntoIterator<Item = &'a HeaderValue>,
    name: &dyn Display,
) -> Result<Option<&'a str>, Error> {
    let mut values = values.into_iter();
    let Some(first) = values.next() else { return Ok(None) };
    if values.any(|other| other != first) {
        return Err(mismatch(name, "is sent twice, with different values"));
    }
    match first.to_str() {
        Ok(text) => Ok(Some(text.trim_ascii())),
        Err(_) => Err(mismatch(name, "is not ASCII: send such a value as `=?base64?..?=`")),
    }
}

fn decoded<'a>(
    values: impl IntoIterator<Item = &'a HeaderValue>,
    name: &dyn Display,
) -> Result<Option<Cow<'a, str>>, Error> {
    let text = single(values, name)?;
    let Some(base64) = text.and_then(|it| it.strip_prefix("=?base64?")?.strip_suffix("?=")) else {
        return Ok(text.map(Cow::Borrowed));
    };
    match STANDARD.decode(base64).ok().and_then(|bytes| String::from_utf8(bytes).ok()) {
        Some(text) => Ok(Some(text.into())),
        None => Err(mismatch(name, "is not padded Base64 of UTF-8 text")),
    }
}

fn mismatch(name: &dyn Display, fault: impl Display) -> Error {
    Error::protocol(HEADER_MISMATCH, format!("Header mismatch: `{name}` {fault}"))
}
