//! What `job!` and the artifact macros mean at run time.

mod errors;
mod hooks;
mod parameters;
mod properties;
mod support;
mod templates;
