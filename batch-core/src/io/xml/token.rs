//! Finds the ends of XML's tags, text and asides, in bytes that may stop anywhere.

use std::ops::Range;

use memchr::{memchr, memchr3, memmem};

use crate::io::file::Flaw;

/// A tag holds where its name is.
pub(super) enum Token {
    Start(Range<usize>),
    Empty(Range<usize>),
    End(Range<usize>),
    Text,
    Declaration,
    /// A comment or a processing instruction.
    Aside,
}

/// The token at `at` and where it ends, if `bytes` hold all of it. Text comes in any pieces.
pub(super) fn token(bytes: &[u8], at: usize) -> Result<Option<(Token, usize)>, Flaw> {
    let rest = &bytes[at..];
    let until = |token, from: usize, close: &[u8]| {
        memmem::find(&rest[from..], close).map(|found| (token, at + from + found + close.len()))
    };
    Ok(match rest {
        [] | [b'<'] => None,
        [b'<', b'?', ..] => until(Token::Aside, 2, b"?>"),
        [b'<', b'!', b'-', b'-', ..] => until(Token::Aside, 4, b"-->"),
        [b'<', b'!', b'[', ..] => until(Token::Text, 3, b"]]>"),
        // The declarations inside a document type's brackets are tokens of their own.
        [b'<', b'!', ..] => declaration_end(rest).map(|end| (Token::Declaration, at + end)),
        [b'<', second, ..] => {
            let from = if *second == b'/' { 2 } else { 1 };
            let ends_name = |byte: &u8| matches!(byte, b'>' | b'/' | b'<' | b'"' | b'\'' | ..=b' ');
            let Some(length) = rest[from..].iter().position(ends_name) else { return Ok(None) };
            if length == 0 {
                return Err(Flaw::new("`<` starts no tag; in text, write it as `&lt;`").at(at));
            }
            let name = at + from..at + from + length;
            tag_end(bytes, name.end).map(|end| match (from, bytes[end - 2]) {
                (2, _) => (Token::End(name), end),
                (_, b'/') => (Token::Empty(name), end),
                _ => (Token::Start(name), end),
            })
        }
        _ => Some((Token::Text, memchr(b'<', rest).map_or(bytes.len(), |found| at + found))),
    })
}

/// Just past the first `>` from `at` on that is not in quotes.
fn tag_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    while bytes.get(at) != Some(&b'>') {
        at += memchr3(b'>', b'"', b'\'', &bytes[at..])?;
        if bytes[at] != b'>' {
            at += memchr(bytes[at], &bytes[at + 1..])? + 2;
        }
    }
    Some(at + 1)
}

fn declaration_end(bytes: &[u8]) -> Option<usize> {
    let mut quote = None;
    let end = bytes.iter().position(|&byte| {
        match (quote, byte) {
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
        quote.is_none() && matches!(byte, b'>' | b'[')
    });
    end.map(|at| at + 1)
}
