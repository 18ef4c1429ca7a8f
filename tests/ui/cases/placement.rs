use mcp_caps::prelude::*;

struct Forgotten;

impl Forgotten {
    /// The block has no `#[server]`.
    #[tool]
    fn add(
        &self,
        /// A number.
        #[arg(min = 1)]
        a: u8,
    ) -> u8 {
        a
    }
}

/// A free function.
#[prompt]
fn greet() -> String {
    String::new()
}

#[server]
struct NotAnImpl;

trait Store {
    fn get(&self);
}

struct OnTrait;

#[server]
impl Store for OnTrait {
    /// Get.
    #[tool]
    fn get(&self) {}
}

struct Notes;

#[server]
impl Notes {
    /// Two roles.
    #[tool]
    #[prompt]
    fn both() -> String {
        String::new()
    }

    fn no_role(#[arg(min = 1)] _a: u8) {}

    /// The attribute belongs on the parameter.
    #[tool]
    #[arg(min = 1)]
    fn above(_a: u8) {}

    /// Tools have no completion.
    #[tool]
    fn on_tool(#[complete(["a"])] _a: String) {}

    /// No choices.
    #[prompt]
    fn no_choices(#[complete([])] a: String) -> String {
        a
    }
}

fn main() {
    Forgotten.add(1);
    greet();
    Notes::no_role(1);
    mcp_caps::run(OnTrait);
    mcp_caps::run(Notes);
}
