use mcp_caps::prelude::*;

type Logger = Log;

mod log {
    pub fn info() {}
}

struct Notes {
    log: u8,
}

#[server]
impl Notes {
    /// Wildcard.
    #[tool]
    fn wildcard(_: Log) {}

    /// Underscore, and an alias.
    #[tool]
    fn underscore(_log: Logger) {}

    /// A field and a module share its name.
    #[tool]
    #[allow(unused_variables)]
    fn never_named(&self, log: Log, tools: ToolList) -> u8 {
        log::info();
        self.log
    }

    #[background]
    async fn watch(progress: Progress, _interval: u32) {
        progress.report(1, 2);
    }

    /// Asks in mid-body.
    #[tool]
    async fn delete(_ask: Ask) {}

    /// May also be called without a task.
    #[tool(task)]
    async fn export(_ask: Ask) {}

    /// Not a completer.
    #[tool]
    fn search(_chosen: Chosen) {}

    /// Not an argument.
    #[tool]
    fn wait(#[arg(rename = "stop")] _cancel: Cancel) {}

    #[resource("notes://by/{caller}")]
    fn by(caller: Caller) -> String {
        format!("{caller:?}")
    }
}

fn main() {
    mcp_caps::run(Notes { log: 0 });
}
