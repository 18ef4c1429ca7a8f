//! What the attribute macros accept, and what they make of it.

mod notes;
