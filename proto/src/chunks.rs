//! Payloads of any size, in messages well below gRPC's limit of 4 MiB.

use bytes::Bytes;

use crate::{FromWorker, ToWorker, from_worker, to_worker};

pub const CHUNK: usize = 256 * 1024;

pub fn of_bytes(mut rest: Bytes) -> impl Iterator<Item = Bytes> {
    std::iter::from_fn(move || (!rest.is_empty()).then(|| rest.split_to(CHUNK.min(rest.len()))))
}

/// Cuts between characters, since each protobuf string must be UTF-8.
pub fn of_text(text: impl AsRef<str>) -> impl Iterator<Item = String> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = &text.as_ref()[start..];
        let chunk = &rest[..rest.floor_char_boundary(CHUNK)];
        start += chunk.len();
        (!chunk.is_empty()).then(|| chunk.to_owned())
    })
}

/// Only the last chunk has the kind.
fn ending_in<K>(kind: K, mut data: Bytes) -> impl Iterator<Item = (Bytes, Option<K>)> {
    let leading = data.split_to(data.len().saturating_sub(CHUNK));
    of_bytes(leading).map(|chunk| (chunk, None)).chain([(data, Some(kind))])
}

impl from_worker::Kind {
    pub fn with(self, data: Bytes) -> impl Iterator<Item = FromWorker> {
        ending_in(self, data).map(|(data, kind)| FromWorker { data, kind })
    }
}

impl to_worker::Kind {
    pub fn with(self, data: Bytes) -> impl Iterator<Item = ToWorker> {
        ending_in(self, data).map(|(data, kind)| ToWorker { data, kind })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_are_small_and_join_to_the_whole() {
        for characters in [0, 1, CHUNK / 3, CHUNK / 3 + 1, CHUNK] {
            let text = "€".repeat(characters);
            assert!(of_text(&text).all(|chunk| chunk.len() <= CHUNK));
            assert_eq!(of_text(&text).collect::<String>(), text);
            let (chunks, kinds): (Vec<_>, Vec<_>) = ending_in((), text.clone().into()).unzip();
            assert!(chunks.iter().all(|chunk| chunk.len() <= CHUNK));
            assert_eq!(chunks.concat(), text.as_bytes());
            assert_eq!(kinds.iter().position(Option::is_some), Some(kinds.len() - 1));
        }
    }
}
