//! What generated code uses. None of it is public API.
