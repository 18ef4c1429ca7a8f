use mcp_caps::prelude::*;

struct Forgetful;

#[server]
impl Forgetful {
    /// Read.
    #[tool]
    fn read() {}
}

#[handlers(writes)]
impl Forgetful {
    /// Write.
    #[tool]
    fn write(_key: String, _value: String) {}
}

struct Hopeful;

#[server(include(reads))]
impl Hopeful {}

struct Across;

#[server(include(more))]
impl Across {
    #[asker]
    async fn confirm(_ask: Ask) -> Result<bool, mcp_caps::Error> { Ok(true) }
}

#[handlers(more)]
impl Across {
    /// No block has this completer.
    #[prompt]
    fn summarize(#[complete(titles)] title: String) -> String { title }

    /// Nor this view.
    #[tool(ui = summarize)]
    fn chart() {}

    /// The asker, in another block, gives a `bool`.
    #[tool]
    fn rename(#[ask(confirm)] _name: String) {}
}

struct Malformed;

#[server(include(admin::tools), mount(git))]
impl Malformed {}

#[handlers(tools)]
impl Malformed {
    /// Reset.
    #[tool]
    fn reset() {}
}

#[handlers]
impl Malformed {}

struct Mounts {
    plain: String,
}

#[server(mount(plain: String))]
impl Mounts {}

fn main() {
    mcp_caps::run(Forgetful);
    mcp_caps::run(Hopeful);
    mcp_caps::run(Across);
    mcp_caps::run(Malformed);
    mcp_caps::run(Mounts { plain: String::new() });
}
