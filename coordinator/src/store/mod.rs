//! What outlives a leader: records in etcd, and the blobs that they name.

mod blobs;
mod election;
mod etcd;
mod runs;

use std::sync::Arc;

use etcd_client::{GetOptions, KeyValue, TxnOp};
use object_store::ObjectStore;
use prost::Message;
use tway_proto::{ClusterRecord, JobRecord};

pub(crate) use blobs::{Packed, open_objects};
pub(crate) use election::{Candidate, Leadership, Vote};
pub(crate) use etcd::Etcd;
pub(crate) use runs::RESULTS_IN_A_WRITE;

const FORMAT: u32 = 1;
/// Keys in one reply, which must stay below 4 MiB.
const PAGE: i64 = 200;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("etcd is not available ({0})")]
    Etcd(String),
    #[error("etcd is too full; wait for finished jobs to expire, raise its quota and --etcd-quota, or use --blobs")]
    Full,
    #[error("this coordinator is no longer the leader")]
    Deposed,
    #[error("the blob store is not available ({0})")]
    Objects(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("{0}")]
    Unreadable(String),
}

impl Error {
    pub fn is_final(&self) -> bool {
        matches!(self, Self::TooLarge(_) | Self::Unreadable(_))
    }
}

impl From<Error> for tonic::Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Full | Error::TooLarge(_) => Self::resource_exhausted(error.to_string()),
            Error::Unreadable(_) => Self::data_loss(error.to_string()),
            Error::Etcd(_) | Error::Deposed | Error::Objects(_) => Self::unavailable(error.to_string()),
        }
    }
}

pub(crate) struct Store {
    pub leadership: Arc<Leadership>,
    /// Where new blobs go, if not into etcd.
    objects: Option<Arc<dyn ObjectStore>>,
    /// The largest compressed blob that goes into etcd.
    max_in_etcd: usize,
}

impl Store {
    pub async fn open(
        leadership: Arc<Leadership>,
        objects: Option<Arc<dyn ObjectStore>>,
        max_in_etcd: usize,
    ) -> Result<Self, Error> {
        let store = Self { leadership, objects: None, max_in_etcd };
        let cluster = match store.get("cluster").await? {
            Some(bytes) => decode(&bytes)?,
            None => {
                let cluster = ClusterRecord { format: FORMAT, id: tway_proto::unique_name() };
                store.put("cluster", cluster.encode_to_vec()).await?;
                cluster
            }
        };
        if cluster.format > FORMAT {
            return Err(Error::Unreadable("a later release of tway wrote this etcd; upgrade this coordinator".into()));
        }
        let own_part = |objects| Arc::new(object_store::prefix::PrefixStore::new(objects, &*cluster.id)) as _;
        Ok(Self { objects: objects.map(own_part), ..store })
    }

    pub async fn jobs(&self) -> Result<Vec<JobRecord>, Error> {
        self.scan("jobs", GetOptions::new()).await?.iter().map(|entry| decode(entry.value())).collect()
    }

    pub async fn put_job(&self, id: &str, record: &JobRecord) -> Result<(), Error> {
        self.put(&format!("jobs/{id}"), record.encode_to_vec()).await
    }

    pub async fn delete_job(&self, id: &str) -> Result<(), Error> {
        self.leadership.write([TxnOp::delete(self.etcd().key(&format!("jobs/{id}")), None)]).await
    }

    /// Fails if a job with this many bytes could fill etcd.
    pub async fn check_room(&self, bytes: usize) -> Result<(), Error> {
        self.etcd().check_room(if self.objects.is_some() { 0 } else { bytes }).await
    }

    fn etcd(&self) -> &Etcd {
        &self.leadership.etcd
    }

    async fn put(&self, name: &str, value: Vec<u8>) -> Result<(), Error> {
        self.leadership.write([TxnOp::put(self.etcd().key(name), value, None)]).await
    }

    async fn get(&self, name: &str) -> Result<Option<Vec<u8>>, Error> {
        let key = self.etcd().key(name);
        let mut found = self.etcd().call(|mut etcd| async move { etcd.get(key, None).await }).await?;
        Ok(found.take_kvs().pop().map(|entry| entry.into_key_value().1))
    }

    /// Everything in a folder. Only this leader writes there, so the pages need no common revision.
    async fn scan(&self, folder: &str, options: GetOptions) -> Result<Vec<KeyValue>, Error> {
        let folder = self.etcd().key(folder);
        // `0` is the character after `/`.
        let options = options.with_range(format!("{folder}0")).with_limit(PAGE);
        let mut entries = Vec::<KeyValue>::new();
        loop {
            let from = entries.last().map_or_else(|| format!("{folder}/").into(), |last| [last.key(), &[0]].concat());
            let options = Some(options.clone());
            let mut page = self.etcd().call(|mut etcd| async move { etcd.get(from, options).await }).await?;
            entries.extend(page.take_kvs());
            if !page.more() {
                return Ok(entries);
            }
        }
    }
}

fn decode<M: Message + Default>(bytes: &[u8]) -> Result<M, Error> {
    M::decode(bytes).map_err(|error| Error::Unreadable(format!("etcd holds a record that is not tway's: {error}")))
}
