//! What a request says of where it was sent, and the links that follow from that.

use axum::extract::OriginalUri;
use axum::http::header::{AsHeaderName, HOST};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};

use super::Access;

/// One request, as the guard has judged it.
#[derive(Clone)]
pub(super) struct Visit {
    /// The path under which the router is nested; empty if it is not.
    base: String,
    /// The path under that.
    pub(super) path: String,
    pub(super) access: Access,
    /// Whether the token would give more access.
    pub(super) can_sign_in: bool,
    pub(super) gave_wrong_token: bool,
}

impl Visit {
    pub(super) fn of(request: &Parts) -> Self {
        let path = request.uri.path();
        let whole = request.extensions.get::<OriginalUri>().map_or(path, |uri| uri.path());
        let base = whole.trim_suffix(path).to_owned();
        Self {
            base,
            path: path.to_owned(),
            access: Access::None,
            can_sign_in: false,
            gave_wrong_token: false,
        }
    }

    pub(super) fn may_act(&self) -> bool {
        self.access == Access::Act
    }

    /// The address of a path of this router. Whatever `path` is, it stays on this server.
    pub(super) fn link(&self, path: &str) -> String {
        match (path.trim_start_matches(['/', '\\']), self.base.as_str()) {
            ("", base) if !base.is_empty() => base.to_owned(),
            (path, base) => format!("{base}/{path}"),
        }
    }

    pub(super) fn job(&self, name: &str) -> String {
        self.link(&format!("jobs/{}", encode(name)))
    }

    pub(super) fn execution(&self, id: i64) -> String {
        self.link(&format!("executions/{id}"))
    }
}

/// Text as one segment of a path, or as a value in a query or a cookie.
pub(super) fn encode(text: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED)
}

/// A header that is not ASCII counts as there, and empty.
pub(super) fn header(request: &Parts, name: impl AsHeaderName) -> Option<&str> {
    request.headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// HTTP/2 has it in the URI.
pub(super) fn host(request: &Parts) -> Option<Authority> {
    header(request, HOST).map_or(request.uri.authority().cloned(), |host| host.parse().ok())
}
