//! Cuts the elements of one name out of an XML document, and checks that all its tags pair up.
//! A document type is passed over: nothing in it is expanded or fetched.

use std::ops::Range;

use super::token::{Token, token};
use crate::io::file::{Flaw, Frame, Framing};

/// The deepest that elements may nest.
const MOST_DEPTH: usize = 128;

#[derive(Clone)]
pub(super) struct Elements {
    name: String,
    allow_empty: bool,
    /// The names of the open elements around the records.
    open: Vec<Vec<u8>>,
    /// Where the names of the open elements in a record are.
    inner: Vec<Range<usize>>,
    seen: Seen,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Seen {
    Nothing,
    DocumentType,
    Root,
    OtherElements,
    Records,
}

impl Elements {
    pub(super) fn new(name: &str, allow_empty: bool) -> Self {
        Self {
            name: name.to_owned(),
            allow_empty,
            open: Vec::new(),
            inner: Vec::new(),
            seen: Seen::Nothing,
        }
    }

    /// Whether `tag` is the records' name, with or without a namespace prefix.
    fn is_record(&self, tag: &[u8]) -> bool {
        tag.strip_suffix(self.name.as_bytes())
            .is_some_and(|prefix| matches!(prefix.last(), None | Some(b':')))
    }

    /// The length of the element that `bytes` start with.
    fn element_length(&mut self, bytes: &[u8]) -> Result<Option<usize>, Flaw> {
        self.inner.clear();
        let mut at = 0;
        while let Some((token, next)) = token(bytes, at)? {
            match token {
                Token::Start(_) if self.open.len() + self.inner.len() >= MOST_DEPTH => {
                    return Err(too_deep().at(at));
                }
                Token::Start(name) => self.inner.push(name),
                Token::End(name) => {
                    check_pair(self.inner.pop().map(|open| &bytes[open]), &bytes[name])
                        .map_err(|flaw| flaw.at(at))?
                }
                _ => {}
            }
            at = next;
            if self.inner.is_empty() {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    fn at_end(&self, bytes: &[u8]) -> Result<Frame, Flaw> {
        let reason = match self.seen {
            _ if !bytes.is_empty() || !self.open.is_empty() => {
                "the file ends before the document does".into()
            }
            Seen::Root | Seen::Records => return Ok(Frame::More),
            _ if self.allow_empty => return Ok(Frame::More),
            Seen::OtherElements => format!(
                "the document has elements, but no `{}`; check `element`, or set `allow_empty` if that is normal",
                self.name
            ),
            _ => "the file has no root element; set `allow_empty` if that is normal".into(),
        };
        Err(Flaw::new(reason).at(bytes.len()))
    }

    fn see(&mut self, seen: Seen) {
        if seen > self.seen {
            self.seen = seen;
        }
    }
}

impl Framing for Elements {
    fn next(&mut self, bytes: &[u8], end: bool) -> Result<Frame, Flaw> {
        let more = |this: &Self| if end { this.at_end(bytes) } else { Ok(Frame::More) };
        let Some((token, length)) = token(bytes, 0)? else { return more(self) };
        let is_outside = self.open.is_empty();
        match &token {
            Token::Start(_) | Token::Empty(_) if is_outside && self.seen >= Seen::Root => {
                return Err(Flaw::new("an element follows the end of the document").at(0));
            }
            Token::Start(name) | Token::Empty(name) if self.is_record(&bytes[name.clone()]) => {
                let Some(length) = self.element_length(bytes)? else { return more(self) };
                self.see(Seen::Records);
                return Ok(Frame::Record { length, gap: 0 });
            }
            Token::Start(_) if self.open.len() >= MOST_DEPTH => return Err(too_deep().at(0)),
            Token::Start(name) | Token::Empty(name) => {
                self.see(if is_outside { Seen::Root } else { Seen::OtherElements });
                self.open
                    .extend(matches!(token, Token::Start(_)).then(|| bytes[name.clone()].to_vec()));
            }
            Token::End(name) => {
                check_pair(self.open.last().map(Vec::as_slice), &bytes[name.clone()])
                    .map_err(|flaw| flaw.at(0))?;
                self.open.pop();
            }
            Token::Declaration => self.see(Seen::DocumentType),
            Token::Text if is_outside && self.seen != Seen::DocumentType => {
                if let Some(at) =
                    bytes[..length].iter().position(|byte| !byte.is_ascii_whitespace())
                {
                    return Err(
                        Flaw::new("there is text outside the document's root element").at(at)
                    );
                }
            }
            Token::Text | Token::Aside => {}
        }
        Ok(Frame::Skip(length))
    }
}

fn check_pair(open: Option<&[u8]>, close: &[u8]) -> Result<(), Flaw> {
    let shown = |name: &[u8]| String::from_utf8_lossy(&name[..name.len().min(80)]).into_owned();
    match open {
        Some(open) if open == close => Ok(()),
        Some(open) => {
            Err(Flaw::new(format!("expected `</{}>`, not `</{}>`", shown(open), shown(close))))
        }
        None => Err(Flaw::new(format!("`</{}>` closes nothing", shown(close)))),
    }
}

fn too_deep() -> Flaw {
    Flaw::new(format!("elements nest more than {MOST_DEPTH} deep"))
}
