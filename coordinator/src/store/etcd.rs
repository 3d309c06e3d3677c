//! The connection to etcd, one member at a time, and the care of its space.

use std::time::Duration;

use etcd_client::{AlarmAction, AlarmOptions, AlarmType, Client, CompactionOptions, ConnectOptions, TlsOptions};
use parking_lot::Mutex;
use tonic::Code;
use tonic::transport::{Certificate, Identity};

use super::Error;
use crate::EtcdSettings;

const CALL_TIMEOUT: Duration = Duration::from_secs(5);
const MAINTENANCE_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) struct Etcd {
    endpoints: Vec<String>,
    options: ConnectOptions,
    prefix: String,
    quota: u64,
    /// The member in use, and the connection to it.
    current: Mutex<(usize, Option<Client>)>,
}

impl From<etcd_client::Error> for Error {
    fn from(error: etcd_client::Error) -> Self {
        match error {
            etcd_client::Error::GRpcStatus(status) if status.message().contains("space exceeded") => Self::Full,
            etcd_client::Error::GRpcStatus(status) if status.code() == Code::Cancelled => no_answer(),
            etcd_client::Error::GRpcStatus(status) => Self::Etcd(tway_proto::describe(&status)),
            other => Self::Etcd(other.to_string()),
        }
    }
}

fn no_answer() -> Error {
    Error::Etcd("no answer in time".into())
}

impl Etcd {
    pub fn new(settings: &EtcdSettings) -> Self {
        let mut options = ConnectOptions::new()
            .with_connect_timeout(Duration::from_secs(2))
            .with_require_leader(true)
            .with_auto_token_refresh(true);
        if let Some((user, password)) = &settings.user {
            options = options.with_user(user, password);
        }
        let has_tls_files = settings.authority.is_some() || settings.identity.is_some();
        if has_tls_files || settings.endpoints.iter().any(|url| url.starts_with("https:")) {
            let mut tls = match &settings.authority {
                Some(pem) => TlsOptions::new().ca_certificate(Certificate::from_pem(pem)),
                None => TlsOptions::new().with_native_roots(),
            };
            if let Some(identity) = &settings.identity {
                tls = tls.identity(Identity::from_pem(&identity.certificate, &identity.key));
            }
            options = options.with_tls(tls);
        }
        let prefix = settings.prefix.trim_end_matches('/').to_owned();
        let endpoints = settings.endpoints.clone();
        Self { endpoints, options, prefix, quota: settings.quota, current: Mutex::default() }
    }

    pub fn key(&self, name: &str) -> String {
        format!("{}/{name}", self.prefix)
    }

    pub async fn call<T, F>(&self, request: impl FnOnce(Client) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, etcd_client::Error>>,
    {
        self.call_within(CALL_TIMEOUT, request).await
    }

    /// After a failure, which may still have been applied, the next call goes to the next member.
    pub async fn call_within<T, F>(&self, limit: Duration, request: impl FnOnce(Client) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, etcd_client::Error>>,
    {
        let (member, known) = self.current.lock().clone();
        let attempt = async {
            let client = match known {
                Some(client) => client,
                None => {
                    let client = self.connect(member).await?;
                    *self.current.lock() = (member, Some(client.clone()));
                    client
                }
            };
            Ok(request(client).await?)
        };
        let result = tokio::time::timeout(limit, attempt).await.unwrap_or_else(|_| Err(no_answer()));
        let mut current = self.current.lock();
        if matches!(result, Err(Error::Etcd(_))) && current.0 == member {
            *current = ((member + 1) % self.endpoints.len(), None);
        }
        result
    }

    async fn connect(&self, member: usize) -> Result<Client, Error> {
        Ok(Client::connect([&self.endpoints[member]], Some(self.options.clone())).await?)
    }

    /// Keeps the last quarter of the quota for the jobs that are running, and for elections.
    pub async fn check_room(&self, bytes: usize) -> Result<(), Error> {
        let status = self.call(|mut client| async move { client.status().await }).await?;
        let used = status.raft_used_db_size() as u64;
        if used + bytes as u64 > self.quota / 4 * 3 { Err(Error::Full) } else { Ok(()) }
    }

    /// etcd keeps every old value until it is compacted, and stays read-only after it was full until it is told not to.
    pub async fn reclaim_space(&self) -> Result<(), Error> {
        let status = self.call(|mut client| async move { client.status().await }).await?;
        let alarmed = status.errors().iter().any(|error| error.contains("NOSPACE"));
        if !alarmed && (status.raft_used_db_size() as u64) < self.quota / 2 {
            return Ok(());
        }
        let revision = status.header().map_or(0, |header| header.revision());
        self.call_within(MAINTENANCE_TIMEOUT, |mut client| async move {
            match client.compact(revision, Some(CompactionOptions::new().with_physical())).await {
                // It is compacted already.
                Err(etcd_client::Error::GRpcStatus(status)) if status.code() == Code::OutOfRange => Ok(()),
                compacted => compacted.map(drop),
            }
        })
        .await?;
        let mut outcome = Ok(());
        for member in (0..self.endpoints.len()).filter(|_| alarmed) {
            let lifted = tokio::time::timeout(MAINTENANCE_TIMEOUT, self.lift_alarm(member)).await;
            outcome = outcome.and(lifted.unwrap_or_else(|_| Err(no_answer())));
        }
        outcome
    }

    async fn lift_alarm(&self, member: usize) -> Result<(), Error> {
        let mut client = self.connect(member).await?;
        client.defragment().await?;
        if client.status().await?.db_size() as u64 > self.quota / 10 * 9 {
            return Err(Error::Full);
        }
        for alarm in client.alarm(AlarmAction::Get, AlarmType::Nospace, None).await?.alarms() {
            let mut options = AlarmOptions::new();
            options.with_member(alarm.member_id());
            client.alarm(AlarmAction::Deactivate, AlarmType::Nospace, Some(options)).await?;
            tracing::info!("etcd has space again");
        }
        Ok(())
    }
}
