//! `/api/executions` and `/api/purge`.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Body;
use crate::logs::LogLine;
use crate::operator::{Purge, Purged, Seen, StepPreview};
use crate::web::failure::{Answer, Failure};
use crate::web::service::{Id, Page, Paging, Search, Service};
use crate::web::visit::Visit;
use crate::{Launch, Restart, Skip, StepExecution};

#[derive(Serialize)]
pub(super) struct WithSteps {
    #[serde(flatten)]
    execution: Seen,
    steps: Vec<StepExecution>,
}

impl WithSteps {
    fn of(service: &Service, id: i64) -> Answer<Json<Self>> {
        let execution = service.execution(id)?;
        Ok(Json(Self { execution, steps: service.operator.steps_and_partitions(id)? }))
    }
}

/// Any JSON is taken, so that no refusal of a type repeats a secret.
#[derive(Default, Deserialize)]
struct Parameters(BTreeMap<String, Value>);

impl Parameters {
    fn into_text(self) -> impl Iterator<Item = (String, String)> {
        self.0.into_iter().filter_map(|(name, value)| match value {
            Value::Null => None,
            Value::String(text) => Some((name, text)),
            other => Some((name, other.to_string())),
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LaunchRequest {
    job: String,
    #[serde(default)]
    parameters: Parameters,
    #[serde(default)]
    mode: Mode,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Run,
    New,
    Start,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RestartRequest {
    parameters: Parameters,
    without_earlier_parameters: bool,
    redo: Vec<String>,
}

impl RestartRequest {
    fn of(self, id: i64) -> Restart {
        let restart = Restart::of(id).parameters(self.parameters.into_text());
        let restart = self.redo.into_iter().fold(restart, Restart::redo);
        if self.without_earlier_parameters { restart.without_earlier_parameters() } else { restart }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PurgeRequest {
    older_than_seconds: Option<u64>,
    keep: Option<u64>,
    job: Option<String>,
    dry_run: bool,
}

pub(super) async fn list(
    State(service): State<Service>,
    Query(search): Query<Search>,
) -> Answer<Json<Page<Seen>>> {
    service.call(move |it| it.search(&search)).await.map(Json)
}

pub(super) async fn one(
    State(service): State<Service>,
    Path(Id { id }): Path<Id>,
) -> Answer<Json<WithSteps>> {
    service.call(move |it| WithSteps::of(it, id)).await
}

pub(super) async fn skips(
    State(service): State<Service>,
    Path(Id { id }): Path<Id>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Page<Skip>>> {
    service.call(move |it| paging.of(|at, count| it.operator.skips(id, at, count))).await.map(Json)
}

pub(super) async fn logs(
    State(service): State<Service>,
    Path(Id { id }): Path<Id>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Page<LogLine>>> {
    service.call(move |it| paging.of(|at, count| it.operator.logs(id, at, count))).await.map(Json)
}

pub(super) async fn launch(
    State(service): State<Service>,
    Extension(visit): Extension<Visit>,
    Body(request): Body<LaunchRequest>,
) -> Answer {
    let launched = service.call(move |it| {
        let launch = Launch::named(request.job).parameters(request.parameters.into_text());
        let id = it.start(|operator| match request.mode {
            Mode::Run => operator.launch(launch),
            Mode::New => operator.launch(launch.afresh()),
            Mode::Start => operator.start(launch),
        })?;
        started(it, &visit, id)
    });
    launched.await
}

pub(super) async fn restart(
    State(service): State<Service>,
    Extension(visit): Extension<Visit>,
    Path(Id { id }): Path<Id>,
    Body(request): Body<RestartRequest>,
) -> Answer {
    service.call(move |it| started(it, &visit, it.start(|it| it.restart(request.of(id)))?)).await
}

fn started(service: &Service, visit: &Visit, id: i64) -> Answer {
    let location = [(LOCATION, visit.link(&format!("api/executions/{id}")))];
    Ok((StatusCode::ACCEPTED, location, WithSteps::of(service, id)?).into_response())
}

pub(super) async fn preview_restart(
    State(service): State<Service>,
    Path(Id { id }): Path<Id>,
    Body(request): Body<RestartRequest>,
) -> Answer<Json<Vec<StepPreview>>> {
    service.call(move |it| Ok(Json(it.operator.preview_restart(request.of(id))?))).await
}

pub(super) async fn stop(
    State(service): State<Service>,
    Path(Id { id }): Path<Id>,
) -> Answer<Json<WithSteps>> {
    service.call(move |it| it.operator.stop(id).map(|()| WithSteps::of(it, id))?).await
}

pub(super) async fn abandon(
    State(service): State<Service>,
    Path(Id { id }): Path<Id>,
) -> Answer<Json<WithSteps>> {
    service.call(move |it| it.operator.abandon(id).map(|()| WithSteps::of(it, id))?).await
}

pub(super) async fn purge(
    State(service): State<Service>,
    Body(request): Body<PurgeRequest>,
) -> Answer<Json<Purged>> {
    let PurgeRequest { older_than_seconds: age, keep, job, dry_run } = request;
    if age.or(keep).is_none() {
        return Err(Failure::bad_field("older_than_seconds", "give it, or `keep`, or both"));
    }
    let purge = Purge::older_than(Duration::from_secs(age.unwrap_or(0))).keep(keep.unwrap_or(0));
    let purge = job.into_iter().fold(purge, Purge::job).dry_run(dry_run);
    service.call(move |it| Ok(Json(it.operator.purge(purge)?))).await
}
