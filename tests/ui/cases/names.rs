use mcp_caps::prelude::*;

struct Notes;

#[server]
impl Notes {
    #[tool]
    fn undescribed() {}

    ///
    #[prompt]
    fn blank() -> &'static str { "" }

    /// Save.
    #[tool]
    fn save() {}

    /// Save again.
    #[cfg(all())]
    #[tool(name = "save")]
    fn save_again() {}

    /// Greet.
    #[prompt]
    fn greet() -> &'static str { "" }

    /// Greet again.
    #[prompt(name = "greet")]
    fn greet_again() -> &'static str { "" }

    #[method("acme/reindex", experimental = "index")]
    fn reindex() {}

    #[method("acme/reindex", experimental = "index")]
    fn reindex_again() {}

    /// A space.
    #[tool(name = "save note")]
    fn spaced() {}

    /// Not ASCII.
    #[tool]
    fn größe() {}

    #[method("tools/list", experimental = "list")]
    fn standard() {}

    #[method("acme/search", extension = "search")]
    fn no_prefix() {}

    #[method("acme/quoted", experimental = "a\"b")]
    fn quoted() {}

    #[method("acme/undeclared")]
    fn undeclared() {}

    #[method(experimental = "nameless")]
    fn nameless() {}
}

fn main() {
    Notes::undescribed();
    println!("{}", Notes::CAPABILITIES_JSON);
    mcp_caps::run(Notes);
}

const _: () = assert!(Notes::CAPABILITIES.tools());
