//! Cuts a JSON array into its elements, whose syntax serde_json checks.

use serde::de::IgnoredAny;

use crate::io::file::{Flaw, Frame, Framing};

#[derive(Clone)]
pub(super) struct Array {
    expects: Expects,
    allow_empty: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Expects {
    Bracket,
    FirstElement,
    Comma,
    Element,
    Nothing,
}

impl Array {
    pub(super) fn new(allow_empty: bool) -> Self {
        Self { expects: Expects::Bracket, allow_empty }
    }

    fn element(&mut self, bytes: &[u8], end: bool) -> Result<Frame, Flaw> {
        let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
        match values.next() {
            Some(Err(error)) if !error.is_eof() => {
                let flaw = super::flaw(&error, bytes);
                // A number that the bytes end in the middle of is called invalid.
                let may_go_on = !end && flaw.0.at.is_some_and(|at| at + 1 >= bytes.len());
                if may_go_on { Ok(Frame::More) } else { Err(flaw) }
            }
            Some(Ok(_)) if values.byte_offset() < bytes.len() => {
                self.expects = Expects::Comma;
                Ok(Frame::Record { length: values.byte_offset(), gap: 0 })
            }
            _ => more(bytes, end),
        }
    }
}

impl Framing for Array {
    fn next(&mut self, bytes: &[u8], end: bool) -> Result<Frame, Flaw> {
        let is_space = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'\r' | b'\n');
        self.expects = match (self.expects, bytes.first()) {
            (_, Some(byte)) if is_space(&byte) => {
                return Ok(Frame::Skip(bytes.iter().take_while(is_space).count()));
            }
            (Expects::Nothing, None) => return Ok(Frame::More),
            (Expects::Bracket, None) if end && !self.allow_empty => {
                return Err(Flaw::new(
                    "the file is empty, without even `[]`; set `allow_empty` if that is normal",
                ));
            }
            (Expects::Bracket, None) => return Ok(Frame::More),
            (_, None) => return more(bytes, end),
            (Expects::Bracket, Some(b'[')) => Expects::FirstElement,
            (Expects::FirstElement | Expects::Comma, Some(b']')) => Expects::Nothing,
            (Expects::Comma, Some(b',')) => Expects::Element,
            (Expects::FirstElement | Expects::Element, _) => return self.element(bytes, end),
            (Expects::Bracket, _) => {
                return Err(Flaw::new(
                    "the file is not a JSON array; for a value on each line, use `JsonLinesReader`",
                )
                .at(0));
            }
            (Expects::Comma, _) => return Err(Flaw::new("expected `,` or `]`").at(0)),
            (Expects::Nothing, _) => {
                return Err(Flaw::new("text follows the end of the array").at(0));
            }
        };
        Ok(Frame::Skip(1))
    }
}

fn more(bytes: &[u8], end: bool) -> Result<Frame, Flaw> {
    if end {
        Err(Flaw::new("the file ends before the array does").at(bytes.len()))
    } else {
        Ok(Frame::More)
    }
}
