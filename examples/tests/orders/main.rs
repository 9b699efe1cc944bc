//! Tests of the real `orders` binary, and of the smaller ones beside it.
#![cfg(unix)]

mod cli;
mod crash;
mod database;
mod endless;
mod kill;
#[cfg(feature = "postgres")]
mod nightly;
#[cfg(feature = "web")]
mod scoring;
#[cfg(feature = "web")]
mod serve;
mod support;
mod workers;
