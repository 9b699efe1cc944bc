//! The `scoring` binary, and a slow service for it on loopback.

use std::assert_matches;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use batch_tests::{Program, wait_until};
use serde_json::Value;

#[derive(Default)]
struct Bureau {
    calls: HashMap<u32, u32>,
    open: usize,
    most_open: usize,
}

/// Busy at the first call about every tenth customer, and at the first five about the 55th.
async fn score(
    State(bureau): State<Arc<Mutex<Bureau>>>,
    Path(id): Path<u32>,
) -> Result<String, StatusCode> {
    bureau.lock().unwrap().open += 1;
    tokio::time::sleep(Duration::from_millis(50)).await;
    let bureau = &mut *bureau.lock().unwrap();
    bureau.most_open = bureau.most_open.max(bureau.open);
    bureau.open -= 1;
    let calls = bureau.calls.entry(id).or_default();
    *calls += 1;
    let refusals = if id == 55 { 5 } else { u32::from(id.is_multiple_of(10)) };
    if *calls > refusals { Ok((id * 7).to_string()) } else { Err(StatusCode::SERVICE_UNAVAILABLE) }
}

#[test]
fn a_request_launches_a_job_that_overlaps_its_calls_retries_them_and_resumes() {
    let (runtime, bureau) = (tokio::runtime::Runtime::new().unwrap(), Arc::default());
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    let routes = axum::Router::new().route("/{id}", axum::routing::get(score));
    runtime.spawn(axum::serve(listener, routes.with_state(Arc::clone(&bureau))).into_future());

    let mut program = Program::new(env!("CARGO_BIN_EXE_scoring"));
    program.set("NO_PROXY", "127.0.0.1");
    let rows = |row: fn(u32) -> String| String::from_iter((1..=80).map(row));
    program.write("customers-2027-03-01.csv", format!("id\n{}", rows(|id| format!("{id}\n"))));
    let service = program.start(&format!("127.0.0.1:0 http://{address}"));
    service.await_text("\n");
    let url = service.printed()[0].trim().to_owned();
    let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    let launch = || agent.post(format!("{url}/scorings/2027-03-01")).send_empty();
    let run = || {
        let id = launch().unwrap().body_mut().read_to_string().unwrap();
        let mut execution = Value::Null;
        wait_until("the job ends", || {
            let answer = agent.get(format!("{url}/executions/{id}")).call().unwrap();
            execution = serde_json::from_reader(answer.into_body().as_reader()).unwrap();
            execution["status"] == "COMPLETED" || execution["status"] == "FAILED"
        });
        execution
    };

    let failed = run();
    assert!(failed["error"].as_str().unwrap().contains("item 55"), "{failed}");
    assert_eq!(run()["status"], "COMPLETED");
    assert_matches!(launch(), Err(ureq::Error::StatusCode(409)));

    let scores = rows(|id| format!("{id},{}\n", id * 7));
    assert_eq!(program.read("scores-2027-03-01.csv"), format!("id,score\n{scores}"));
    let bureau = bureau.lock().unwrap();
    assert_eq!([1, 10, 55].map(|id| bureau.calls[&id]), [1, 2, 6]);
    assert!((2..=8).contains(&bureau.most_open), "{} calls at once", bureau.most_open);
}
