//! A server on a port of its own, and a client for it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use axum::Router;
use axum::http::{HeaderMap, Request};
use batch_core::logs::LogLayer;
use batch_core::web::Web;
use batch_core::{Operator, tracing};
use batch_tests::wait_until;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};
use tracing_subscriber::layer::SubscriberExt;

use crate::{jobs, openapi};

pub(crate) const TOKEN: &str = "a-token-for-the-tests";
pub(crate) const BEARER: (&str, &str) = ("authorization", "Bearer a-token-for-the-tests");
pub(crate) const HTML: (&str, &str) = ("accept", "text/html");
pub(crate) const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

pub(crate) struct Site {
    pub(crate) operator: Operator,
    pub(crate) url: String,
    /// The operations of the OpenAPI document that have succeeded.
    pub(crate) exercised: RefCell<BTreeSet<String>>,
    _runtime: Runtime,
    folder: TempDir,
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) text: String,
}

impl Site {
    pub(crate) fn new() -> Self {
        Self::with(|web| web)
    }

    pub(crate) fn with(adjust: impl FnOnce(Web) -> Web) -> Self {
        Self::start(None, "127.0.0.1:0", |web, listener| adjust(web).serve(listener))
    }

    pub(crate) fn on(database: &str) -> Self {
        Self::start(Some(database), "127.0.0.1:0", Web::serve)
    }

    /// A host's application, with the router under `/batch`.
    pub(crate) fn nested(adjust: impl FnOnce(Web) -> Web) -> Self {
        Self::start(None, "127.0.0.1:0", |web, listener| {
            let app = Router::new().route("/", axum::routing::get("the host"));
            axum::serve(listener, app.nest("/batch", adjust(web).router())).into_future()
        })
    }

    pub(crate) fn start<F: Future<Output: Send> + Send + 'static>(
        database: Option<&str>,
        address: &str,
        serve: impl FnOnce(Web, TcpListener) -> F,
    ) -> Self {
        let subscriber = tracing_subscriber::registry().with(LogLayer::new());
        drop(tracing::subscriber::set_global_default(subscriber));
        let folder = TempDir::new().unwrap();
        let file = folder.path().join("batch.db");
        let operator = Operator::builder().database(database.unwrap_or(file.to_str().unwrap()));
        let operator = operator.job::<jobs::Billing>().job::<jobs::Regions>().job::<jobs::Audit>();
        let operator = operator.job::<jobs::Upload>().build().unwrap();
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind(address)).unwrap();
        let url = format!("http://127.0.0.1:{}", listener.local_addr().unwrap().port());
        runtime.spawn(serve(Web::new(&operator).unwrap().with_token(TOKEN).unwrap(), listener));
        Self { operator, url, exercised: RefCell::default(), _runtime: runtime, folder }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes [`jobs::orders`], and gives the parameters of a job that reads them.
    pub(crate) fn orders(&self, name: &str, count: u64, bad: &[u64]) -> Value {
        std::fs::write(self.path(name), jobs::orders(count, bad)).unwrap();
        json!({ "input": self.path(name), "output": self.path(&format!("{name}.out")) })
    }

    /// Sends a request such as `GET /`.
    pub(crate) fn send(&self, line: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let (method, path) = line.split_once(' ').unwrap();
        send(method, &format!("{}{path}", self.url), headers, body)
    }

    /// Calls the API with the token, and holds the exchange to the OpenAPI document.
    #[track_caller]
    pub(crate) fn api(&self, line: &str, body: Value) -> Reply {
        let text = if body.is_null() { String::new() } else { body.to_string() };
        let reply = self.send(line, &[BEARER], &text);
        self.exercised.borrow_mut().extend(openapi::check(line, &body, &reply));
        reply
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Value {
        self.api(&format!("GET {path}"), Value::Null).is(200).json()
    }

    #[track_caller]
    pub(crate) fn post(&self, path: &str) -> Reply {
        self.api(&format!("POST {path}"), Value::Null)
    }

    /// A page, as one who has signed in sees it.
    #[track_caller]
    pub(crate) fn page(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &[BEARER, HTML], "").is(200)
    }

    #[track_caller]
    pub(crate) fn launch(&self, job: &str, parameters: Value) -> i64 {
        let request = json!({ "job": job, "parameters": parameters });
        self.api("POST /api/executions", request).is(202).json()["id"].as_i64().unwrap()
    }

    /// Waits for an execution's end, and asserts its status.
    #[track_caller]
    pub(crate) fn ends(&self, id: i64, status: &str) -> Value {
        wait_until("it ends", || !self.operator.execution(id).unwrap().status.is_running());
        let execution = self.get(&format!("/api/executions/{id}"));
        assert_eq!(execution["status"], status, "{execution}");
        execution
    }

    /// Launches a job that runs until it is stopped, and waits for its first commit.
    pub(crate) fn launch_slow(&self, name: &str) -> i64 {
        let id = self.launch("audit", self.orders(name, 20_000, &[]));
        let has_read = || self.operator.steps(id).unwrap().iter().any(|it| it.counts.read > 0);
        wait_until("it commits", has_read);
        id
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.operator.shutdown();
    }
}

pub(crate) fn send(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> Reply {
    let config = ureq::Agent::config_builder().proxy(None).max_redirects(0);
    let agent: ureq::Agent = config.http_status_as_error(false).build().into();
    let request = Request::builder().method(method).uri(url);
    let request = headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
    let response = match method {
        "POST" => agent.run(request.body(body).unwrap()),
        _ => agent.run(request.body(()).unwrap()),
    };
    let (head, mut body) = response.unwrap().into_parts();
    Reply {
        status: head.status.into(),
        headers: head.headers,
        text: body.read_to_string().unwrap(),
    }
}

impl Reply {
    fn shown(&self) -> &str {
        self.text.rsplit("</style>").next().unwrap()
    }

    #[track_caller]
    pub(crate) fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.shown());
        self
    }

    #[track_caller]
    pub(crate) fn has(self, text: &str) -> Self {
        assert!(self.text.contains(text), "no `{text}` in {}", self.shown());
        self
    }

    #[track_caller]
    pub(crate) fn lacks(self, text: &str) -> Self {
        assert!(!self.text.contains(text), "`{text}` is in {}", self.shown());
        self
    }

    #[track_caller]
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }
}
