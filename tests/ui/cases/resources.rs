use mcp_caps::prelude::*;

struct Notes;

#[server]
impl Notes {
    #[resource("notes://count")]
    fn count() -> &'static str { "" }

    #[resource("notes://count")]
    fn count_again() -> &'static str { "" }

    #[resource("notes://note/{id}")]
    fn by_id(id: String) -> String { id }

    #[resource("notes://note/{title}")]
    fn by_title(title: String) -> String { title }

    #[resource("count")]
    fn no_scheme() -> &'static str { "" }

    #[resource("notes://open/{id")]
    fn unclosed(id: String) -> String { id }

    #[resource]
    fn no_uri() -> &'static str { "" }

    #[resource("notes://tag/{tag}")]
    fn misspelt(tga: String) -> String { tga }

    #[resource("notes://all")]
    fn no_variable(limit: String) -> String { limit }

    #[resource("notes://flat/{a}")]
    fn flattened(#[arg(flatten)] _all: std::collections::BTreeMap<String, String>) -> &'static str { "" }

    #[resource("notes://a/{id}", list = missing)]
    fn unknown_list(id: String) -> String { id }

    #[resource("notes://b/{id}", list = count)]
    fn handler_as_list(id: String) -> String { id }

    #[resource("notes://c", list = pages)]
    fn fixed_with_list() -> &'static str { "" }

    fn pages(_cursor: String, _size: u8) -> Vec<Resource> { Vec::new() }
}

fn main() {
    mcp_caps::run(Notes);
}
