//! Headless Chromium, driven through `chromedriver` from the `PATH`.

use std::assert_matches;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use batch_tests::{Started, wait_until};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::site::send;

pub(crate) struct Chromium {
    session: String,
    _driver: Started,
    _profile: TempDir,
}

impl Chromium {
    pub(crate) fn start() -> Self {
        const READY: &str = "started successfully on port ";
        let mut command = Command::new("chromedriver");
        command.arg("--port=0");
        let (driver, profile) = (Started::from(command), TempDir::new().unwrap());
        driver.await_text(READY);
        let [printed, _] = driver.printed();
        let port = printed.split(READY).nth(1).unwrap().split('.').next().unwrap();
        let mut arguments = vec![
            format!("--user-data-dir={}", profile.path().display()),
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1".to_owned(),
        ];
        let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
            --disable-background-networking --disable-component-update --disable-dev-shm-usage";
        arguments.extend(quiet.split(' ').map(String::from));
        // Chromium does not start as root with its sandbox.
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        arguments.extend(is_root.then(|| "--no-sandbox".to_owned()));
        let session = format!("http://127.0.0.1:{port}/session");
        let wanted = json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": { "args": arguments } } } });
        let made = send("POST", &session, &[], &wanted.to_string()).is(200).json();
        let session = format!("{session}/{}", made["value"]["sessionId"].as_str().unwrap());
        Self { session, _driver: driver, _profile: profile }
    }

    fn try_call(&self, path: &str, body: &Value) -> Result<Value, Value> {
        let reply = send("POST", &format!("{}/{path}", self.session), &[], &body.to_string());
        let value = reply.json()["value"].take();
        if reply.status == 200 { Ok(value) } else { Err(value) }
    }

    #[track_caller]
    pub(crate) fn call(&self, path: &str, body: Value) -> Value {
        self.try_call(path, &body).unwrap()
    }

    pub(crate) fn open(&self, url: &str) {
        self.call("url", json!({ "url": url }));
    }

    #[track_caller]
    pub(crate) fn evaluate(&self, expression: &str) -> Value {
        self.call("execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// The page may still be on its way, and a refresh may replace the element that was found.
    #[track_caller]
    fn on(&self, selector: &str, action: &str, body: Value) {
        let query = json!({ "using": "css selector", "value": selector });
        wait_until(&format!("`{selector}` is there"), || {
            let done = self.try_call("element", &query).and_then(|found| {
                let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
                self.try_call(&format!("element/{id}/{action}"), &body)
            });
            let Err(why) = done else { return true };
            let error = why["error"].as_str();
            assert_matches!(error, Some("no such element" | "stale element reference"), "{why}");
            false
        });
    }

    #[track_caller]
    pub(crate) fn click(&self, selector: &str) {
        self.on(selector, "click", json!({}));
    }

    #[track_caller]
    pub(crate) fn type_into(&self, selector: &str, text: &str) {
        self.on(selector, "value", json!({ "text": text }));
    }

    /// Empty while one page gives way to the next.
    pub(crate) fn text(&self, selector: &str) -> String {
        let script = "return document.querySelector(arguments[0])?.textContent";
        let text = self.try_call("execute/sync", &json!({ "script": script, "args": [selector] }));
        text.unwrap_or_default().as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub(crate) fn sees(&self, selector: &str, text: &str) {
        wait_until(&format!("`{selector}` has `{text}`"), || self.text(selector).contains(text));
    }

    pub(crate) fn resize(&self, width: u32) {
        let size =
            json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        self.call(
            "goog/cdp/execute",
            json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": size }),
        );
    }

    /// What scripts, and the content security policy, have complained of.
    pub(crate) fn complaints(&self) -> Value {
        self.call("se/log", json!({ "type": "browser" }))
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        send("DELETE", &self.session, &[], "");
    }
}
