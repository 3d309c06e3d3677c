//! What an operator chooses, and the choices that are refused.

use std::net::SocketAddr;
use std::time::Duration;

use tway_proto::Token;

#[derive(Clone)]
pub struct Settings {
    pub listen: SocketAddr,
    /// A second port that answers only health checks, without TLS or token.
    pub health_listen: Option<SocketAddr>,
    pub token: Option<Token>,
    /// Also accepted, while workers and clients move to a new token.
    pub previous_token: Option<Token>,
    pub tls: Option<Identity>,
    pub network_is_encrypted: bool,
    pub etcd: EtcdSettings,
    /// A folder or `s3://BUCKET/PREFIX` for requests, states and results, in place of etcd.
    pub blobs: Option<String>,
    /// The most bytes of one of those in etcd, after compression.
    pub max_in_etcd: usize,
    /// How long a leader or a worker may be silent.
    pub lease: Duration,
    /// How long a job stays after it has ended.
    pub keep: Duration,
    /// The most bytes in a request, or in the output of a task.
    pub max_payload: usize,
    /// The most jobs that have not ended.
    pub max_jobs: usize,
}

#[derive(Clone)]
pub struct EtcdSettings {
    pub endpoints: Vec<String>,
    pub prefix: String,
    /// etcd's `--quota-backend-bytes`.
    pub quota: u64,
    /// In PEM.
    pub authority: Option<Vec<u8>>,
    pub identity: Option<Identity>,
    /// A name and a password.
    pub user: Option<(String, String)>,
}

/// In PEM.
#[derive(Clone)]
pub struct Identity {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

impl Settings {
    pub const LEASE: Duration = Duration::from_secs(5);
    pub const KEEP: Duration = Duration::from_secs(24 * 60 * 60);
    pub const MAX_PAYLOAD: usize = 1 << 30;
    pub const MAX_IN_ETCD: usize = 64 << 20;
    pub const MAX_JOBS: usize = 1000;
    pub const ETCD_PREFIX: &str = "/tway";
    pub const ETCD_QUOTA: u64 = 2 << 30;

    pub fn new(listen: SocketAddr, endpoints: Vec<String>) -> Self {
        let (prefix, quota) = (Self::ETCD_PREFIX.into(), Self::ETCD_QUOTA);
        Self {
            listen,
            health_listen: None,
            token: None,
            previous_token: None,
            tls: None,
            network_is_encrypted: false,
            etcd: EtcdSettings { endpoints, prefix, quota, authority: None, identity: None, user: None },
            blobs: None,
            max_in_etcd: Self::MAX_IN_ETCD,
            lease: Self::LEASE,
            keep: Self::KEEP,
            max_payload: Self::MAX_PAYLOAD,
            max_jobs: Self::MAX_JOBS,
        }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let (listen, exposed) = (self.listen, !self.listen.ip().is_loopback());
        if self.previous_token.is_some() && self.token.is_none() {
            return Err("--previous-token-file needs the new token too; pass --token-file".into());
        }
        if exposed && self.token.is_none() {
            return Err(format!("other machines can reach {listen}, so it needs a token; pass --token-file"));
        }
        if exposed && self.tls.is_none() && !self.network_is_encrypted {
            return Err(format!(
                "other machines can reach {listen}, so it needs TLS; pass --tls-cert and --tls-key, or \
                 --network-is-encrypted"
            ));
        }
        if !(2..=3600).contains(&self.lease.as_secs()) {
            return Err("the lease must be from 2s to 1h".into());
        }
        let is_url = |text: &String| text.parse::<tonic::transport::Uri>().is_ok_and(|url| url.host().is_some());
        if self.etcd.endpoints.is_empty() || !self.etcd.endpoints.iter().all(is_url) {
            return Err("name etcd's members by URLs such as http://127.0.0.1:2379".into());
        }
        Ok(())
    }
}
