//! The runs of the queue, and their accepted results.

use etcd_client::{DeleteOptions, GetOptions, KeyValue, TxnOp};
use prost::Message;
use tway_proto::{RowResult, RunRecord};

use super::{Error, Store, decode};

/// Within etcd's limits of 128 operations and 1.5 MiB.
pub(crate) const RESULTS_IN_A_WRITE: usize = 80;

impl Store {
    pub async fn run(&self, key: &str) -> Result<Option<RunRecord>, Error> {
        self.get(&format!("runs/{key}")).await?.map(|bytes| decode(&bytes)).transpose()
    }

    pub async fn runs(&self) -> Result<Vec<(String, RunRecord)>, Error> {
        let key = |entry: &KeyValue| entry.key_str().unwrap_or_default().rsplit('/').take(1).collect();
        self.scan("runs", GetOptions::new())
            .await?
            .iter()
            .map(|entry| Ok((key(entry), decode(entry.value())?)))
            .collect()
    }

    pub async fn put_run(&self, key: &str, record: &RunRecord) -> Result<(), Error> {
        self.put(&format!("runs/{key}"), record.encode_to_vec()).await
    }

    pub async fn delete_run(&self, key: &str) -> Result<(), Error> {
        let results =
            TxnOp::delete(self.etcd().key(&format!("results/{key}/")), Some(DeleteOptions::new().with_prefix()));
        self.leadership.write([results, TxnOp::delete(self.etcd().key(&format!("runs/{key}")), None)]).await
    }

    pub async fn results(&self, key: &str) -> Result<Vec<RowResult>, Error> {
        self.scan(&format!("results/{key}"), GetOptions::new())
            .await?
            .iter()
            .map(|entry| decode(entry.value()))
            .collect()
    }

    pub async fn put_results(&self, key: &str, results: &[RowResult]) -> Result<(), Error> {
        let put = |result: &RowResult| {
            TxnOp::put(self.etcd().key(&format!("results/{key}/{}", result.row)), result.encode_to_vec(), None)
        };
        self.leadership.write(results.iter().map(put).collect::<Vec<_>>()).await
    }
}
