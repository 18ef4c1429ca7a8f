//! The rules for names and URI templates, shared by the macros and the runtime.
