//! Who leads: the holder of one key, which lives as long as its lease.
//!
//! A standby polls that key. So it holds no lease that could expire while it waits, and no watch that a compaction
//! could end.

use std::sync::Arc;
use std::time::{Duration, Instant};

use etcd_client::{Compare, CompareOp, PutOptions, Txn, TxnOp};
use parking_lot::Mutex;

use super::{Error, Etcd};

const RETRY: Duration = Duration::from_millis(100);

pub(crate) struct Candidate {
    etcd: Arc<Etcd>,
    name: String,
    lease: Duration,
    /// The last lease, until it is known to be revoked.
    lease_id: Option<i64>,
}

pub(crate) enum Vote {
    Won(Arc<Leadership>),
    LedBy(String),
}

pub(crate) struct Leadership {
    pub etcd: Arc<Etcd>,
    /// The revision that created the key. It grows with each leader.
    pub epoch: i64,
    lease_id: i64,
    lease: Duration,
    /// Counted from before each renewal was sent, so it is never later than etcd's own deadline.
    valid_until: Mutex<Instant>,
}

impl Candidate {
    pub fn new(etcd: Arc<Etcd>, name: String, lease: Duration) -> Self {
        Self { etcd, name, lease, lease_id: None }
    }

    pub async fn stand(&mut self) -> Result<Vote, Error> {
        self.resign().await?;
        let key = &*self.etcd.key("leader");
        let leader = self.etcd.call_within(self.lease / 2, |mut etcd| async move { etcd.get(key, None).await }).await?;
        if let Some(leader) = leader.kvs().first() {
            return Ok(Vote::LedBy(String::from_utf8_lossy(leader.value()).into_owned()));
        }
        let (asked, seconds) = (Instant::now(), self.lease.as_secs_f64().ceil() as i64);
        let granted = self.etcd.call(|mut etcd| async move { etcd.lease_grant(seconds, None).await }).await?;
        let (lease_id, lease) = (*self.lease_id.insert(granted.id()), Duration::from_secs(granted.ttl() as u64));
        let claim = Txn::new().when([Compare::create_revision(key, CompareOp::Equal, 0)]).and_then([TxnOp::put(
            key,
            &*self.name,
            Some(PutOptions::new().with_lease(lease_id)),
        )]);
        let claimed = self.etcd.call(|mut etcd| async move { etcd.txn(claim).await }).await?;
        let Some(epoch) = claimed.header().filter(|_| claimed.succeeded()).map(|header| header.revision()) else {
            return Ok(Vote::LedBy("another coordinator".into()));
        };
        let (etcd, valid_until) = (self.etcd.clone(), Mutex::new(asked + lease));
        Ok(Vote::Won(Arc::new(Leadership { etcd, epoch, lease_id, lease, valid_until })))
    }

    /// Spares the next leader the wait for the lease to expire.
    pub async fn resign(&mut self) -> Result<(), Error> {
        let Some(id) = self.lease_id else { return Ok(()) };
        let revoked = self.etcd.call_within(self.lease / 2, |mut etcd| async move {
            match etcd.lease_revoke(id).await {
                Err(etcd_client::Error::GRpcStatus(status)) if status.code() == tonic::Code::NotFound => Ok(()),
                revoked => revoked.map(drop),
            }
        });
        revoked.await?;
        self.lease_id = None;
        Ok(())
    }
}

impl Leadership {
    fn time_left(&self) -> Duration {
        self.valid_until.lock().saturating_duration_since(Instant::now())
    }

    pub fn holds(&self) -> bool {
        !self.time_left().is_zero()
    }

    /// Renews the lease, and returns only with the reason why it is lost.
    pub async fn keep(&self) -> Error {
        let (id, mut trouble) = (self.lease_id, None);
        loop {
            tokio::time::sleep(self.time_left().min(if trouble.is_some() { RETRY } else { self.lease / 5 })).await;
            if !self.holds() {
                return trouble.unwrap_or(Error::Deposed);
            }
            // Opening the stream renews the lease once, and fails if etcd answers that it has expired.
            let renew = |mut etcd: etcd_client::Client| async move { etcd.lease_keep_alive(id).await.map(drop) };
            let asked = Instant::now();
            trouble = self.etcd.call_within(self.time_left().min(self.lease / 3), renew).await.err();
            if trouble.is_none() && self.holds() {
                *self.valid_until.lock() = asked + self.lease;
            }
        }
    }

    /// The only way to write: etcd applies the operations only if this leader's key is still there.
    pub async fn write(&self, operations: impl Into<Vec<TxnOp>>) -> Result<(), Error> {
        let fence = Compare::create_revision(self.etcd.key("leader"), CompareOp::Equal, self.epoch);
        let fenced = Txn::new().when([fence]).and_then(operations);
        if self.etcd.call(|mut etcd| async move { etcd.txn(fenced).await }).await?.succeeded() {
            return Ok(());
        }
        *self.valid_until.lock() = Instant::now();
        Err(Error::Deposed)
    }
}
