//! Tests of the real `orders` binary.
#![cfg(unix)]

mod cli;
mod crash;
mod database;
mod kill;
#[cfg(feature = "web")]
mod serve;
mod support;
mod workers;
