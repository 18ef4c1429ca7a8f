//! The attribute macros, documented here so that their examples are doctests.
