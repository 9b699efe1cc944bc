//! Gives every refusal one form, whoever made it: a page for a browser, and JSON for the rest.

use axum::Json;
use axum::extract::Request;
use axum::http::header::{self, ACCEPT, CONTENT_TYPE, HeaderName};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::visit::Visit;
use super::{MOST_BYTES, pages};
use crate::OperatorError;
use crate::database::mask_passwords;

pub(super) type Answer<T = Response> = Result<T, Failure>;

/// Pages load nothing from elsewhere, run no script but ours, and cannot be framed.
const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; \
         img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// Why a request was not carried out.
pub(super) struct Failure {
    pub(super) status: StatusCode,
    pub(super) message: String,
}

impl Failure {
    pub(super) fn new(status: StatusCode, message: impl AsRef<str>) -> Self {
        Self { status, message: mask_passwords(message.as_ref()) }
    }

    pub(super) fn bad_field(field: &str, why: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, format!("`{field}`: {why}"))
    }
}

impl From<OperatorError> for Failure {
    fn from(error: OperatorError) -> Self {
        let status = match error {
            OperatorError::Invalid(_) => StatusCode::BAD_REQUEST,
            OperatorError::ShuttingDown => StatusCode::SERVICE_UNAVAILABLE,
            _ if error.is_not_found() => StatusCode::NOT_FOUND,
            _ if error.is_refusal() => StatusCode::CONFLICT,
            _ => return crate::Error::new(error).into(),
        };
        Self::new(status, format!("{:#}", crate::Error::new(error)))
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        let failure = Self::new(StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}"));
        tracing::error!("a request failed: {}", failure.message);
        failure
    }
}

/// Plain text, as axum's own refusals are, until [`finish`] dresses it.
impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status, self.message).into_response()
    }
}

/// The outermost layer.
pub(super) async fn finish(request: Request, next: Next) -> Response {
    let accepts = request.headers().get(ACCEPT).and_then(|accept| accept.to_str().ok());
    let wants_page = accepts.is_some_and(|accept| accept.contains("text/html"))
        && !request.uri().path().starts_with("/api/");
    let mut response = next.run(request).await;
    let kind = response.headers().get(CONTENT_TYPE);
    if response.status() >= StatusCode::BAD_REQUEST
        && kind.is_none_or(|kind| kind.as_bytes().starts_with(b"text/plain"))
    {
        response = dress(response, wants_page).await;
    }
    response.headers_mut().extend(HEADERS.map(|(name, it)| (name, HeaderValue::from_static(it))));
    response
}

async fn dress(plain: Response, as_page: bool) -> Response {
    let (mut head, text) = plain.into_parts();
    let text = axum::body::to_bytes(text, usize::MAX).await.unwrap_or_default();
    let message = match head.status {
        StatusCode::PAYLOAD_TOO_LARGE => format!("the body is over {MOST_BYTES} bytes").into(),
        StatusCode::METHOD_NOT_ALLOWED => "this address does not take this method".into(),
        _ => String::from_utf8_lossy(&text),
    };
    let failure = Failure::new(head.status, message);
    if head.status == StatusCode::UNAUTHORIZED {
        head.headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    head.headers.remove(CONTENT_TYPE);
    head.headers.remove(header::CONTENT_LENGTH);
    match head.extensions.remove::<Visit>().filter(|_| as_page) {
        Some(visit) => (head, pages::refusal(&visit, &failure)).into_response(),
        None => (head, Json(json!({ "error": failure.message }))).into_response(),
    }
}
