//! The shared secret, and the cookie in which a browser keeps it.

use anyhow::{Context, anyhow, ensure};
use axum::http::header::{AUTHORIZATION, COOKIE};
use axum::http::request::Parts;
use subtle::ConstantTimeEq;

use super::Web;
use super::visit::{encode, header, host};
use crate::Result;

const LEAST_CHARS: usize = 16;

/// It has no `Debug`, so that no log can hold it.
pub(super) struct Token(String);

impl Token {
    pub(super) fn new(text: String) -> Result<Self> {
        ensure!(
            text.len() >= LEAST_CHARS && text.bytes().all(|byte| byte.is_ascii_graphic()),
            "a token is {LEAST_CHARS} or more printable ASCII characters, without spaces; \
             `openssl rand -hex 16` makes one"
        );
        Ok(Self(text))
    }

    pub(super) fn from_environment() -> Result<Option<Self>> {
        let text = std::env::var_os(Web::TOKEN_VARIABLE);
        let token = text.map(|text| Self::new(text.to_string_lossy().trim().to_owned()));
        token.transpose().context(Web::TOKEN_VARIABLE)
    }

    pub(super) fn random() -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| anyhow!("cannot make a token: {error}"))?;
        Ok(Self(format!("{:032x}", u128::from_le_bytes(bytes))))
    }

    pub(super) fn reveal(&self) -> &str {
        &self.0
    }

    pub(super) fn is(&self, given: &str) -> bool {
        same(&self.0, given.trim())
    }

    /// Whether the request's `Authorization` is this token, if it has a bearer's.
    pub(super) fn is_bearer_of(&self, request: &Parts) -> Option<bool> {
        let (scheme, given) = header(request, AUTHORIZATION)?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| self.is(given))
    }

    pub(super) fn is_in_cookie_of(&self, request: &Parts) -> bool {
        let expected = self.cookie(request);
        let lines = request.headers.get_all(COOKIE).iter();
        let mut cookies = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        cookies.any(|cookie| same(&expected, cookie.trim_ascii()))
    }

    /// `name=value`. Browsers share a host's cookies among its ports, so the name has the port.
    pub(super) fn cookie(&self, request: &Parts) -> String {
        let port = host(request).and_then(|host| host.port_u16()).unwrap_or_default();
        format!("batch-{port}={}", encode(&self.0))
    }
}

fn same(expected: &str, given: impl AsRef<[u8]>) -> bool {
    expected.as_bytes().ct_eq(given.as_ref()).into()
}
