use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::to_raw_value;

use super::{Outcome, Reply};
use crate::{Content, Contents, Error, Json, Message, Page, Resource, schema::TypeInfo};

#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`",
    label = "clients could not be sent this",
    note = "return text, a number, `bool`, `()`, `Content` or `Vec<Content>`, each also in a `Result`",
    note = "for a type of your own, return `Json<T>` and give it `#[derive(serde::Serialize, schemars::JsonSchema)]`",
    note = "a `Result`'s error is `mcp_caps::Error`, a `String` or any `std::error::Error` that is `Send + Sync`"
)]
pub trait ToolReturn {
    const OUTPUT: Option<TypeInfo> = None;

    fn into_outcome(self) -> Outcome;
}

macro_rules! return_traits {
    ($($name:ident: $message:literal, $note:literal;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = "clients could not be sent this", note = $note,
            note = "a `Result`'s error is `mcp_caps::Error`, a `String` or any `std::error::Error` that is `Send + Sync`")]
        pub trait $name {
            fn into_outcome(self) -> Outcome;
        }

        #[diagnostic::do_not_recommend]
        impl<T: $name, E: Into<Error>> $name for Result<T, E> {
            fn into_outcome(self) -> Outcome {
                self.map_err(Into::into)?.into_outcome()
            }
        }
    )*};
}

return_traits! {
    ResourceReturn: "a resource cannot return `{Self}`",
        "return text, bytes, `Contents`, `Vec<Contents>`, or `Json<T>` where `T` has `#[derive(serde::Serialize)]`; each also in an `Option` or a `Result`";
    PromptReturn: "a prompt cannot return `{Self}`",
        "return text, a `Message` or `Vec<Message>`, each also in a `Result`";
    CompleterReturn: "a completer cannot return `{Self}`",
        "return `Vec<String>`, or a `Result` of it";
    ListReturn: "a resource's `list` method cannot return `{Self}`",
        "return `Vec<Resource>` or a `Page`, each also in a `Result`";
    MethodReturn: "a `#[method]` cannot return `{Self}`",
        "return `()`, or `Json<T>` where `T` has `#[derive(serde::Serialize)]`; each also in a `Result`";
    BackgroundReturn: "a `#[background]` method cannot return `{Self}`",
        "return `()` or `Result<(), E>`";
}

/// Implements a return trait for each of some types, with one body.
macro_rules! returns {
    ($name:ident for $($ty:ty),+ => |$value:pat_param| $reply:expr) => {$(
        #[diagnostic::do_not_recommend]
        impl $name for $ty {
            fn into_outcome(self) -> Outcome {
                let $value = self;
                Ok($reply)
            }
        }
    )+};
}

returns!(ToolReturn for String, &str, Box<str>, Cow<'_, str> => |text| Reply::Content(vec![Content::text(text)]));
returns!(ToolReturn for bool, char, f32, f64, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize
    => |value| Reply::Content(vec![Content::text(value.to_string())]));
returns!(ToolReturn for () => |()| Reply::Content(Vec::new()));
returns!(ToolReturn for Content => |content| Reply::Content(vec![content]));
returns!(ToolReturn for Vec<Content> => |content| Reply::Content(content));

#[diagnostic::do_not_recommend]
impl<T: Serialize + JsonSchema> ToolReturn for Json<T> {
    const OUTPUT: Option<TypeInfo> = Some(TypeInfo::of::<T>());

    fn into_outcome(self) -> Outcome {
        Ok(Reply::Structured { json: to_raw_value(&self.value)?, content: self.content })
    }
}

#[diagnostic::do_not_recommend]
impl<T: ToolReturn, E: Into<Error>> ToolReturn for Result<T, E> {
    const OUTPUT: Option<TypeInfo> = T::OUTPUT;

    fn into_outcome(self) -> Outcome {
        self.map_err(Into::into)?.into_outcome()
    }
}

returns!(ResourceReturn for String, &str, Box<str>, Cow<'_, str> => |text| Reply::Contents(vec![Contents::text(text)]));
returns!(ResourceReturn for Vec<u8>, &[u8], Box<[u8]>, Cow<'_, [u8]> => |bytes| Reply::Contents(vec![Contents::bytes(bytes)]));
returns!(ResourceReturn for Contents => |contents| Reply::Contents(vec![contents]));
returns!(ResourceReturn for Vec<Contents> => |contents| Reply::Contents(contents));

#[diagnostic::do_not_recommend]
impl<const N: usize> ResourceReturn for &[u8; N] {
    fn into_outcome(self) -> Outcome {
        self.as_slice().into_outcome()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Serialize> ResourceReturn for Json<T> {
    fn into_outcome(self) -> Outcome {
        Ok(Reply::Json(to_raw_value(&self.value)?))
    }
}

#[diagnostic::do_not_recommend]
impl<T: ResourceReturn> ResourceReturn for Option<T> {
    fn into_outcome(self) -> Outcome {
        self.ok_or_else(Error::not_found)?.into_outcome()
    }
}

returns!(PromptReturn for String, &str, Box<str>, Cow<'_, str> => |text| Reply::Messages(vec![Message::user(Content::text(text))]));
returns!(PromptReturn for Message => |message| Reply::Messages(vec![message]));
returns!(PromptReturn for Vec<Message> => |messages| Reply::Messages(messages));

returns!(CompleterReturn for Vec<String> => |values| Reply::Values(values));
returns!(CompleterReturn for Vec<&str> => |values| Reply::Values(values.into_iter().map(Into::into).collect()));

returns!(ListReturn for Vec<Resource> => |resources| Reply::Listed(Page::whole(resources)));
returns!(ListReturn for Page => |page| Reply::Listed(page));

returns!(MethodReturn for () => |()| Reply::Nothing);

#[diagnostic::do_not_recommend]
impl<T: Serialize> MethodReturn for Json<T> {
    fn into_outcome(self) -> Outcome {
        ResourceReturn::into_outcome(self)
    }
}

returns!(BackgroundReturn for () => |()| Reply::Nothing);

#[cfg_attr(
    feature = "ask",
    diagnostic::on_unimplemented(
        message = "an asker cannot return `{Self}`",
        label = "a question can end the request, so this must be a `Result`",
        note = "return `Result<T, mcp_caps::Error>`, where `T` is the type of the `#[ask]` parameter"
    )
)]
#[cfg_attr(
    not(feature = "ask"),
    diagnostic::on_unimplemented(
        message = "an `#[asker]` needs the feature `ask` of mcp-caps",
        label = "this build cannot ask the client",
        note = "turn it on with `cargo add mcp-caps --features ask`"
    )
)]
pub trait AskerReturn {
    type Answer;

    fn into_outcome(self) -> Outcome;
}

#[cfg(feature = "ask")]
#[diagnostic::do_not_recommend]
impl<T: Send + 'static, E: Into<Error>> AskerReturn for Result<T, E> {
    type Answer = T;

    fn into_outcome(self) -> Outcome {
        Ok(Reply::Answer(Box::new(self.map_err(Into::into)?)))
    }
}
