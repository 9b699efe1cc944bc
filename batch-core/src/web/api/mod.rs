//! The JSON API. `openapi.json` describes it, and the tests hold every answer to that.

mod executions;
mod jobs;
mod schedules;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::failure::{Answer, Failure};
use super::service::Service;
use crate::operator::ExecutionFilter;

pub(super) fn routes() -> Router<Service> {
    let document = ([(CONTENT_TYPE, "application/json")], include_str!("openapi.json"));
    Router::new()
        .route("/health", get(health))
        .route("/api/openapi.json", get(document))
        .route("/api/jobs", get(jobs::list))
        .route("/api/jobs/{job}", get(jobs::one))
        .route("/api/jobs/{job}/instances", get(jobs::instances))
        .route("/api/executions", get(executions::list).post(executions::launch))
        .route("/api/executions/{id}", get(executions::one))
        .route("/api/executions/{id}/skips", get(executions::skips))
        .route("/api/executions/{id}/logs", get(executions::logs))
        .route("/api/executions/{id}/stop", post(executions::stop))
        .route("/api/executions/{id}/restart", post(executions::restart))
        .route("/api/executions/{id}/preview-restart", post(executions::preview_restart))
        .route("/api/executions/{id}/abandon", post(executions::abandon))
        .route("/api/purge", post(executions::purge))
        .route("/api/schedules", get(schedules::list).post(schedules::add))
        .route("/api/schedules/{name}", get(schedules::one).delete(schedules::remove))
        .route("/api/schedules/{name}/fires", get(schedules::fires))
        .route("/api/schedules/{name}/pause", post(schedules::pause))
        .route("/api/schedules/{name}/resume", post(schedules::resume))
        .route("/api/fires", get(schedules::fires))
        .route("/api/tick", post(schedules::tick))
}

async fn health(State(service): State<Service>) -> Answer<Json<Value>> {
    let read = service.call(|it| it.executions(ExecutionFilter::default().limit(1))).await;
    read.map_err(|failure| Failure { status: StatusCode::SERVICE_UNAVAILABLE, ..failure })?;
    Ok(Json(json!({ "status": "ok" })))
}

/// A JSON body, whatever its content type says. None at all stands for `{}`.
struct Body<T>(T);

impl<T: DeserializeOwned> FromRequest<Service> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, service: &Service) -> Answer<Self> {
        let bytes = Bytes::from_request(request, service).await;
        let bytes = bytes.map_err(|bad| Failure::new(bad.status(), bad.body_text()))?;
        match Json::from_bytes(if bytes.is_empty() { b"{}" } else { &bytes }) {
            Ok(Json(value)) => Ok(Self(value)),
            Err(bad) => Err(Failure::new(StatusCode::BAD_REQUEST, bad.body_text())),
        }
    }
}
