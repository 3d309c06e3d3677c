//! `tway coordinator`

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::Args;
use humantime::Duration;
use tokio::runtime::Builder;
use tway_coordinator::{EtcdSettings, Identity, Settings};

use crate::exit::{Answer, Trouble};
use crate::reload;
use crate::service::{LogArguments, TokenArguments, block_on, read, registry, secret, token};

pub const LISTEN: &str = "127.0.0.1:7470";

/// Lead a cluster, or stand by to
#[derive(Args)]
pub struct Coordinator {
    /// Serve the API, the status page and metrics here; any address but loopback needs a token and TLS
    #[arg(long, value_name = "HOST:PORT", env = "TWAY_LISTEN", default_value = LISTEN, value_parser = address)]
    listen: SocketAddr,

    /// Also answer health checks here, without TLS or token
    #[arg(long, value_name = "HOST:PORT", env = "TWAY_HEALTH_LISTEN", value_parser = address)]
    health_listen: Option<SocketAddr>,

    /// Serve TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", env = "TWAY_TLS_CERT", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// The PEM key of --tls-cert
    #[arg(long, value_name = "FILE", env = "TWAY_TLS_KEY", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// Keep requests, states and results in a shared folder or in s3://BUCKET/PREFIX [default: in etcd]
    #[arg(long, value_name = "URL", env = "TWAY_BLOBS")]
    blobs: Option<String>,

    /// How long a job stays after it has ended
    #[arg(long, value_name = "DURATION", env = "TWAY_KEEP", default_value_t = Settings::KEEP.into())]
    keep: Duration,

    /// How long a leader or a worker may be silent
    #[arg(long, value_name = "DURATION", env = "TWAY_LEASE", default_value_t = Settings::LEASE.into())]
    lease: Duration,

    /// The most jobs that have not ended
    #[arg(long, value_name = "N", env = "TWAY_MAX_JOBS", default_value_t = Settings::MAX_JOBS)]
    max_jobs: usize,

    /// The largest request, and the largest output of a task
    #[arg(long, value_name = "SIZE", env = "TWAY_MAX_PAYLOAD", default_value_t = ByteSize(Settings::MAX_PAYLOAD as u64))]
    max_payload: ByteSize,

    #[command(flatten)]
    log: LogArguments,

    #[command(flatten)]
    token: TokenArguments,

    /// Also accept the token in this file, while others move to a new one [default: TWAY_PREVIOUS_TOKEN]
    #[arg(long, value_name = "FILE", env = "TWAY_PREVIOUS_TOKEN_FILE", help_heading = "Cluster")]
    previous_token_file: Option<PathBuf>,

    #[command(flatten)]
    etcd: EtcdArguments,
}

#[derive(Args)]
#[command(next_help_heading = "etcd")]
struct EtcdArguments {
    /// etcd's members
    #[arg(long, value_name = "URL[,URL...]", env = "TWAY_ETCD", value_delimiter = ',', required = true)]
    etcd: Vec<String>,

    /// The start of this cluster's keys
    #[arg(long, value_name = "KEY", env = "TWAY_ETCD_PREFIX", default_value = Settings::ETCD_PREFIX)]
    etcd_prefix: String,

    /// etcd's --quota-backend-bytes; new jobs are refused at three quarters of it
    #[arg(long, value_name = "SIZE", env = "TWAY_ETCD_QUOTA", default_value_t = ByteSize(Settings::ETCD_QUOTA))]
    etcd_quota: ByteSize,

    /// Trust this PEM certificate [default: the system's authorities]
    #[arg(long, value_name = "FILE", env = "TWAY_ETCD_CA")]
    etcd_ca: Option<PathBuf>,

    /// Show etcd this PEM certificate
    #[arg(long, value_name = "FILE", env = "TWAY_ETCD_CERT", requires = "etcd_key")]
    etcd_cert: Option<PathBuf>,

    /// The PEM key of --etcd-cert
    #[arg(long, value_name = "FILE", env = "TWAY_ETCD_KEY", requires = "etcd_cert")]
    etcd_key: Option<PathBuf>,

    /// Log in as this user
    #[arg(long, value_name = "NAME", env = "TWAY_ETCD_USER")]
    etcd_user: Option<String>,

    /// A file with the user's password [default: the password in TWAY_ETCD_PASSWORD]
    #[arg(long, value_name = "FILE", env = "TWAY_ETCD_PASSWORD_FILE", requires = "etcd_user")]
    etcd_password_file: Option<PathBuf>,
}

impl Coordinator {
    pub fn run(self) -> Result<Answer, Trouble> {
        self.log.start();
        let EtcdArguments { etcd_ca, etcd_cert, etcd_key, etcd_password_file, .. } = &self.etcd;
        let own = [&self.token.file(), &self.previous_token_file, &self.tls_cert, &self.tls_key];
        let files = own.into_iter().chain([etcd_ca, etcd_cert, etcd_key, etcd_password_file]).flatten().cloned();
        reload::serve(
            &files.collect::<Vec<_>>(),
            || self.settings(),
            |settings, stop| {
                block_on(Builder::new_multi_thread(), async {
                    Ok(tway_coordinator::run(settings, registry(), stop).await?)
                })
            },
        )
    }

    fn settings(&self) -> Result<Settings, Trouble> {
        Ok(Settings {
            listen: self.listen,
            health_listen: self.health_listen,
            token: self.token.token()?,
            previous_token: token(self.previous_token_file.as_deref(), "TWAY_PREVIOUS_TOKEN")?,
            tls: identity(&self.tls_cert, &self.tls_key)?,
            network_is_encrypted: self.token.network_is_encrypted,
            etcd: self.etcd.settings()?,
            blobs: self.blobs.clone(),
            lease: self.lease.into(),
            keep: self.keep.into(),
            max_payload: self.max_payload.as_u64().try_into().unwrap_or(usize::MAX),
            max_jobs: self.max_jobs,
            max_in_etcd: Settings::MAX_IN_ETCD,
        })
    }
}

impl EtcdArguments {
    fn settings(&self) -> Result<EtcdSettings, Trouble> {
        let password = secret(self.etcd_password_file.as_deref(), "TWAY_ETCD_PASSWORD")?;
        if self.etcd_user.is_some() && password.is_none() {
            return Err(Trouble::BadInput("--etcd-user needs --etcd-password-file or TWAY_ETCD_PASSWORD".into()));
        }
        Ok(EtcdSettings {
            endpoints: self.etcd.clone(),
            prefix: self.etcd_prefix.clone(),
            quota: self.etcd_quota.as_u64(),
            authority: self.etcd_ca.as_deref().map(read).transpose()?,
            identity: identity(&self.etcd_cert, &self.etcd_key)?,
            user: self.etcd_user.clone().zip(password),
        })
    }
}

fn identity(certificate: &Option<PathBuf>, key: &Option<PathBuf>) -> Result<Option<Identity>, Trouble> {
    let (Some(certificate), Some(key)) = (certificate, key) else { return Ok(None) };
    Ok(Some(Identity { certificate: read(certificate)?, key: read(key)? }))
}

pub fn address(text: &str) -> std::io::Result<SocketAddr> {
    text.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6).ok_or(std::io::ErrorKind::NotFound.into())
}

impl From<tway_coordinator::Error> for Trouble {
    fn from(error: tway_coordinator::Error) -> Self {
        match error {
            tway_coordinator::Error::Settings(message) => Self::BadInput(message),
            tway_coordinator::Error::CouldNotRun(message) => Self::CouldNotRun(message),
        }
    }
}
