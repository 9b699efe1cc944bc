//! Tests of the real `orders` binary.
#![cfg(unix)]

mod cli;
mod database;
mod kill;
mod support;
