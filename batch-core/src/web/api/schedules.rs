//! `/api/schedules`, `/api/fires` and `/api/tick`.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use jiff::Timestamp;

use super::Body;
use crate::schedule::{Fire, Schedule, ScheduleStatus, Tick};
use crate::web::failure::Answer;
use crate::web::service::{Page, Paging, Service};

type One = Answer<Json<ScheduleStatus>>;

pub(super) async fn list(
    State(service): State<Service>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Page<ScheduleStatus>>> {
    service.call(move |it| paging.of_all(it.scheduler.list(Timestamp::now())?)).await.map(Json)
}

pub(super) async fn add(
    State(service): State<Service>,
    Body(schedule): Body<Schedule>,
) -> Answer<(StatusCode, Json<ScheduleStatus>)> {
    let added = service.call(move |it| Ok(it.scheduler.add(schedule, Timestamp::now())?)).await?;
    Ok((StatusCode::CREATED, Json(added)))
}

pub(super) async fn one(State(service): State<Service>, Path(name): Path<String>) -> One {
    service.call(move |it| Ok(Json(it.scheduler.status(&name, Timestamp::now())?))).await
}

pub(super) async fn pause(State(service): State<Service>, Path(name): Path<String>) -> One {
    service.call(move |it| Ok(Json(it.scheduler.pause(&name, Timestamp::now())?))).await
}

pub(super) async fn resume(State(service): State<Service>, Path(name): Path<String>) -> One {
    service.call(move |it| Ok(Json(it.scheduler.resume(&name, Timestamp::now())?))).await
}

pub(super) async fn remove(
    State(service): State<Service>,
    Path(name): Path<String>,
) -> Answer<StatusCode> {
    service.call(move |it| Ok(it.scheduler.remove(&name)?)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The fires of the schedule that the path names, or of all.
pub(super) async fn fires(
    State(service): State<Service>,
    name: Option<Path<String>>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Page<Fire>>> {
    let page = service.call(move |it| {
        let name = name.as_ref().map(|name| name.as_str());
        paging.of(|start, count| it.scheduler.fires(name, start, count))
    });
    page.await.map(Json)
}

/// The time is the server's: a caller who could give a later one would silence the schedules.
pub(super) async fn tick(State(service): State<Service>) -> Answer<Json<Tick>> {
    service.call(|it| Ok(Json(it.scheduler.tick(Timestamp::now())?))).await
}
