//! Connections and transactions, on whichever database a URL names.

mod checkpointer;
mod connection;
mod dialect;
mod failure;
mod label;
mod passwords;
mod patient;
mod pool;
mod queue;
mod session;
mod sql;
mod tls;
mod url;

pub use connection::Connection;
pub(crate) use connection::{MultiBackend, on_backend};
pub use dialect::Dialect;
pub(crate) use failure::aborts_transaction;
pub use failure::{ConnectionLost, Deadlock};
pub(crate) use label::Label;
pub(crate) use passwords::{MASK, mask_passwords, passwords};
pub(crate) use patient::patiently;
pub use pool::{Database, PooledConnection};
pub(crate) use session::{Session, Undone};
pub(crate) use sql::{Sql, Value, sql};
#[cfg(any(feature = "mongodb", feature = "web"))]
pub(crate) use tls::is_loopback;
pub(crate) use url::Location;
