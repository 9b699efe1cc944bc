//! What an operator does: the commands, logs, history and purge.
#![cfg(unix)]

mod commands;
mod defaults;
mod history;
mod logs;
mod paths;
mod purge;
mod secrets;
mod support;
