//! The dashboard. `html!` escapes whatever it is given, and only our own style sheet and the
//! job's graph, which escapes its names, go in as markup.
//!
//! Every page works without its script, which only refreshes it and asks before an abandon.

mod chart;
mod execution;
mod form;
mod frame;
mod history;
mod job;
mod overview;
mod parts;
mod records;
mod restart;
mod schedules;
mod timeline;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};

pub(super) use self::frame::refusal;
use super::service::Service;

pub(super) fn routes() -> Router<Service> {
    let script = ([(CONTENT_TYPE, "text/javascript")], include_str!("dashboard.js"));
    Router::new()
        .route("/", get(overview::show))
        .route("/dashboard.js", get(script))
        .route("/sign-in", get(frame::sign_in))
        .route("/jobs/{job}", get(job::show).post(job::launch))
        .route("/executions", get(history::show))
        .route("/executions/{id}", get(execution::show).post(restart::submit))
        .route("/executions/{id}/stop", post(execution::stop))
        .route("/executions/{id}/abandon", post(execution::abandon))
        .route("/schedules", get(schedules::show))
        .route("/schedules/{name}/pause", post(schedules::pause))
        .route("/schedules/{name}/resume", post(schedules::resume))
}
