//! The derive macros.

pub(crate) mod artifact;
pub(crate) mod error_family;
pub(crate) mod exit_status;
