//! How workers and clients reach the coordinators.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Uri};
use tonic::{Request, Status};

use crate::Token;

/// HTTP/2 pings notice a peer that is silent.
pub const PING_INTERVAL: Duration = Duration::from_secs(2);
pub const PING_TIMEOUT: Duration = Duration::from_secs(4);
/// The bytes in flight on a connection.
pub const WINDOW: u32 = 4 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

pub type Connection = InterceptedService<Channel, Authorize>;

#[derive(Clone)]
pub struct Authorize(Option<Token>);

impl Interceptor for Authorize {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(token) = &self.0 {
            request.metadata_mut().insert("authorization", token.header());
        }
        Ok(request)
    }
}

/// The coordinators of one cluster, one of which is being tried.
#[derive(Clone)]
pub struct Link {
    endpoints: Vec<Endpoint>,
    token: Option<Token>,
}

impl Link {
    /// `authority` is the PEM certificate to trust in place of the system's. The token goes to another machine without
    /// TLS only if `network_is_encrypted`.
    pub fn new(
        urls: &[String],
        token: Option<Token>,
        authority: Option<&[u8]>,
        network_is_encrypted: bool,
    ) -> Result<Self, String> {
        let endpoint = |url: &str| {
            let malformed = || format!("`{url}` is not a coordinator's URL; write one like http://127.0.0.1:7470");
            let uri: Uri = url.parse().map_err(|_| malformed())?;
            let host = uri.host().ok_or_else(malformed)?;
            let endpoint = Endpoint::from(uri.clone())
                .http2_keep_alive_interval(PING_INTERVAL)
                .keep_alive_timeout(PING_TIMEOUT)
                .keep_alive_while_idle(true)
                .initial_stream_window_size(WINDOW)
                .initial_connection_window_size(WINDOW)
                .tcp_nodelay(true);
            match uri.scheme_str() {
                Some("https") => {
                    let tls = match authority {
                        Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
                        None => ClientTlsConfig::new().with_native_roots(),
                    };
                    let tls = tls.domain_name(host.trim_matches(['[', ']']));
                    endpoint.tls_config(tls).map_err(|error| format!("cannot set up TLS: {}", root_cause(&error)))
                }
                Some("http") if token.is_some() && !network_is_encrypted && !is_loopback(host) => Err(format!(
                    "the token would travel to {url} in the clear; use https, or pass --network-is-encrypted"
                )),
                Some("http") => Ok(endpoint),
                _ => Err(malformed()),
            }
        };
        let endpoints = urls.iter().map(|url| endpoint(url.trim())).collect::<Result<Vec<_>, _>>()?;
        if endpoints.is_empty() {
            return Err("name at least one coordinator".into());
        }
        Ok(Self { endpoints, token })
    }

    /// The coordinator that is being tried.
    pub fn url(&self) -> String {
        self.endpoints[0].uri().to_string().trim_end_matches('/').to_owned()
    }

    pub fn coordinators(&self) -> usize {
        self.endpoints.len()
    }

    pub fn try_next(&mut self) {
        self.endpoints.rotate_left(1);
    }

    pub async fn connect(&self) -> Result<Connection, Status> {
        match tokio::time::timeout(CONNECT_TIMEOUT, self.endpoints[0].connect()).await {
            Ok(Ok(channel)) => Ok(InterceptedService::new(channel, Authorize(self.token.clone()))),
            Ok(Err(error)) => Err(Status::unavailable(root_cause(&error))),
            Err(_) => Err(Status::unavailable("no answer")),
        }
    }
}

/// Whether the host of a URL is this machine.
pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// What went wrong, for people.
pub fn describe(status: &Status) -> String {
    status.source().map_or_else(|| status.message().to_owned(), root_cause)
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// Pauses that grow, and are random so that those who failed together do not come back together.
#[derive(Default)]
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    pub fn pause(&mut self) -> Duration {
        let longest = (50 << self.failures.min(5)).min(1000);
        self.failures += 1;
        Duration::from_millis(fastrand::u64(longest / 4..=longest))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn pauses_grow_to_a_second_and_differ() {
        let mut backoff = Backoff::default();
        let pauses: Vec<_> = (0..100).map(|_| backoff.pause().as_millis()).collect();
        assert!(pauses[0] <= 50 && pauses[5..].iter().all(|pause| (250..=1000).contains(pause)));
        assert!(pauses.iter().collect::<BTreeSet<_>>().len() > 50);
    }

    #[test]
    fn a_token_leaves_the_machine_only_encrypted() {
        let link = |url: &str, encrypted| Link::new(&[url.into()], Token::new(&"x".repeat(16)).ok(), None, encrypted);
        assert!(link("http://tway.invalid:7470", false).is_err_and(|error| error.contains("in the clear")));
        assert!(link("http://tway.invalid:7470", true).is_ok());
        assert!(link("http://[::1]:7470", false).is_ok() && link("http://localhost:7470/", false).is_ok());
        assert!(link("127.0.0.1:7470", false).is_err_and(|error| error.contains("write one like")));
    }
}
