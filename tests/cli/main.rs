//! The binary, run as users run it. One test program, because each more would be linked separately.

mod bad_input;
mod configuration;
mod determinism;
mod fixtures;
mod interface;
mod repository;
mod schema;
