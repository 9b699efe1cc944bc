//! What an operator does: the commands, logs, history and purge.
#![cfg(unix)]

mod commands;
mod history;
mod logs;
mod purge;
mod secrets;
mod support;
