//! What the API does. Every call here is also held to the OpenAPI document.

use batch_core::schedule::Schedule;
use batch_core::web::RemoteScheduler;
use batch_tests::wait_until;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::openapi::{self, DOCUMENT};
use crate::site::{BEARER, Site, TOKEN};

#[test]
fn every_documented_operation_does_what_it_says() {
    let site = Site::new();
    assert_eq!(site.get("/api/openapi.json"), *DOCUMENT);
    assert_eq!(site.get("/health")["status"], "ok");
    assert_eq!(site.get("/api/jobs")["items"][1]["name"], "billing");
    assert!(site.get("/api/jobs/billing")["mermaid"].as_str().unwrap().contains("notify"));
    fail_and_restart(&site);
    stop_abandon_and_purge(&site);
    schedule(&site);
    site.api("GET /metrics", Value::Null).has("batch_items_total");

    let documented =
        openapi::operations().map(|(.., it)| it["operationId"].as_str().unwrap().into());
    assert_eq!(*site.exercised.borrow(), documented.collect());
}

fn fail_and_restart(site: &Site) {
    let parameters = site.orders("day.csv", 250, &[220]);
    let failed = site.ends(site.launch("billing", parameters.clone()), "FAILED");
    assert!(failed["error"].as_str().unwrap().contains("line 221"));
    let preview = site.post("/api/executions/1/preview-restart").is(200).json();
    assert_eq!(
        (&preview[0]["action"], &preview[1]["after_item"]),
        (&json!("pass_over"), &json!(200))
    );

    let again = json!({ "parameters": { "skip_limit": 1, "draft": true }, "redo": ["prepare"] });
    let restarted = site.api("POST /api/executions/1/restart", again).is(202);
    assert_eq!(restarted.header("location"), "/api/executions/2");
    assert_eq!(site.ends(2, "COMPLETED")["steps"][1]["counts"]["write"], 49);
    assert_eq!(site.get("/api/executions/2/skips")["items"][0]["item"], 220);
    wait_until("the log is stored", || {
        site.get("/api/executions/2/logs").to_string().contains("draft=true")
    });
    assert_eq!(site.get("/api/executions/2/logs?cursor=1&limit=1")["items"][0]["number"], 2);

    let mut launch = json!({ "job": "billing", "parameters": parameters });
    site.api("POST /api/executions", launch.clone()).is(409).has("already complete");
    launch["mode"] = "new".into();
    site.api("POST /api/executions", launch).is(202);
    site.ends(3, "FAILED");
    assert_eq!(site.get("/api/jobs/billing/instances")["items"].as_array().unwrap().len(), 2);
    assert_eq!(ids(&site.get("/api/executions?job=billing&status=failed,stopped")), [3, 1]);
    assert_eq!(ids(&site.get("/api/executions?instance=1&since=2020-01-01T00:00Z")), [2, 1]);
    assert!(ids(&site.get("/api/executions?until=2020-01-01T00:00Z")).is_empty());
}

fn stop_abandon_and_purge(site: &Site) {
    let id = site.launch_slow("slow.csv");
    site.post(&format!("/api/executions/{id}/abandon")).is(409);
    site.post(&format!("/api/executions/{id}/stop")).is(200);
    site.ends(id, "STOPPED");
    assert_eq!(site.post(&format!("/api/executions/{id}/abandon")).json()["status"], "ABANDONED");
    let purge = |dry_run| {
        site.api("POST /api/purge", json!({ "keep": 0, "job": "audit", "dry_run": dry_run }))
    };
    assert_eq!(
        [purge(true), purge(false), purge(false)].map(|it| it.json()["executions"].clone()),
        [1, 1, 0]
    );
}

fn schedule(site: &Site) {
    let parameters = site.orders("night.csv", 3, &[]);
    let soon = json!({ "name": "soon", "task": "billing", "when": { "in": "1s" }, "parameters": parameters });
    site.api("POST /api/schedules", soon).is(201);
    wait_until("it fires", || site.post("/api/tick").is(200).json()["started"][0].is_object());
    site.ends(site.get("/api/fires")["items"][0]["execution"].as_i64().unwrap(), "COMPLETED");
    assert_eq!(site.get("/api/schedules/soon/fires")["items"][0]["outcome"], "COMPLETED");
    assert_eq!(site.post("/api/schedules/soon/pause").json()["paused"], true);
    assert_eq!(site.get("/api/schedules/soon")["paused"], true);
    assert_eq!(site.post("/api/schedules/soon/resume").json()["paused"], false);
    site.api("DELETE /api/schedules/soon", Value::Null).is(204);
    assert_eq!(site.get("/api/schedules")["items"], json!([]));
}

fn ids(page: &Value) -> Vec<i64> {
    page["items"].as_array().unwrap().iter().map(|it| it["id"].as_i64().unwrap()).collect()
}

#[test]
fn pages_of_any_size_give_each_item_once() {
    let site = Site::new();
    for day in 0..6 {
        let mut parameters = site.orders(&format!("{day}.csv"), 9, &[1, 2, 3, 5, 8, 9]);
        parameters["skip_limit"] = 6.into();
        site.ends(site.launch("billing", parameters), "COMPLETED");
    }
    for path in ["/api/executions", "/api/executions/1/skips", "/api/jobs/billing/instances"] {
        let whole = site.get(path)["items"].as_array().unwrap().clone();
        assert_eq!(whole.len(), 6);
        for limit in 1..=7 {
            let mut pages = vec![site.get(&format!("{path}?limit={limit}"))];
            while let Some(next) = pages.last().unwrap()["next"].as_u64() {
                pages.push(site.get(&format!("{path}?limit={limit}&cursor={next}")));
            }
            assert_eq!(pages.len(), 6_usize.div_ceil(limit));
            assert!(pages.iter().flat_map(|page| page["items"].as_array().unwrap()).eq(&whole));
        }
    }
}

#[test]
fn a_bad_request_is_refused_by_the_name_of_its_field() {
    let site = Site::new();
    let billing = |parameters| json!({ "job": "billing", "parameters": parameters });
    let none = || Value::Null;
    for (line, body, status, named) in [
        ("GET /api/executions?limit=501", none(), 400, "`limit`"),
        ("GET /api/executions?limit=0", none(), 400, "`limit`"),
        ("GET /api/fires?limit=-1", none(), 400, "limit"),
        ("GET /api/executions?status=faild", none(), 400, "`status`"),
        ("GET /api/executions?since=yesterday", none(), 400, "since"),
        ("GET /api/executions?jobs=billing", none(), 400, "`jobs`"),
        ("GET /api/executions?job=biling", none(), 404, "did you mean `billing`"),
        ("GET /api/executions/seven", none(), 400, "`id`"),
        ("GET /api/executions/7", none(), 404, "no execution 7"),
        ("GET /api/schedules/none", none(), 404, "no schedule `none`"),
        ("POST /api/executions", none(), 400, "`job`"),
        ("POST /api/executions", json!({ "job": 7 }), 400, "job"),
        ("POST /api/executions", json!({ "job": "billing", "mode": "again" }), 400, "mode"),
        ("POST /api/executions", billing(json!({ "input": "a" })), 400, "`output`"),
        ("POST /api/executions", billing(json!({ "skip_limit": -1 })), 400, "`skip_limit`"),
        ("POST /api/executions/1/restart", json!({ "dry_run": true }), 400, "`dry_run`"),
        ("POST /api/purge", none(), 400, "`keep`"),
        (
            "POST /api/schedules",
            json!({ "task": "audit", "when": { "cron": 1 } }),
            400,
            "when.cron",
        ),
    ] {
        site.api(line, body).is(status).has(named);
    }
    site.send("POST /api/executions", &[BEARER], "{\"job\":").is(400).has("line 1");
    site.send("GET /api/nothing", &[], "").is(404).has("\"error\"");
    site.send("GET /api/tick", &[], "").is(405).has("\"error\"");
    assert!(ids(&site.get("/api/executions")).is_empty());
    site.get(&format!("/api/fires?cursor={}", u64::MAX));
}

#[test]
fn a_body_may_have_one_mebibyte() {
    let site = Site::new();
    let padded = |bytes: usize| format!("{}{{\"keep\":1}}", " ".repeat(bytes - 10));
    site.send("POST /api/purge", &[BEARER], &padded(1 << 20)).is(200);
    site.send("POST /api/purge", &[BEARER], &padded((1 << 20) + 1)).is(413).has("1048576 bytes");
}

#[test]
fn a_job_over_the_limit_is_refused_until_one_ends() {
    let site = Site::with(|web| web.limit(1));
    site.api("POST /api/executions", json!({ "job": "audit" })).is(400);
    let id = site.launch_slow("slow.csv");
    let second = json!({ "job": "billing", "parameters": site.orders("day.csv", 1, &[]) });
    site.api("POST /api/executions", second.clone()).is(429).has("limit of 1");
    site.post(&format!("/api/executions/{id}/stop")).is(200);
    wait_until("there is room", || site.api("POST /api/executions", second.clone()).status == 202);
}

#[test]
fn a_remote_clock_starts_jobs_on_a_nested_server() {
    let site = Site::nested(|web| web);
    site.orders("day.csv", 3, &[]);
    let schedule =
        Schedule::cron("regions", "* * * * *").parameter("input", site.path("*.csv").display());
    let earlier = Timestamp::now() - SignedDuration::from_mins(1);
    batch_core::schedule::Scheduler::new(&site.operator).add(schedule, earlier).unwrap();
    let url = format!("{}/batch/", site.url);

    let refused = RemoteScheduler::new(&url, "not-the-servers-token").unwrap().tick().unwrap_err();
    assert!(refused.to_string().contains("401"), "{refused}");
    assert_eq!(RemoteScheduler::new(&url, TOKEN).unwrap().tick().unwrap().started.len(), 1);
    wait_until("the job has run", || site.path("day.copy").exists());
}

#[test]
fn a_remote_clock_sends_its_token_in_the_clear_only_on_loopback() {
    for url in ["http://localhost:8080", "http://[::1]:8080/batch", "https://batch.invalid"] {
        RemoteScheduler::new(url, TOKEN).unwrap();
    }
    for url in ["http://batch.invalid", "http://localhost.invalid:8080", "http://192.0.2.1"] {
        let refusal = RemoteScheduler::new(url, TOKEN).err().unwrap().to_string();
        assert!(refusal.contains("in the clear"), "{refusal}");
    }
}
