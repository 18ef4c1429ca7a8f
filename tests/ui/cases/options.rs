use mcp_caps::prelude::*;

struct Notes;

#[server(nmae = "notes", extra_args = "allow")]
impl Notes {
    /// Contradictory.
    #[tool(read_only, destructive)]
    fn a() {}

    /// Misspelt, with a second mistake.
    #[tool(readonly, title = "B", title = "B")]
    fn b() {}

    /// Another attribute's option.
    #[prompt(read_only)]
    fn c() -> &'static str { "" }

    #[tool(descripton = "Misspelt, so no description seems to be given.")]
    fn d() {}

    /// Wrong forms.
    #[tool(name = e, idempotent = "yes", task = "always", icons = "https://example.com/e.png")]
    fn e() {}

    /// Scopes.
    #[tool(scopes("notes:read notes:write"), meta = { "com..example/owner": 1 })]
    fn f() {}

    /// No scopes.
    #[tool(scopes())]
    fn g() {}

    #[resource("notes://h", ttl = "soon", scopes("notes:read"), public)]
    fn h() -> &'static str { "" }

    /// This build lacks `validate`.
    #[tool(schema = r#"{"type":"object"}"#)]
    fn i() {}

    /// Rules beside a schema.
    #[tool(schema = r#"{"type":"object"}"#)]
    fn j(#[arg(min = 1)] _n: u8) {}
}

fn main() {
    mcp_caps::run(Notes);
}
