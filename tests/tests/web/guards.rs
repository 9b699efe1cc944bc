//! Who may read, and who may act.

use std::assert_matches;

use batch_core::Operator;
use batch_core::web::{Access, Web};

use crate::openapi;
use crate::site::{BEARER, FORM, HTML, Site, TOKEN};

/// Every request that reads, or every one that acts, under a path.
fn requests(under: &str, reading: bool) -> Vec<String> {
    let of_pages = [
        "GET /jobs/billing",
        "GET /executions",
        "GET /executions/1",
        "GET /schedules",
        "GET /dashboard.js",
        "GET /nothing",
        "POST /jobs/billing",
        "POST /executions/1",
        "POST /executions/1/stop",
        "POST /executions/1/abandon",
        "POST /schedules/nightly/pause",
        "POST /schedules/nightly/resume",
    ];
    let of_api = openapi::operations().map(|(method, path, _)| format!("{method} {path}"));
    let all =
        of_api.chain(of_pages.map(String::from)).filter(|it| it.starts_with("GET") == reading);
    all.map(|it| it.replace("{id}", "1").replace(['{', '}'], "").replace(' ', &format!(" {under}")))
        .collect()
}

#[track_caller]
fn assert_refused(site: &Site, requests: &[String], headers: &[(&str, &str)], status: u16) {
    for line in requests {
        assert_eq!(site.send(line, headers, "").status, status, "{line} with {headers:?}");
    }
}

#[track_caller]
fn assert_admitted(site: &Site, requests: &[String], headers: &[(&str, &str)]) {
    for line in requests {
        let status = site.send(line, headers, "").status;
        assert!(!matches!(status, 401 | 403 | 500..), "{line} got {status}");
    }
}

#[test]
fn on_loopback_reading_is_open_and_every_action_needs_the_token() {
    let (site, actions) = (Site::new(), requests("", false));
    assert_admitted(&site, &requests("", true), &[]);
    assert_refused(&site, &actions, &[], 401);
    for wrong in ["Bearer", "Bearer a-token-for-the-test", "Bearer a-token-for-the-testss", TOKEN] {
        assert_refused(&site, &actions, &[("authorization", wrong)], 401);
    }
    assert_admitted(&site, &actions, &[BEARER]);
    site.send(&format!("POST /api/tick?token={TOKEN}"), &[], "").is(401);
    site.send("GET /jobs/billing", &[HTML], "").has("<fieldset disabled>").lacks(TOKEN);
}

#[test]
fn elsewhere_everything_needs_the_token() {
    for (site, under) in [
        (Site::start(None, "0.0.0.0:0", Web::serve), ""),
        (Site::with(Web::private), ""),
        (Site::with(|web| web.host("batch.example")), ""),
        (Site::nested(|web| web), "/batch"),
    ] {
        let front = format!("GET {}", if under.is_empty() { "/" } else { under });
        let all = [requests(under, true), requests(under, false), vec![front.clone()]].concat();
        assert_refused(&site, &all, &[], 401);
        assert_admitted(&site, &all, &[BEARER]);
        site.send(&front, &[HTML], "").has("Sign in").lacks("billing").lacks(TOKEN);
    }
}

#[test]
fn what_a_proxy_passes_on_needs_the_token() {
    assert_refused(&Site::new(), &requests("", true), &[("x-forwarded-for", "192.0.2.1")], 401);
}

#[test]
fn a_name_that_is_not_the_servers_is_refused() {
    let site = Site::with(|web| web.host("batch.example"));
    for host in ["localhost:9", "LOCALHOST", "127.0.0.1", "[::1]:80", "batch.example"] {
        site.send("GET /health", &[BEARER, ("host", host)], "").is(200);
    }
    for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example", "192.0.2.1"]
    {
        site.send("GET /health", &[BEARER, ("host", host)], "").is(403).has("`Host`");
    }
    assert_refused(&Site::new(), &requests("", true), &[("host", "other.example")], 403);
}

#[test]
fn a_page_of_another_origin_is_refused_even_with_the_token() {
    let (site, actions) = (Site::new(), requests("", false));
    for origin in ["http://other.example", "null", "http://127.0.0.1:9", "http://127.0.0.1"] {
        assert_refused(&site, &actions, &[BEARER, ("origin", origin)], 403);
        site.send("GET /api/executions", &[("origin", origin)], "").is(403).has("`Origin`");
    }
    assert_refused(&site, &actions, &[BEARER, ("sec-fetch-site", "same-site")], 403);
    assert_admitted(&site, &actions, &[BEARER, ("origin", &site.url)]);
    let followed = site.send("GET /", &[("sec-fetch-site", "cross-site")], "").is(200);
    assert!(followed.header("content-security-policy").contains("frame-ancestors 'none'"));
}

#[test]
fn the_link_and_the_form_trade_the_token_for_a_cookie() {
    let site = Site::nested(|web| web);
    let linked = site.send(&format!("GET /batch/schedules?token={TOKEN}"), &[], "").is(303);
    assert_eq!(linked.header("location"), "/batch/schedules");
    let (cookie, rules) = linked.header("set-cookie").split_once("; ").unwrap();
    assert_eq!(rules, "Path=/batch; HttpOnly; SameSite=Lax");
    site.send("POST /batch/api/tick", &[("cookie", &format!("a=b; {cookie}"))], "").is(200);
    site.send("POST /batch/api/tick", &[("cookie", &format!("{cookie}x"))], "").is(401);

    let sent = site.send("POST /batch/sign-in", &[FORM], &format!("token={TOKEN}&next=/schedules"));
    assert_eq!(sent.header("set-cookie"), linked.header("set-cookie"));
    let wrong = site.send("POST /batch/sign-in", &[FORM, HTML], "token=wrong").is(401);
    assert!(!wrong.has("That is not").headers.contains_key("set-cookie"));
}

#[test]
fn signing_in_never_leads_to_another_site() {
    let site = Site::new();
    for next in
        ["//other.example", "/%5Cother.example", "https://other.example", "/%09/other.example"]
    {
        let sent =
            site.send("POST /sign-in", &[FORM], &format!("token={TOKEN}&next={next}")).is(303);
        assert_matches!(sent.header("location"), "/" | "/other.example");
    }
}

#[test]
fn a_hosts_guard_takes_the_place_of_the_token() {
    let site = Site::nested(|web| {
        web.guard(|request| match request.headers.get("x-role").map(|role| role.as_bytes()) {
            Some(b"operator") => Access::Act,
            Some(b"viewer") => Access::Read,
            _ => Access::None,
        })
    });
    let (reads, actions) = (requests("/batch", true), requests("/batch", false));
    site.send("GET /", &[], "").is(200).has("the host");
    assert_refused(&site, &reads, &[BEARER], 403);
    assert_admitted(&site, &reads, &[("x-role", "viewer")]);
    assert_refused(&site, &actions, &[("x-role", "viewer")], 403);
    assert_admitted(&site, &actions, &[("x-role", "operator")]);
    assert_refused(
        &site,
        &actions,
        &[("x-role", "operator"), ("origin", "http://other.example")],
        403,
    );
    site.send("GET /batch", &[("x-role", "viewer")], "").has("href=\"/batch/jobs/billing\"");
}

#[test]
fn a_token_is_long_or_random() {
    let operator = Operator::builder().database(":memory:").build().unwrap();
    let web = || Web::new(&operator).unwrap();
    assert_ne!(web().token(), web().token());
    for unfit in ["", "fifteen-letters", "sixteen with gaps"] {
        assert!(web().with_token(unfit).is_err());
    }
}
