//! Generated code must not depend on what is in scope, nor trip the user's lints.

use serde_json::json;

use crate::{call, connect, support::names};

#[no_implicit_prelude]
#[allow(dead_code, non_camel_case_types, non_upper_case_globals, unused_macros)]
mod shadowed {
    struct Option;
    struct Some;
    struct None;
    struct Result;
    struct Ok;
    struct Err;
    struct Box;
    struct Vec;
    struct Row;
    struct str;
    struct u32;
    struct f64;
    trait Send {}
    trait Default {}
    mod core {}
    mod std {}
    mod mcp_caps {}
    const call: () = ();
    const LIMIT: u8 = 9;
    macro_rules! concat {
        () => {};
    }
    macro_rules! env {
        () => {};
    }

    pub struct Shadowed<T>(pub T);

    #[::mcp_caps::server(icons = ["https://example.com/a.png"])]
    impl<T> Shadowed<T> {
        #[doc = ::core::stringify!(Echo.)]
        #[::mcp_caps::tool(read_only, title = "Echo", meta = { "a": [1, null] })]
        async fn echo(&self, #[arg(default, max = LIMIT)] n: u8) -> u8 {
            n
        }
    }
}

#[forbid(unsafe_code, non_snake_case, non_upper_case_globals, non_camel_case_types, unused)]
#[deny(warnings, missing_docs, rust_2018_idioms, unused_qualifications, unused_results)]
#[deny(trivial_casts, trivial_numeric_casts, single_use_lifetimes, clippy::pedantic)]
mod strict {
    use mcp_caps::{ToolList, handlers, server};

    const MOST: f64 = 2.5;

    pub struct Strict {
        pub inner: super::shadowed::Shadowed<()>,
    }

    #[server(include(more), mount(inner: super::shadowed::Shadowed<()>))]
    impl Strict {
        /// Double.
        #[tool]
        fn double(#[arg(max = MOST, default = 1.5)] n: f64) -> f64 {
            n * 2.0
        }

        /// Old.
        #[deprecated = "use `double`"]
        #[tool]
        fn twice(n: f64) -> f64 {
            n * 2.0
        }
    }

    #[handlers(more)]
    impl Strict {
        #[cfg(test)]
        #[background]
        async fn forever(tools: ToolList) -> ! {
            drop(tools);
            std::future::pending().await
        }
    }
}

#[tokio::test]
async fn a_shadowed_prelude_and_denied_lints_change_nothing() {
    let mut client = connect(strict::Strict { inner: shadowed::Shadowed(()) }).await;
    assert_eq!(call(&mut client, "echo", json!({})).await, "0");
    assert_eq!(call(&mut client, "double", json!({})).await, "3");
    assert_eq!(call(&mut client, "twice", json!({"n": 2})).await, "4");
}

struct Generated;

macro_rules! fragments {
    ($(#[$doc:meta] $vis:vis $name:ident($arg:pat, $ty:ty, $rule:meta) as $text:literal $body:block)* ; $($item:item)*) => {
        #[mcp_caps::server]
        impl Generated {
            $(
                #[$doc]
                #[tool(name = $text)]
                $vis fn $name(&self, #[arg($rule)] $arg: $ty) -> $ty $body
            )*
            $($item)*
        }
    };
}

fragments! {
    /// Increment.
    pub increment(n, u8, default = 1) as "plus_one" { n + 1 }
    /// Borrow.
    negate(flag, bool, rename = "value") as "not" { !flag }
    ;
    const ANSWER: u8 = { let half = 21; half * 2 };
    /// A whole item.
    #[tool]
    fn answer() -> u8 { Self::ANSWER }
}

#[tokio::test]
async fn handlers_can_come_from_macro_rules() {
    let mut client = connect(Generated).await;
    assert_eq!(names(&client.tools().await.unwrap()), ["plus_one", "not", "answer"]);
    assert_eq!(call(&mut client, "plus_one", json!({"n": 4})).await, "5");
    assert_eq!(call(&mut client, "not", json!({"value": true})).await, "false");
    assert_eq!(call(&mut client, "answer", json!({})).await, "42");
}
