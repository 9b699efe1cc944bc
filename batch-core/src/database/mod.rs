//! Connections and transactions, on whichever database a URL names.

mod connection;
mod dialect;
mod failure;
mod label;
mod patient;
mod pool;
mod session;
mod sql;
mod url;

pub use connection::{Connection, MultiBackend};
pub use dialect::Dialect;
pub(crate) use failure::aborts_transaction;
pub use failure::{ConnectionLost, Deadlock};
pub(crate) use label::Label;
pub(crate) use patient::patiently;
pub use pool::{Database, PooledConnection};
pub(crate) use session::{Session, Undone};
pub(crate) use sql::{Sql, Value, sql};
pub(crate) use url::{Location, MASK, mask_passwords, passwords};
