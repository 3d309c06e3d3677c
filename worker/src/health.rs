//! The port that answers health checks. It shares a thread with the heartbeats, so it falls silent when they do.

use std::net::SocketAddr;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::sync::watch;

/// Opens the port, if there is one. The future serves it, and ends only on an error.
pub(crate) async fn serve(
    address: Option<SocketAddr>,
    joined: watch::Receiver<bool>,
) -> Result<impl Future<Output = String>, String> {
    let listener = match address {
        Some(address) => {
            Some(TcpListener::bind(address).await.map_err(|error| format!("cannot listen on {address}: {error}"))?)
        }
        None => None,
    };
    let ready = async move || {
        if *joined.borrow() { (StatusCode::OK, "joined\n") } else { (StatusCode::SERVICE_UNAVAILABLE, "no leader\n") }
    };
    let routes = Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(ready));
    Ok(async {
        let Some(listener) = listener else { return std::future::pending().await };
        format!("the health port has closed: {:?}", axum::serve(listener, routes).await)
    })
}
