use mcp_caps::prelude::*;

struct Overclaims;

#[server(declares(tools(list_changed), resources(subscribe), logging, experimental("reindex")))]
impl Overclaims {
    /// Add.
    #[tool]
    fn add() {}
}

struct Underclaims;

#[server(declares(tools))]
impl Underclaims {
    /// Add.
    #[tool]
    fn add(log: Log) {
        log.info("added");
    }

    #[method("acme/reindex", extension = "com.acme/index")]
    fn reindex() {}
}

struct Misspelt;

#[server(declares(tool, resources(subscribes)))]
impl Misspelt {
    /// Add.
    #[tool]
    fn add() {}
}

struct Empty;

#[server]
impl Empty {}

struct SwitchedOff;

#[server]
impl SwitchedOff {
    /// Add.
    #[cfg(any())]
    #[tool]
    fn add() {}
}

struct NoResources;

#[server]
impl NoResources {
    #[background]
    async fn watch(updates: ResourceUpdates) {
        updates.notify("notes://count");
    }
}

struct NeverShown;

#[server]
impl NeverShown {
    /// Only this hidden tool could show it.
    #[tool(hidden)]
    fn unlock(tools: ToolList) {
        tools.show("unlock").unwrap();
    }

    /// Nothing takes `PromptList`.
    #[prompt(hidden)]
    fn secret() -> String {
        String::new()
    }
}

fn main() {
    mcp_caps::run(Overclaims);
    mcp_caps::run(Misspelt);
    mcp_caps::run(Empty);
    println!("{}", Underclaims::CAPABILITIES_JSON);
}
