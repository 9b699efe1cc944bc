//! Support for your own tests.

mod contract;

pub use contract::Contract;
