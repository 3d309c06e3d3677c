//! What is wrong with an input, where, and what to do about it.

use std::fmt;

/// A fault in something that a user wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The file, or whatever else held the input.
    pub origin: String,
    /// Counted from 1.
    pub line: Option<usize>,
    /// What is wrong, then the remedy.
    pub message: String,
}

impl Error {
    pub fn new(origin: impl Into<String>, line: Option<usize>, message: impl Into<String>) -> Self {
        Self { origin: origin.into(), line, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.origin, self.message),
            None => write!(f, "{}: {}", self.origin, self.message),
        }
    }
}

impl std::error::Error for Error {}

/// User text for a message: in backticks, on one line, and not too long.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    let shown = text.chars().take(LONGEST).map(|c| if c.is_control() { c.escape_debug().collect() } else { c.into() });
    format!(
        "`{}{}`",
        shown.collect::<Vec<String>>().concat(),
        if text.chars().nth(LONGEST).is_some() { "…" } else { "" }
    )
}

/// The remedy for an unknown name: the nearest known one, or else the first few.
pub fn suggest<'a>(unknown: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    const LISTED: usize = 8;
    let comparable = |name: &&str| name.len().abs_diff(unknown.len()) <= 2 && name.len() < 200;
    let distances = known.clone().filter(comparable).map(|name| (strsim::damerau_levenshtein(unknown, name), name));
    match distances.min_by_key(|&(distance, _)| distance) {
        Some((distance, name)) if distance <= 2 && 3 * distance <= unknown.len() => {
            format!("did you mean {}?", quoted(name))
        }
        _ => {
            let listed: Vec<_> = known.clone().take(LISTED).map(quoted).collect();
            format!("use one of {}{}", listed.join(", "), if known.count() > LISTED { ", …" } else { "" })
        }
    }
}
