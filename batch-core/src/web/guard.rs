//! Decides, before any route, who may read and who may act.
//!
//! `GET` and `HEAD` read, and every other method acts. Host is checked against DNS rebinding, and
//! Origin against forms and scripts on other sites.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Form;
use axum::body::Body;
use axum::extract::{FromRequest, Query, Request, State};
use axum::http::header::{ORIGIN, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::uri::PathAndQuery;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::failure::{Answer, Failure};
use super::token::Token;
use super::visit::{Visit, header, host};

/// What a host's [guard](super::Web::guard) lets one request do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Nothing.
    None,
    /// See the pages, the metrics and what the API tells.
    Read,
    /// Also launch, stop, restart, abandon, purge, tick and change schedules.
    Act,
}

type Decide = Box<dyn Fn(&Parts) -> Access + Send + Sync>;

pub(super) struct Guard {
    pub(super) token: Token,
    pub(super) of_host: Option<Decide>,
    pub(super) hosts: Vec<String>,
    /// Whether the server listens on a loopback address.
    pub(super) is_local: bool,
    pub(super) reading_is_open: bool,
}

/// The sign-in form, or the query of a link that signs in.
#[derive(Deserialize)]
struct SignIn {
    token: String,
    next: Option<String>,
}

pub(super) async fn admit(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    let (request, body) = request.into_parts();
    let mut visit = Visit::of(&request);
    let mut response = guard.pass(request, body, &mut visit, next).await.into_response();
    response.extensions_mut().insert(visit);
    response
}

impl Guard {
    pub(super) fn new(token: Token) -> Self {
        Self { token, of_host: None, hosts: Vec::new(), is_local: false, reading_is_open: false }
    }

    async fn pass(&self, mut request: Parts, body: Body, visit: &mut Visit, next: Next) -> Answer {
        let reads = matches!(request.method, Method::GET | Method::HEAD);
        self.check_host(&request)?;
        self.check_origin(&request, reads)?;
        if let Some(decide) = &self.of_host {
            visit.access = decide(&request);
        } else {
            visit.can_sign_in = true;
            if reads && let Ok(Query(link)) = Query::try_from_uri(&request.uri) {
                return self.sign_in(&request, visit, link);
            }
            if request.method == Method::POST && visit.path == "/sign-in" {
                let form =
                    Form::from_request(Request::from_parts(request.clone(), body), &()).await;
                let Form(form) = form.map_err(|bad| Failure::new(bad.status(), bad.body_text()))?;
                return self.sign_in(&request, visit, form);
            }
            visit.access = self.access(&request)?;
        }
        if visit.access < if reads { Access::Read } else { Access::Act } {
            return Err(match visit.can_sign_in {
                true => unauthorized("this needs the token, as `Authorization: Bearer TOKEN`"),
                false => forbidden("you are not allowed to do this"),
            });
        }
        request.extensions.insert(visit.clone());
        Ok(next.run(Request::from_parts(request, body)).await)
    }

    fn access(&self, request: &Parts) -> Answer<Access> {
        // What a proxy passes on comes from anywhere.
        let proxied = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via"];
        let proxied = proxied.into_iter().any(|name| request.headers.contains_key(name));
        match self.token.is_bearer_of(request) {
            Some(true) => Ok(Access::Act),
            Some(false) => Err(unauthorized("`Authorization` has the wrong token")),
            None if self.token.is_in_cookie_of(request) => Ok(Access::Act),
            None if self.reading_is_open && !proxied => Ok(Access::Read),
            None => Ok(Access::None),
        }
    }

    fn is_named(&self, host: &str) -> bool {
        self.hosts.iter().any(|name| name.eq_ignore_ascii_case(host))
    }

    fn check_host(&self, request: &Parts) -> Answer<()> {
        let is_known = host(request).is_some_and(|host| {
            let name = host.host().trim_matches(['[', ']']);
            name.eq_ignore_ascii_case("localhost")
                || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || !self.is_local)
                || self.is_named(host.as_str())
        });
        match is_known || (!self.is_local && self.hosts.is_empty()) {
            true => Ok(()),
            false => Err(forbidden("`Host` is not a name of this server; `serve --host` adds one")),
        }
    }

    fn check_origin(&self, request: &Parts, reads: bool) -> Answer<()> {
        let is_ours = |origin: &str| {
            let from = origin.split_once("://").map_or("", |(_, from)| from);
            host(request).is_some_and(|host| host == from) || self.is_named(from)
        };
        // A link from elsewhere may be followed: its page cannot see the answer.
        let site = header(request, "sec-fetch-site").filter(|_| !reads);
        match header(request, ORIGIN).is_none_or(is_ours)
            && site.is_none_or(|site| matches!(site, "same-origin" | "none"))
        {
            true => Ok(()),
            false => Err(forbidden("`Origin` is another site, whose pages may not call this one")),
        }
    }

    /// Puts the token in a cookie, and goes on to an address that does not show it.
    fn sign_in(&self, request: &Parts, visit: &mut Visit, given: SignIn) -> Answer {
        if let Some(next) = given.next {
            visit.path = next.parse().map_or("/".into(), |it: PathAndQuery| it.path().into());
        }
        if !self.token.is(&given.token) {
            visit.gave_wrong_token = true;
            return Err(unauthorized("`token` is not this server's token"));
        }
        let over_tls = header(request, ORIGIN).is_some_and(|origin| origin.starts_with("https:"))
            || header(request, "x-forwarded-proto") == Some("https");
        let cookie = format!(
            "{}; Path={}; HttpOnly; SameSite=Lax{}",
            self.token.cookie(request),
            visit.link(""),
            if over_tls { "; Secure" } else { "" }
        );
        Ok(([(SET_COOKIE, cookie)], Redirect::to(&visit.link(&visit.path))).into_response())
    }
}

fn unauthorized(why: &str) -> Failure {
    Failure::new(StatusCode::UNAUTHORIZED, why)
}

fn forbidden(why: &str) -> Failure {
    Failure::new(StatusCode::FORBIDDEN, why)
}
