//! Requests, states and results: compressed, named by digest, and kept in etcd or in an object store.
//!
//! An object store cannot be fenced. So a name also has the epoch of its writer, and a deposed leader can neither
//! overwrite nor delete what a later one wrote.

use std::collections::BTreeSet;
use std::sync::Arc;

use bytes::Bytes;
use bytesize::ByteSize;
use etcd_client::{DeleteOptions, GetOptions, TxnOp};
use futures_util::TryStreamExt;
use miniz_oxide::deflate::core::{CompressorOxide, TDEFLFlush, compress_to_output, create_comp_flags_from_zip_params};
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig, WriteMultipart};
use rayon::prelude::*;
use tway_proto::{Blob, digest};

use super::{Error, Store};
use crate::off_runtime;

/// A third of etcd's limit on a request.
const CHUNK: usize = 512 << 10;
/// Larger objects are uploaded in parts of this size.
const PART: usize = 8 << 20;
const STRETCH: usize = 512 << 10;

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        match error {
            object_store::Error::NotFound { path, .. } => Self::Unreadable(format!("the blob store lacks {path}")),
            other => Self::Objects(other.to_string()),
        }
    }
}

/// Opens `s3://BUCKET/PREFIX`, or a folder.
pub(crate) fn open_objects(place: &str) -> Result<Arc<dyn ObjectStore>, Box<dyn std::error::Error>> {
    let folder = match place.split_once("://") {
        Some(("s3", rest)) => {
            #[allow(deprecated, reason = "the provider that rustls prefers needs cmake")]
            let _ = rustls::crypto::ring::default_provider().install_default();
            let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
            // The callers try again themselves, and say meanwhile what they wait for.
            let retry = RetryConfig { max_retries: 2, ..RetryConfig::default() };
            let bucket = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry).build()?;
            return Ok(Arc::new(PrefixStore::new(bucket, prefix)));
        }
        Some(("file", _)) => reqwest::Url::parse(place)?.to_file_path().map_err(|()| "write file:///FOLDER")?,
        Some(_) => return Err("name a folder or s3://BUCKET/PREFIX".into()),
        None => place.into(),
    };
    std::fs::create_dir_all(&folder)?;
    Ok(Arc::new(LocalFileSystem::new_with_prefix(folder)?.with_fsync(true).with_automatic_cleanup(true)))
}

/// A blob that is ready to be written.
pub(crate) struct Packed {
    pub digest: String,
    size: u64,
    pub bytes: Bytes,
}

impl Packed {
    pub async fn new(plain: Bytes) -> Self {
        off_runtime(move || {
            let (digest, bytes) = rayon::join(|| digest(&plain), || deflate(&plain).into());
            Self { digest, size: plain.len() as u64, bytes }
        })
        .await
    }
}

/// Stretches are compressed side by side. Each ends on a byte, so that together they are one stream.
fn deflate(plain: &[u8]) -> Vec<u8> {
    let compress = |stretch, flush| {
        let (mut compressor, mut packed) =
            (CompressorOxide::new(create_comp_flags_from_zip_params(1, 0, 0)), Vec::new());
        compress_to_output(&mut compressor, stretch, flush, |bytes| {
            packed.extend_from_slice(bytes);
            true
        });
        packed
    };
    let (leading, last) = plain.split_at(plain.len().saturating_sub(STRETCH));
    let leading = leading.par_chunks(STRETCH).map(|stretch| compress(stretch, TDEFLFlush::Sync));
    leading.chain(rayon::iter::once(last).map(|last| compress(last, TDEFLFlush::Finish))).collect::<Vec<_>>().concat()
}

impl Store {
    /// Nothing shows of a blob until a record names it.
    pub async fn put_blob(&self, job: &str, packed: &Packed) -> Result<Blob, Error> {
        let Packed { digest, size, bytes } = packed;
        let name = format!("{job}/{digest}-{}", self.leadership.epoch);
        let mut chunks = 0;
        match &self.objects {
            Some(objects) if bytes.len() <= PART => drop(objects.put(&(*name).into(), bytes.clone().into()).await?),
            Some(objects) => {
                let upload = objects.put_multipart(&(*name).into()).await?;
                let mut upload = WriteMultipart::new_with_chunk_size(upload, PART);
                for start in (0..bytes.len()).step_by(PART) {
                    upload.wait_for_capacity(4).await?;
                    upload.put(bytes.slice(start..bytes.len().min(start + PART)));
                }
                upload.finish().await?;
            }
            None if bytes.len() > self.max_in_etcd => {
                let [size, limit] = [bytes.len(), self.max_in_etcd].map(|bytes| ByteSize(bytes as u64));
                return Err(Error::TooLarge(format!(
                    "{size} after compression is more than the {limit} that go into etcd; give the coordinators --blobs"
                )));
            }
            None => {
                for chunk in bytes.chunks(CHUNK) {
                    self.put(&format!("blobs/{name}/{chunks}"), chunk.to_vec()).await?;
                    chunks += 1;
                }
            }
        }
        Ok(Blob { name, digest: digest.clone(), size: *size, chunks })
    }

    /// No blob is an empty one.
    pub async fn get_blob(&self, blob: Option<&Blob>) -> Result<Vec<u8>, Error> {
        let Some(blob) = blob.cloned() else { return Ok(Vec::new()) };
        let mut packed = Vec::new();
        for chunk in 0..blob.chunks {
            packed.extend(self.get(&format!("blobs/{}/{chunk}", blob.name)).await?.unwrap_or_default());
        }
        if blob.chunks == 0 {
            let objects = self.objects.as_ref().ok_or(Error::Objects("this coordinator has no --blobs".into()))?;
            packed = objects.get(&(*blob.name).into()).await?.bytes().await?.into();
        }
        off_runtime(move || {
            let plain = miniz_oxide::inflate::decompress_to_vec_with_limit(&packed, blob.size as usize).ok();
            let intact = plain.filter(|plain| digest(plain) == blob.digest);
            intact.ok_or_else(|| Error::Unreadable(format!("the stored blob {} is damaged", blob.name)))
        })
        .await
    }

    pub async fn delete_blob(&self, name: &str) -> Result<(), Error> {
        let chunks = self.etcd().key(&format!("blobs/{name}/"));
        self.leadership.write([TxnOp::delete(chunks, Some(DeleteOptions::new().with_prefix()))]).await?;
        let Some(objects) = &self.objects else { return Ok(()) };
        match objects.delete(&name.into()).await {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            deleted => Ok(deleted?),
        }
    }

    /// The whole and partial blobs that this leader or an earlier one wrote.
    pub async fn blob_names(&self) -> Result<BTreeSet<String>, Error> {
        let folder = self.etcd().key("blobs/");
        let chunks = self.scan("blobs", GetOptions::new().with_keys_only()).await?;
        let name_of = |key: &str| Some(key.strip_prefix(&folder)?.rsplit_once('/')?.0.to_owned());
        let mut names: BTreeSet<_> = chunks.iter().filter_map(|chunk| name_of(chunk.key_str().ok()?)).collect();
        if let Some(objects) = &self.objects {
            let listed: Vec<_> = objects.list(None).try_collect().await?;
            names.extend(listed.iter().map(|object| object.location.to_string()));
        }
        let epoch_of = |name: &str| name.rsplit_once('-')?.1.parse::<i64>().ok();
        names.retain(|name| epoch_of(name).is_some_and(|epoch| epoch <= self.leadership.epoch));
        Ok(names)
    }
}
