//! A web service that launches a job, which asks a slow HTTP service about each customer.
//!
//! `scoring ADDRESS URL` listens on `ADDRESS`, and asks `URL/ID` for each score.
//! `POST /scorings/DAY` scores `customers-DAY.csv`, and `GET /executions/ID` says how that goes.

use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use batch_core::prelude::*;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Customer {
    id: u32,
}

#[derive(Serialize)]
struct Scored {
    id: u32,
    score: u32,
}

/// The slow service.
struct Bureau {
    agent: ureq::Agent,
    url: String,
}

/// It borrows its item, so that a retry can use that again.
#[item_processor]
fn score(customer: &Customer, #[resource] bureau: &Bureau) -> Result<Scored> {
    let mut answer = bureau.agent.get(format!("{}/{}", bureau.url, customer.id)).call()?;
    Ok(Scored { id: customer.id, score: answer.body_mut().read_to_string()?.parse()? })
}

#[derive(ErrorFamily)]
#[family(ureq::Error::StatusCode(429 | 502..=504), ureq::Error::Timeout(_), ureq::Error::Io(_))]
struct Passing;

job! {
    /// Scores one day's customers.
    job Scoring(day: Date) {
        step score {
            reader: CsvReader<Customer> { path: format!("customers-{day}.csv") },
            processor: Score,
            writer: CsvWriter<Scored> { path: format!("scores-{day}.csv") },
            retry: { on: [Passing] },
            concurrency: 8,
        }
    }
}

type Answer<T> = Result<Json<T>, (StatusCode, String)>;

/// Answers at once. The same request again resumes a job that failed, and is otherwise refused.
async fn launch(State(operator): State<AsyncOperator>, Path(day): Path<Date>) -> Answer<i64> {
    Ok(Json(operator.launch(Scoring { day }).await.map_err(refusal)?.id()))
}

async fn show(State(operator): State<AsyncOperator>, Path(id): Path<i64>) -> Answer<JobExecution> {
    operator.execution(id).await.map(Json).map_err(refusal)
}

fn refusal(error: OperatorError) -> (StatusCode, String) {
    let status = match &error {
        error if error.is_not_found() => StatusCode::NOT_FOUND,
        error if error.is_refusal() => StatusCode::CONFLICT,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    };
    (status, error.to_string())
}

#[tokio::main]
async fn main() -> Result<()> {
    let [_, address, url] = &Vec::from_iter(std::env::args())[..] else {
        bail!("usage: scoring ADDRESS URL");
    };
    let patience = Some(Duration::from_secs(30));
    let agent = ureq::Agent::config_builder().timeout_global(patience).build().into();
    let bureau = Bureau { agent, url: url.clone() };
    let operator = Operator::builder().resource(bureau).build()?.to_async();

    let routes = Router::new()
        .route("/scorings/{day}", post(launch))
        .route("/executions/{id}", get(show))
        .with_state(operator.clone());
    let listener = tokio::net::TcpListener::bind(address).await?;
    println!("http://{}", listener.local_addr()?);
    let interrupted = async { drop(tokio::signal::ctrl_c().await) };
    axum::serve(listener, routes).with_graceful_shutdown(interrupted).await?;
    Ok(operator.shutdown().await?)
}
