//! The job repository, and what a step's transaction promises, on every database.

#![cfg_attr(
    not(any(feature = "postgres", feature = "mysql")),
    allow(dead_code, reason = "some tests are only for servers")
)]

mod chunks;
mod contract;
mod growth;
mod owners;
mod schema;
mod shared_commits;
mod support;
mod transactions;
mod two_databases;
mod urls;
