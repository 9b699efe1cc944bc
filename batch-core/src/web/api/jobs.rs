//! `/api/jobs`.

use axum::Json;
use axum::extract::{Path, Query, State};
use serde_json::Value;

use crate::JobInstance;
use crate::web::failure::Answer;
use crate::web::service::{Page, Paging, Service};

pub(super) async fn list(
    State(service): State<Service>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Page<Value>>> {
    paging.of_all(service.operator.jobs().iter().map(|job| job.to_json())).map(Json)
}

pub(super) async fn one(
    State(service): State<Service>,
    Path(job): Path<String>,
) -> Answer<Json<Value>> {
    let job = service.operator.job(&job)?;
    let mut described = job.to_json();
    described["mermaid"] = (job.graph)().mermaid().into();
    Ok(Json(described))
}

pub(super) async fn instances(
    State(service): State<Service>,
    Path(job): Path<String>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Page<JobInstance>>> {
    let page = service.call(move |Service { operator, .. }| {
        paging.of(|start, count| operator.instances(&operator.job_name(&job)?, start, count))
    });
    page.await.map(Json)
}
