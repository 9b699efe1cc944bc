//! Tests of the real `orders` binary.
#![cfg(unix)]

mod cli;
mod kill;
mod support;
