//! Schemas: what is advertised, and holding arguments and results to it.
