use std::ops::Deref;

use super::Content;

/// A value to send as JSON, made with `Json(value)`.
///
/// From a tool it is the structured result, and `T` gives the `outputSchema`.
#[derive(Clone, Debug, PartialEq)]
pub struct Json<T> {
    /// The value.
    pub value: T,
    pub(crate) content: Vec<Content>,
}

/// Makes a [`Json`](struct@Json).
#[expect(non_snake_case, reason = "it stands in for a tuple struct's constructor")]
pub fn Json<T>(value: T) -> Json<T> {
    Json { value, content: Vec::new() }
}

impl<T> Json<T> {
    /// Adds content that a tool sends after the value, such as a chart of it.
    #[must_use]
    pub fn with(mut self, content: impl Into<Content>) -> Self {
        self.content.push(content.into());
        self
    }
}

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
