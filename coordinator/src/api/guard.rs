//! Who may use the port.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use tonic::Status;

use crate::Node;

pub(super) async fn check(State(node): State<Arc<Node>>, request: Request, next: Next) -> Response {
    let is_grpc = text(&request, header::CONTENT_TYPE).is_some_and(|kind| kind.starts_with("application/grpc"));
    // Another site can make a browser post here, but not with gRPC's content type.
    if !is_grpc && !matches!(*request.method(), Method::GET | Method::HEAD) {
        return StatusCode::METHOD_NOT_ALLOWED.into_response();
    }
    let mut accepted = node.settings.token.iter().chain(&node.settings.previous_token);
    let (code, refusal) = match &node.settings.token {
        Some(_) if !offered_token(&request).is_some_and(|offered| accepted.any(|token| token.matches(&offered))) => {
            (StatusCode::UNAUTHORIZED, "the token is missing or wrong; set TWAY_TOKEN or pass --token-file")
        }
        // Another site can also point its own name at 127.0.0.1.
        None if !names_loopback(&request) => {
            (StatusCode::FORBIDDEN, "without a token, this coordinator answers only as localhost or 127.0.0.1")
        }
        _ => return next.run(request).await,
    };
    if is_grpc {
        return Status::unauthenticated(refusal).into_http();
    }
    (code, [(header::WWW_AUTHENTICATE, r#"Basic realm="tway: the token is the password""#)], refusal).into_response()
}

fn text(request: &Request, name: header::HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}

/// Programs send it as a bearer token, and browsers as the password of any user.
fn offered_token(request: &Request) -> Option<Vec<u8>> {
    let (scheme, credentials) = text(request, header::AUTHORIZATION)?.split_once(' ')?;
    match &*scheme.to_ascii_lowercase() {
        "bearer" => Some(credentials.into()),
        "basic" => Some(BASE64_STANDARD.decode(credentials).ok()?.splitn(2, |&byte| byte == b':').nth(1)?.into()),
        _ => None,
    }
}

fn names_loopback(request: &Request) -> bool {
    let authority = request.uri().authority().cloned();
    let authority = authority.or_else(|| text(request, header::HOST)?.parse::<Authority>().ok());
    authority.is_some_and(|authority| tway_proto::is_loopback(authority.host()))
}
