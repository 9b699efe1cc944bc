//! The HTTP API, its guards, the metrics and the dashboard, over real sockets.
#![cfg(feature = "web")]

mod api;
#[cfg(unix)]
mod browser;
#[cfg(unix)]
mod chromium;
mod guards;
mod jobs;
mod metrics;
mod openapi;
mod pages;
mod site;
