//! `//` and `/* */` comments, which CTWedge and UVL share.

use crate::{Error, Source};

/// The text with blanks in place of its comments, so that lines keep their numbers.
pub(super) fn without_comments(source: &Source) -> Result<Source, Error> {
    let (mut text, mut rest) = (String::with_capacity(source.text.len()), &*source.text);
    while let Some(at) = rest.find(['/', '"', '\'']) {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        let length = match rest.as_bytes() {
            [b'/', b'/', ..] => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            [b'/', b'*', ..] => {
                let unclosed = || source.error_at(text.len(), "this comment is not closed; add `*/`");
                rest[2..].find("*/").ok_or_else(unclosed)? + 4
            }
            [b'/', ..] => 1,
            _ => rest[1..].find([char::from(rest.as_bytes()[0]), '\n', '\r']).map_or(rest.len(), |end| end + 2),
        };
        if rest.starts_with('/') && length > 1 {
            text.extend(
                rest[..length].bytes().map(|byte| if b"\r\n".contains(&byte) { char::from(byte) } else { ' ' }),
            );
        } else {
            text.push_str(&rest[..length]);
        }
        rest = &rest[length..];
    }
    Ok(Source::new(&source.name, text + rest))
}
