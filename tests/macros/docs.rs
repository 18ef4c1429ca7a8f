use mcp_caps::prelude::*;

use crate::{connect, tool};

const ABOUT: &str = "From a constant.";

struct Documented;

/// Before the attribute.
#[server]
/// After it.
impl Documented {
    /// First.
    #[inline]
    #[tool]
    ///
    ///   * indented
    #[doc(alias = "other")]
    fn split(
        /// One line,
        /// and another.
        _text: String,
    ) {
    }

    /// Before.
    #[doc = include_str!("included.md")]
    #[tool]
    fn included() {}

    /** A block. */
    #[tool]
    fn block() {}

    /// For the code's readers.
    #[tool(description = concat!("For ", "models."))]
    fn joined() {}

    #[tool(description = ABOUT)]
    fn constant() {}
}

#[tokio::test]
async fn every_form_of_doc_gives_the_whole_text() {
    let mut client = connect(Documented).await;
    assert_eq!(client.introduction()["instructions"], "Before the attribute.\nAfter it.");
    for (name, description) in [
        ("split", "First.\n\n  * indented"),
        ("included", "Before.\nFrom a file."),
        ("block", "A block."),
        ("joined", "For models."),
        ("constant", "From a constant."),
    ] {
        assert_eq!(tool(&mut client, name).await["description"], description);
    }
    let text = &tool(&mut client, "split").await["inputSchema"]["properties"]["_text"];
    assert_eq!(text["description"], "One line,\nand another.");
}
