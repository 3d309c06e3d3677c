//! The secret that a cluster shares.

use subtle::ConstantTimeEq;
use tonic::metadata::{Ascii, MetadataValue};

/// It has no `Debug` or `Display`, so that it cannot reach a log.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    const SHORTEST: usize = 16;

    /// Blanks and line ends around the text do not count.
    pub fn new(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.len() < Self::SHORTEST || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(format!(
                "a token needs {} or more ASCII characters and no blank; `openssl rand -hex 32` makes one",
                Self::SHORTEST
            ));
        }
        Ok(Self(text.to_owned()))
    }

    pub fn matches(&self, offered: &[u8]) -> bool {
        self.0.as_bytes().ct_eq(offered).into()
    }

    pub(crate) fn header(&self) -> MetadataValue<Ascii> {
        let mut header: MetadataValue<Ascii> = format!("Bearer {}", self.0).parse().expect("a token is ASCII");
        header.set_sensitive(true);
        header
    }
}
