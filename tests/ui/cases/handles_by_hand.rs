use mcp_caps::prelude::*;

fn main() {
    let _ = Log {};
    let _: ResourceUpdates = Default::default();
    let _ = ToolList::new();
}
