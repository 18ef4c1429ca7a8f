//! Finding the resource that a URI names.
