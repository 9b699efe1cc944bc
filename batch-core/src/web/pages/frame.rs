//! What surrounds every page, and the pages that refuse or sign in.

use axum::Extension;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Deserialize;

use super::parts::problem;
use crate::definition::Graph;
use crate::web::failure::Failure;
use crate::web::visit::{Visit, encode};
use crate::web::{Access, Web};

const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' \
    viewBox='0 0 16 16'%3E%3Cpath fill='%230969da' \
    d='M1 2h9v3H1zM4 6.5h9v3H4zM7 11h8v3H7z'/%3E%3C/svg%3E";

/// How often the script fetches the page again, and swaps each `data-region` that has changed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Refresh {
    Never,
    Slowly,
    Quickly,
}

impl Refresh {
    pub(super) fn while_running(is_running: bool) -> Self {
        if is_running { Self::Quickly } else { Self::Slowly }
    }

    fn seconds(self) -> Option<u8> {
        match self {
            Self::Never => None,
            Self::Slowly => Some(5),
            Self::Quickly => Some(1),
        }
    }
}

pub(super) fn page(visit: &Visit, title: &str, refresh: Refresh, main: Markup) -> Response {
    let may_read = visit.access >= Access::Read;
    let section = visit.path.split('/').nth(1).filter(|it| *it != "jobs").unwrap_or_default();
    let sections = [("", "Overview"), ("executions", "Executions"), ("schedules", "Schedules")];
    let zone = Timestamp::now().to_zoned_datetime(TimeZone::system());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · batch" }
                link rel="icon" href=(ICON);
                style { (PreEscaped(Graph::STYLE)) (PreEscaped(include_str!("dashboard.css"))) }
                @if may_read { script defer src=(visit.link("dashboard.js")) {} }
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.top {
                    a.brand href=(visit.link("")) { img src=(ICON) alt=""; "batch" }
                    @if may_read {
                        nav aria-label="Sections" {
                            @for (path, name) in sections {
                                a href=(visit.link(path))
                                    aria-current=[(path == section).then_some("page")] {
                                    (name)
                                }
                            }
                        }
                    }
                    @if visit.access == Access::Read {
                        span.who {
                            "Read-only" @if visit.can_sign_in { " · " (sign_in_link(visit)) }
                        }
                    }
                }
                p #stale role="status" hidden {
                    "This page is out of date: the server does not answer."
                }
                main #main data-refresh=[refresh.seconds()] { (main) }
                @if may_read {
                    footer {
                        span { "Times are in " (zone.strftime("%Z (%:z)").to_string()) }
                        a href=(visit.link("api/openapi.json")) { "API" }
                        a href=(visit.link("metrics")) { "Metrics" }
                    }
                }
            }
        }
    };
    Html(page.into_string()).into_response()
}

fn sign_in_link(visit: &Visit) -> Markup {
    html! { a href={ (visit.link("sign-in")) "?next=" (encode(&visit.path)) } { "Sign in" } }
}

/// Says why the buttons beside it are off, if they are.
pub(super) fn unless_allowed(visit: &Visit, to: &str) -> Markup {
    html! {
        @if !visit.may_act() {
            span.quiet {
                @if visit.can_sign_in { (sign_in_link(visit)) } @else { "You are not allowed" }
                " to " (to) "."
            }
        }
    }
}

pub(super) fn see_other(address: &str) -> Response {
    Redirect::to(address).into_response()
}

#[derive(Deserialize)]
pub(super) struct Next {
    #[serde(default)]
    next: String,
}

pub(super) async fn sign_in(
    Extension(visit): Extension<Visit>,
    Query(to): Query<Next>,
) -> Response {
    match visit.can_sign_in && !visit.may_act() {
        true => sign_in_page(&visit, &to.next, None),
        false => see_other(&visit.link("")),
    }
}

fn sign_in_page(visit: &Visit, next: &str, wrong: Option<&str>) -> Response {
    let main = html! {
        form.card.alone method="post" action=(visit.link("sign-in")) {
            h1 { "Sign in" }
            p.quiet {
                "Open the link that the server printed when it started, or give the token of its "
                code { (Web::TOKEN_VARIABLE) } "."
            }
            @if let Some(wrong) = wrong { (problem(wrong)) }
            input type="hidden" name="next" value=(next);
            .field {
                label for="token" { "Token" }
                input #token type="password" name="token" required autofocus;
            }
            .buttons { button.primary { "Sign in" } }
        }
    };
    page(visit, "Sign in", Refresh::Never, main)
}

pub(in crate::web) fn refusal(visit: &Visit, failure: &Failure) -> Response {
    if failure.status == StatusCode::UNAUTHORIZED {
        // An action's address cannot be opened, so signing in leads to the overview.
        let is_action = visit.path.matches('/').count() > 2;
        let wrong = visit.gave_wrong_token.then_some("That is not this server's token.");
        return sign_in_page(visit, if is_action { "" } else { &visit.path }, wrong);
    }
    let title = failure.status.canonical_reason().unwrap_or("Error");
    let main = html! {
        .card.alone {
            h1 { (title) }
            (problem(&failure.message))
            p { a href=(visit.link("")) { "Back to the overview" } }
        }
    };
    page(visit, title, Refresh::Never, main)
}
