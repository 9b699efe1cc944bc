//! The `tasks` program, as real processes on the real clock.

mod commands;
#[cfg(unix)]
mod processes;
mod support;
