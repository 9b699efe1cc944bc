//! The dashboard as a person uses it.

use batch_tests::wait_until;
use serde_json::json;

use crate::chromium::Chromium;
use crate::jobs;
use crate::site::{Site, TOKEN};

const ENTER: char = '\u{e007}';

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_job_is_launched_fails_is_mended_and_is_restarted() {
    let (site, browser) = (Site::new(), Chromium::start());
    site.orders("day.csv", 250, &[220]);
    browser.open(&format!("{}/?token={TOKEN}", site.url));
    assert_eq!(browser.evaluate("location.search + document.cookie"), "");

    browser.click("#jobs a[href$=billing]");
    browser.type_into("[name='parameter.input']", site.path("day.csv").to_str().unwrap());
    browser.type_into(
        "[name='parameter.output']",
        &format!("{}{ENTER}", site.path("out.csv").display()),
    );
    browser.sees("#status", "failed");
    browser.sees("#error", "day.csv line 221");
    browser.sees("#error", "amount_cents");
    browser.sees("#graph .failed", "bill");
    browser.sees("#recovery", "resumes after item 200");

    site.orders("day.csv", 250, &[]);
    browser.click("#restart");
    browser.sees("#status", "completed");
    browser.sees("#log", "accounting has been told");
    assert_eq!(std::fs::read_to_string(site.path("out.csv")).unwrap(), jobs::orders(250, &[]));
    assert_eq!(browser.complaints(), json!([]));
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_running_job_is_watched_stopped_and_abandoned_on_a_narrow_screen() {
    let (site, browser) = (Site::new(), Chromium::start());
    site.launch_slow("slow.csv");
    browser.resize(360);
    browser.open(&format!("{}/executions/1", site.url));
    browser.click(".who a");
    browser.type_into("#token", &format!("{TOKEN}{ENTER}"));
    browser.sees("#status", "started");

    browser.evaluate("document.querySelector('#stop').focus()");
    let read = browser.text("[data-label=read]");
    wait_until("the count moves", || browser.text("[data-label=read]") != read);
    assert_eq!(browser.evaluate("document.activeElement.id"), "stop");
    browser.click("#stop");
    browser.sees("#status", "stopped");

    for path in ["", "jobs/audit", "executions", "schedules", "executions/1"] {
        browser.open(&format!("{}/{path}", site.url));
        assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= 360"), true, "{path}");
    }
    browser.click("#abandon");
    browser.call("alert/accept", json!({}));
    browser.sees("#status", "abandoned");
    assert_eq!(browser.complaints(), json!([]));
}
