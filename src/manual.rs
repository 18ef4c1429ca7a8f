//! Makes the examples in the README and the manual doctests. `from-rmcp.md` is with rmcp's tests.

macro_rules! pages {
    ($($(#[$needs:meta])* $name:ident: $path:literal,)*) => {$(
        $(#[$needs])*
        #[doc = include_str!(concat!("../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme: "README.md",
    arguments: "docs/arguments.md",
    #[cfg(feature = "ask")]
    asking: "docs/asking.md",
    attributes: "docs/attributes.md",
    #[cfg(feature = "auth")]
    authorization: "docs/authorization.md",
    capabilities: "docs/capabilities.md",
    compile_errors: "docs/compile-errors.md",
    composition: "docs/composition.md",
    extensions: "docs/extensions.md",
    #[cfg(feature = "http")]
    http: "docs/http.md",
    #[cfg(feature = "tracing")]
    observing: "docs/observing.md",
    #[cfg(feature = "redis")]
    replicas: "docs/replicas.md",
    running: "docs/running.md",
    #[cfg(feature = "ask")]
    tasks: "docs/tasks.md",
    testing: "docs/testing.md",
}
