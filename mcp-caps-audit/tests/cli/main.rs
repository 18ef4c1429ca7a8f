//! Runs the command against small servers: wrong ones for every finding, honest ones for every pass.

mod command;
mod config;
mod drift;
mod harmless;
mod http;
mod mock;
mod passes;
mod report;
mod skips;
mod unverified;
