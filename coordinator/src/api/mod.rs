//! The one port: gRPC for clients and workers, the status page, metrics and health.

mod guard;
mod jobs;
mod page;
mod rows;
mod workers;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Router, middleware};
use tonic::service::Routes;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, Server, ServerTlsConfig};
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;
use tway_proto::jobs_server::{self, JobsServer};
use tway_proto::workers_server::WorkersServer;
use tway_proto::{PING_INTERVAL, PING_TIMEOUT, WINDOW};

use crate::{Error, Node};

const MAX_CALLS_ON_A_CONNECTION: u32 = 64;

/// Opens the ports. The future serves them, and ends only on an error.
pub(crate) fn bind(node: &Arc<Node>) -> Result<(SocketAddr, impl Future<Output = Error> + use<>), Error> {
    let (reporter, health) = tonic_health::server::health_reporter();
    let probes = Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(ready));
    let probes = probes.route("/electionz", get(in_election));
    let probes = Routes::from(probes.with_state(node.clone())).add_service(health).into_axum_router();
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(tway_proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let pages = Router::new().route("/", get(page::show)).route("/metrics", get(metrics));
    let guarded = Routes::from(pages.with_state(node.clone()))
        .add_service(JobsServer::new(jobs::Service::new(node.clone())))
        .add_service(WorkersServer::new(workers::Service(node.clone())))
        .add_service(rows::service(node.clone()))
        .add_service(reflection().build_v1().expect("the descriptors are valid"))
        .add_service(reflection().build_v1alpha().expect("the descriptors are valid"))
        .into_axum_router()
        .route_layer(middleware::from_fn_with_state(node.clone(), guard::check));

    let mut main = server();
    if let Some(tls) = &node.settings.tls {
        let config = ServerTlsConfig::new().identity(Identity::from_pem(&tls.certificate, &tls.key));
        main = main.tls_config(config.timeout(PING_TIMEOUT)).map_err(|error| {
            let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
            Error::Settings(format!("cannot use --tls-cert and --tls-key, which must be PEM files: {cause}"))
        })?;
    }
    let (address, incoming) = listen(node.settings.listen)?;
    let main = main.add_routes(guarded.merge(probes.clone()).into()).serve_with_incoming(incoming);
    let probe_port = node.settings.health_listen.map(listen).transpose()?;
    let node = node.clone();
    let serve = async move {
        let probing = async {
            let (_, incoming) = probe_port?;
            Some(server().add_routes(probes.into()).serve_with_incoming(incoming).await)
        };
        let ended = tokio::select! {
            ended = main => ended,
            Some(ended) = probing => ended,
            () = report_role(&node, reporter) => Ok(()),
        };
        Error::CouldNotRun(format!("the server has stopped: {ended:?}"))
    };
    Ok((address, serve))
}

fn server() -> Server {
    Server::builder()
        .accept_http1(true)
        .http2_keepalive_interval(Some(5 * PING_INTERVAL))
        .http2_keepalive_timeout(Some(5 * PING_TIMEOUT))
        .initial_stream_window_size(WINDOW)
        .initial_connection_window_size(WINDOW)
        .max_concurrent_streams(MAX_CALLS_ON_A_CONNECTION)
}

fn listen(address: SocketAddr) -> Result<(SocketAddr, TcpIncoming), Error> {
    let bound = TcpIncoming::bind(address).and_then(|incoming| Ok((incoming.local_addr()?, incoming)));
    let (address, incoming) =
        bound.map_err(|error| Error::CouldNotRun(format!("cannot listen on {address}: {error}")))?;
    Ok((address, incoming.with_nodelay(Some(true)).with_keepalive(Some(5 * PING_TIMEOUT))))
}

/// The process is always healthy, and the `Jobs` service only on the leader.
async fn report_role(node: &Node, reporter: HealthReporter) {
    let mut role = node.role.subscribe();
    loop {
        let status = if role.borrow_and_update().is_ok() { ServingStatus::Serving } else { ServingStatus::NotServing };
        reporter.set_service_status(jobs_server::SERVICE_NAME, status).await;
        if role.changed().await.is_err() {
            return;
        }
    }
}

async fn ready(State(node): State<Arc<Node>>) -> impl IntoResponse {
    if node.term().is_ok() { (StatusCode::OK, "leader\n") } else { (StatusCode::SERVICE_UNAVAILABLE, "not leader\n") }
}

/// A rolling restart may go on once this is so.
async fn in_election(State(node): State<Arc<Node>>) -> impl IntoResponse {
    let takes_part = node.term().is_ok() || node.follows.load(Ordering::Relaxed);
    if takes_part {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "neither leader nor standby\n")
    }
}

async fn metrics(State(node): State<Arc<Node>>) -> impl IntoResponse {
    let text = node.metrics.render(node.term().ok().as_deref());
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}
