//! A dashboard, a JSON API and Prometheus metrics, as an [`axum`] router.
//!
//! Everything shown comes from the repository, so the jobs of other processes are there too. No
//! request gets past the guard without the token, except reading on a loopback address, and no
//! page of another origin can act. It speaks plain HTTP: TLS is for a proxy, or for the host.
//!
//! ```
//! use batch_core::prelude::*;
//! use batch_core::web::Web;
//!
//! let operator = Operator::builder().database(":memory:").build()?;
//! let app: axum::Router = axum::Router::new().nest("/batch", Web::new(&operator)?.router());
//! # Ok::<(), Error>(())
//! ```

mod api;
mod failure;
mod guard;
mod metrics;
mod pages;
mod remote;
mod service;
mod token;
mod visit;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::routing::get;
use tokio::net::TcpListener;

use self::failure::Failure;
pub use self::guard::Access;
use self::guard::Guard;
pub use self::remote::RemoteScheduler;
use self::service::Service;
use self::token::Token;
use crate::schedule::Scheduler;
use crate::{Operator, Result};

/// The most bytes in a request's body.
const MOST_BYTES: usize = 1 << 20;

/// Describes how an operator is served over HTTP.
#[must_use]
pub struct Web {
    operator: Operator,
    scheduler: Scheduler,
    guard: Guard,
    limit: usize,
    private: bool,
}

impl Web {
    /// The environment variable that holds the token.
    pub const TOKEN_VARIABLE: &str = "BATCH_WEB_TOKEN";

    /// Serves this operator, with the token of [`TOKEN_VARIABLE`](Self::TOKEN_VARIABLE) or, if
    /// that is not set, a random one. It fails if the variable holds an unfit token.
    pub fn new(operator: &Operator) -> Result<Self> {
        Ok(Self {
            operator: operator.clone(),
            scheduler: Scheduler::new(operator),
            guard: Guard::new(Token::from_environment()?.map_or_else(Token::random, Ok)?),
            limit: Scheduler::DEFAULT_LIMIT,
            private: false,
        })
    }

    /// The token. A request gives it as `Authorization: Bearer`, and a link as `?token=`.
    pub fn token(&self) -> &str {
        self.guard.token.reveal()
    }

    /// Uses this token. It fails unless that is 16 or more printable ASCII characters.
    pub fn with_token(mut self, token: impl Into<String>) -> Result<Self> {
        self.guard.token = Token::new(token.into())?;
        Ok(self)
    }

    /// Lets the host decide who may do what, in place of the token. The request has whatever the
    /// host's middleware put in its extensions. Pages of other origins are still refused.
    pub fn guard(mut self, decide: impl Fn(&Parts) -> Access + Send + Sync + 'static) -> Self {
        self.guard.of_host = Some(Box::new(decide));
        self
    }

    /// Names a host, with its port if the URL has one, by which a proxy's users reach the server.
    /// Once there is one, other names are refused, and reading needs the token.
    pub fn host(mut self, name: impl Into<String>) -> Self {
        self.guard.hosts.push(name.into());
        self.private()
    }

    /// Makes reading need the token on a loopback address too.
    pub fn private(self) -> Self {
        Self { private: true, ..self }
    }

    /// Lets requests run at most this many jobs at once, instead of 16. One more gets status 429.
    pub fn limit(self, jobs: usize) -> Self {
        Self { limit: jobs, ..self }
    }

    /// Ticks this scheduler, so that the host can set its limit and shut it down.
    pub fn scheduler(self, scheduler: &Scheduler) -> Self {
        Self { scheduler: scheduler.clone(), ..self }
    }

    /// The routes, to be nested in a host's application under any path. All need the token, or
    /// the consent of the host's [`guard`](Self::guard).
    pub fn router<S: Clone + Send + Sync + 'static>(self) -> Router<S> {
        Router::new()
            .merge(pages::routes())
            .merge(api::routes())
            .route("/metrics", get(metrics::scrape))
            .fallback(async || Failure::new(StatusCode::NOT_FOUND, "nothing has this address"))
            .layer(axum::middleware::from_fn_with_state(Arc::new(self.guard), guard::admit))
            .layer(DefaultBodyLimit::max(MOST_BYTES))
            .layer(axum::middleware::from_fn(failure::finish))
            .with_state(Service::new(self.operator, self.scheduler, self.limit))
    }

    /// Answers requests until the future is dropped. If the listener has a loopback address, only
    /// requests for `localhost` or such an address are answered, and reading needs no token.
    pub async fn serve(mut self, listener: TcpListener) -> Result<()> {
        self.guard.is_local = listener.local_addr()?.ip().to_canonical().is_loopback();
        self.guard.reading_is_open = self.guard.is_local && !self.private;
        Ok(axum::serve(listener, self.router::<()>()).await?)
    }
}
