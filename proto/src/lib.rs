//! The cluster's gRPC API, and what both ends of a connection share.

pub mod chunks;
mod link;
mod token;

pub use link::{Authorize, Backoff, Connection, Link, PING_INTERVAL, PING_TIMEOUT, WINDOW, describe, is_loopback};
pub use token::Token;

include!(concat!(env!("OUT_DIR"), "/tway.v1.rs"));

/// The most bytes in the details of a row's result.
pub const MAX_DETAILS: usize = 8 << 10;

/// For reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// The SHA-256 in hexadecimal.
pub fn digest(bytes: &[u8]) -> String {
    ring::digest::digest(&ring::digest::SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A name that nobody else picks.
pub fn unique_name() -> String {
    let random = ring::rand::generate::<[u8; 32]>(&ring::rand::SystemRandom::new());
    digest(&random.expect("the system has random numbers").expose())[..32].to_owned()
}

impl JobStatus {
    pub fn has_ended(&self) -> bool {
        matches!(self.state(), JobState::Done | JobState::Failed | JobState::Cancelled)
    }

    /// The state, for people.
    pub fn state_name(&self) -> &'static str {
        match self.state() {
            JobState::Unspecified => "unknown",
            JobState::Running => "running",
            JobState::Waiting => "waiting",
            JobState::Done => "done",
            JobState::Failed => "failed",
            JobState::Cancelled => "cancelled",
        }
    }
}
