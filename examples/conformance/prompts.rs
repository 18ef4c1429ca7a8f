use mcp_caps::prelude::*;

use crate::{Conformance, PIXEL};

#[handlers(prompts)]
impl Conformance {
    /// A prompt without arguments.
    #[prompt]
    fn test_simple_prompt() -> &'static str {
        "This is a simple prompt for testing."
    }

    /// A prompt with arguments.
    #[prompt]
    fn test_prompt_with_arguments(
        /// First test argument
        #[complete(["paris", "park", "party", "test"])]
        arg1: &str,
        /// Second test argument
        arg2: &str,
    ) -> String {
        format!("Prompt with arguments: arg1='{arg1}', arg2='{arg2}'")
    }

    /// A prompt that embeds a resource.
    #[prompt]
    fn test_prompt_with_embedded_resource(
        /// URI of the resource to embed
        #[arg(rename = "resourceUri")]
        uri: &str,
    ) -> Vec<Message> {
        let text = Contents::text("Embedded resource content for testing.").mime_type("text/plain");
        vec![
            Message::user(Content::embedded(uri, text)),
            Message::user("Please process the embedded resource above."),
        ]
    }

    /// A prompt with an image.
    #[prompt]
    fn test_prompt_with_image() -> Vec<Message> {
        vec![
            Message::user(Content::image(PIXEL, "image/png")),
            Message::user("Please analyze the image above."),
        ]
    }
}
