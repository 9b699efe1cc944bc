//! The client of `/api/tick`, for a clock that runs apart from the jobs.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use axum::http::Uri;
use ureq::Agent;

use super::Web;
use super::token::Token;
use crate::Result;
use crate::database::is_loopback;
use crate::schedule::Tick;

const PATIENCE: Duration = Duration::from_secs(30);

/// The scheduler of a server, to be ticked by [`Clock::start_with`](crate::schedule::Clock).
pub struct RemoteScheduler {
    url: String,
    token: Token,
    agent: Agent,
}

impl RemoteScheduler {
    /// The server whose dashboard is at `url`, with the token of [`Web::TOKEN_VARIABLE`].
    pub fn from_environment(url: &str) -> Result<Self> {
        let token = Token::from_environment()?;
        let unset = || format!("set {} to the server's token", Web::TOKEN_VARIABLE);
        Self::new(url, token.with_context(unset)?.reveal())
    }

    /// The server whose dashboard is at `url`. Nothing is sent until it ticks.
    ///
    /// It fails for an `http:` URL unless its host is loopback.
    pub fn new(url: &str, token: &str) -> Result<Self> {
        let is_web = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        let uri = url.parse().ok().filter(|uri| is_web(uri) && !url.contains(['?', '#', '@']));
        let uri = uri.context(
            "give the server as http://HOST:PORT or https://HOST/PATH, with no token or password",
        )?;
        ensure!(
            uri.scheme_str() == Some("https") || uri.host().is_some_and(is_loopback),
            "{url} would get the token in the clear; use `https:`, or a tunnel on loopback"
        );
        // The token goes to this server alone: through no proxy, and after no redirect.
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(PATIENCE));
        Ok(Self {
            url: format!("{}/api/tick", url.trim_end_matches('/')),
            token: Token::new(token.to_owned())?,
            agent: config.build().into(),
        })
    }

    /// Has the server start what is due by its own time.
    pub fn tick(&self) -> Result<Tick> {
        let bearer = format!("Bearer {}", self.token.reveal());
        let sent = self.agent.post(&self.url).header("authorization", bearer).send_empty();
        let mut answer = sent.with_context(|| format!("cannot reach {}", self.url))?;
        let (status, body) = (answer.status(), answer.body_mut().read_to_vec()?);
        if !status.is_success() {
            let body: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
            let why = body["error"].as_str().unwrap_or("is it a batch server?");
            bail!("{} answered {status}: {why}", self.url);
        }
        serde_json::from_slice(&body).with_context(|| format!("{} is no batch server", self.url))
    }
}
