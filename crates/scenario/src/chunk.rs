//! Packs traces into chunks, each of which can be read alone.
//!
//! A chunk is a list of numbers, compressed. For each symbolic trace it has the guide plus 1, the number of steps, the
//! steps, and the number of concrete traces. Each of those has its choice, and how many steps it keeps of the last
//! concrete trace in its position, which in version 1 is left out and 0. Then come the inputs and fields of its other
//! steps.

use base64::prelude::{BASE64_STANDARD, Engine};
use tway_jobs::Part;

const BYTES_IN_A_CHUNK: usize = 64_000;
const MAX_CHUNK_BYTES: usize = 1 << 30;

/// A concrete trace.
#[derive(Default)]
pub struct Values {
    /// For each step its number, its inputs and its fields.
    pub numbers: Vec<i64>,
    /// Where each step starts.
    pub starts: Vec<usize>,
}

#[derive(Default)]
pub struct Packer {
    chunks: Vec<Part>,
    bytes: Vec<u8>,
    /// The numbers of the last concrete trace in each position.
    last: Vec<Vec<i64>>,
    position: usize,
}

impl Packer {
    pub fn symbolic(&mut self, guide: Option<usize>, steps: &[usize], concrete: usize) {
        if self.bytes.len() >= BYTES_IN_A_CHUNK {
            self.close();
        }
        let head = [guide.map_or(0, |guide| guide + 1), steps.len()];
        head.iter().chain(steps).chain(&[concrete]).for_each(|&number| self.push(number as i64));
        self.last.resize_with(self.last.len().max(concrete), Vec::new);
        self.position = 0;
    }

    pub fn concrete(&mut self, choice: usize, Values { numbers, starts }: &Values) {
        let last = &mut self.last[self.position];
        let same = last.iter().zip(numbers).take_while(|(old, new)| old == new).count();
        last.clone_from(numbers);
        self.position += 1;
        let end = |step: usize| starts.get(step + 1).copied().unwrap_or(numbers.len());
        let kept = (0..starts.len()).take_while(|&step| end(step) <= same).count();
        self.push(choice as i64);
        self.push(kept as i64);
        for (step, &start) in starts.iter().enumerate().skip(kept) {
            numbers[start + 1..end(step)].iter().for_each(|&number| self.push(number));
        }
    }

    pub fn finish(mut self) -> Vec<Part> {
        if !self.bytes.is_empty() {
            self.close();
        }
        self.chunks
    }

    /// In groups of seven bits, lowest first, with the sign as the lowest bit.
    fn push(&mut self, number: i64) {
        let mut rest = ((number << 1) ^ (number >> 63)) as u64;
        while rest >= 128 {
            self.bytes.push(rest as u8 | 128);
            rest >>= 7;
        }
        self.bytes.push(rest as u8);
    }

    fn close(&mut self) {
        self.chunks.push(BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&self.bytes, 3)).into());
        self.bytes.clear();
        self.last.clear();
    }
}

pub fn unpack(chunk: &str, numbers: &mut Vec<i64>) -> Option<()> {
    let bytes = BASE64_STANDARD.decode(chunk).ok()?;
    let bytes = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&bytes, MAX_CHUNK_BYTES).ok()?;
    let (mut folded, mut shift) = (0u64, 0u32);
    numbers.clear();
    for byte in bytes {
        folded |= u64::from(byte & 127).checked_shl(shift)?;
        shift += 7;
        if byte < 128 {
            numbers.push((folded >> 1) as i64 ^ -((folded & 1) as i64));
            (folded, shift) = (0, 0);
        }
    }
    Some(())
}
