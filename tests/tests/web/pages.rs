//! The dashboard's pages and forms, without a browser.

use batch_tests::wait_until;
use serde_json::json;

use crate::site::{BEARER, FORM, HTML, Reply, Site};

fn submit(site: &Site, path: &str, fields: &str) -> Reply {
    site.send(&format!("POST {path}"), &[BEARER, FORM, HTML], fields)
}

#[test]
fn an_empty_repository_says_what_to_do_next() {
    let site = Site::new();
    site.page("/").has("Nothing is running").has("Bills one day");
    site.page("/executions").has("Nothing has run yet");
    site.page("/schedules").has("schedule add");
    site.page("/jobs/billing").has("It has not run yet").has("type=\"number\"").has("<select");
    site.send("GET /jobs/biling", &[HTML], "").is(404).has("<h1>").has("did you mean");
}

#[test]
fn markup_stays_text_and_secrets_appear_nowhere() {
    let site = Site::new();
    let url = "sftp://bank:hunter2@bank.example/<img src=x>\"'\u{202e}";
    let parameters = json!({ "url": url, "key": "open-sesame" });
    site.ends(site.launch("upload", parameters.clone()), "FAILED");
    wait_until("the log is stored", || {
        site.get("/api/executions/1/logs").to_string().contains("refused")
    });
    let schedule =
        json!({ "task": "upload", "when": { "cron": "0 2 * * *" }, "parameters": parameters });
    site.api("POST /api/schedules", schedule).is(201).lacks("hunter2").lacks("open-sesame");

    for path in ["/", "/executions", "/executions/1", "/jobs/upload", "/schedules"] {
        let page = site.page(path).has("&lt;img src=x&gt;").lacks("<img src=x").lacks("\u{202e}");
        page.lacks("hunter2").lacks("open-sesame");
    }
    for path in [
        "/api/executions",
        "/api/executions/1",
        "/api/executions/1/logs",
        "/api/schedules",
        "/metrics",
    ] {
        site.page(path).lacks("hunter2").lacks("open-sesame");
    }
    let fields =
        "parameter.url=sftp://bank:hunter2@bank.example&parameter.key=open-sesame&parameter.x=1";
    for path in ["/jobs/upload", "/executions/1"] {
        submit(&site, path, fields).is(400).lacks("hunter2").lacks("open-sesame");
    }
    site.send("GET /jobs/%3Cimg%20src=x%3E", &[HTML], "").is(404).lacks("<img src=x");
}

#[test]
fn a_refused_form_comes_back_as_it_was_filled_in() {
    let fields = "parameter.input=%22a.csv&parameter.output=b&parameter.skip_limit=-1&parameter.draft=true&new=on";
    let page = submit(&Site::new(), "/jobs/billing", fields).is(400).has("parameter `skip_limit`");
    page.has("value=\"&quot;a.csv\"").has("<option selected>true").has("name=\"new\" checked");
}

#[test]
fn the_restart_form_says_what_it_will_do_and_takes_changes() {
    let site = Site::new();
    let bad: Vec<_> = (201..=225).collect();
    site.ends(site.launch("billing", site.orders("day.csv", 250, &bad)), "FAILED");
    site.page("/executions/1").has("resumes after item 200").has("class=\"step failed\"");

    let sent =
        submit(&site, "/executions/1", "parameter.skip_limit=25&parameter.draft=&redo=prepare");
    assert_eq!(sent.is(303).header("location"), "/executions/2");
    assert_eq!(site.ends(2, "COMPLETED")["steps"][0]["name"], "prepare");
    site.page("/executions/1").has("Restarted as").lacks("id=\"restart\"");
    submit(&site, "/executions/1", "").is(409).has("not the newest");
    site.page("/executions/2").has("25 in all").has("Item 220").lacks("Item 221");
    site.page("/executions/2?skips=20").has("Item 221").lacks("Item 220");
    site.page(&format!("/executions/2?skips={0}&log={0}", u64::MAX));
}

#[test]
fn buttons_stop_abandon_pause_and_resume() {
    let site = Site::new();
    site.launch_slow("slow.csv");
    site.page("/executions/1").has("<progress value=").has("data-refresh=\"1\"");
    submit(&site, "/executions/1/stop", "").is(303);
    // The whole file fits the reader's buffer, and is not done for that.
    let step = site.ends(1, "STOPPED")["steps"][0].take();
    let share = step["position"].as_f64().unwrap() / 20_000.0;
    assert!((step["progress"].as_f64().unwrap() - share).abs() < 0.05, "{step}");
    submit(&site, "/executions/1/abandon", "").is(303);
    site.ends(1, "ABANDONED");

    let schedule = json!({ "task": "regions", "when": { "cron": "0 2 * * *" }, "parameters": { "input": "*" } });
    site.api("POST /api/schedules", schedule).is(201);
    submit(&site, "/schedules/regions/pause", "").is(303);
    site.page("/schedules").has("badge paused");
    submit(&site, "/schedules/regions/resume", "").is(303);
    site.page("/schedules").has("badge active");
}
