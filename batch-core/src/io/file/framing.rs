//! Finds where records begin and end, without decoding them.

use memchr::memchr2;

use super::Flaw;

/// What the unread input starts with.
pub(crate) enum Frame {
    /// A record of `length` bytes, then `gap` bytes that end it.
    Record { length: usize, gap: usize },
    /// Bytes that belong to no record.
    Skip(usize),
    /// More input is needed to tell or, at the end of the input, no record is left.
    More,
}

/// A format's way of cutting records.
pub(crate) trait Framing: Send {
    /// Looks at the unread `bytes`; `end` says that none follow them. After `More` or an error
    /// the state is unchanged. An error is fatal: nothing after it can be trusted.
    fn next(&mut self, bytes: &[u8], end: bool) -> Result<Frame, Flaw>;
}

/// What a line is, in a format made of lines.
pub(crate) trait LineRules: Send {
    /// The offset of the line end that closes the first record, if `bytes` hold one.
    fn line_end(&self, bytes: &[u8], _end: bool) -> Result<Option<usize>, Flaw> {
        Ok(memchr2(b'\n', b'\r', bytes))
    }

    /// Whether the line holds no record.
    fn is_blank(&self, line: &[u8]) -> bool {
        line.trim_ascii_start().is_empty()
    }

    /// The first line, without its end and with it.
    #[inline(always)]
    fn cut(&self, bytes: &[u8], end: bool) -> Result<Option<(usize, usize)>, Flaw> {
        Ok(match self.line_end(bytes, end)? {
            Some(at) if bytes[at] == b'\n' => Some((at, at + 1)),
            Some(at) if bytes.get(at + 1) == Some(&b'\n') => Some((at, at + 2)),
            Some(at) => (end || at + 1 < bytes.len()).then_some((at, at + 1)),
            None => (end && !bytes.is_empty()).then_some((bytes.len(), bytes.len())),
        })
    }
}

/// Lines without quoting, of which blank ones hold no record.
pub(crate) struct Plain;

impl LineRules for Plain {}

/// The character that DOS and mainframe transfers put after the last line.
pub(crate) const END_OF_FILE: &[u8] = b"\x1A";

/// The lines of a file that are not data.
#[derive(Clone, Default)]
pub(crate) struct Margins {
    pub skip_lines: usize,
    footer_lines: usize,
    comment: Option<String>,
}

impl Margins {
    pub(crate) fn new(
        skip_lines: Option<usize>,
        footer_lines: Option<usize>,
        comment: &Option<String>,
    ) -> Self {
        Self {
            skip_lines: skip_lines.unwrap_or(0),
            footer_lines: footer_lines.unwrap_or(0),
            comment: comment.clone().filter(|mark| !mark.is_empty()),
        }
    }

    #[inline]
    pub(crate) fn is_comment(&self, line: &[u8]) -> bool {
        self.comment.as_ref().is_some_and(|mark| line.starts_with(mark.as_bytes()))
    }
}

/// A record to a line, ended by LF, CRLF or CR.
pub(crate) struct Lines<R> {
    pub rules: R,
    pub margins: Margins,
}

impl<R: LineRules> Lines<R> {
    #[inline(always)]
    fn line(&self, bytes: &[u8], end: bool) -> Result<Frame, Flaw> {
        if self.margins.is_comment(bytes) || bytes == END_OF_FILE {
            return skip_line(bytes, end);
        }
        Ok(match self.rules.cut(bytes, end)? {
            Some((length, next)) if self.rules.is_blank(&bytes[..length]) => Frame::Skip(next),
            Some((length, next)) => Frame::Record { length, gap: next - length },
            None => Frame::More,
        })
    }

    /// Whether `bytes` hold enough records for the footer.
    fn holds_footer(&self, mut bytes: &[u8], end: bool) -> bool {
        let mut wanted = self.margins.footer_lines;
        while wanted > 0 {
            match self.line(bytes, end) {
                Ok(Frame::Record { length, gap }) => {
                    (bytes, wanted) = (&bytes[length + gap..], wanted - 1)
                }
                Ok(Frame::Skip(length)) => bytes = &bytes[length..],
                Ok(Frame::More) => return false,
                Err(_) => return true, // Reported when it is reached.
            }
        }
        true
    }
}

impl<R: LineRules> Framing for Lines<R> {
    fn next(&mut self, bytes: &[u8], end: bool) -> Result<Frame, Flaw> {
        if self.margins.skip_lines > 0 {
            let frame = skip_line(bytes, end)?;
            self.margins.skip_lines -= usize::from(matches!(frame, Frame::Skip(_)));
            return Ok(frame);
        }
        Ok(match self.line(bytes, end)? {
            Frame::Record { length, gap } if !self.holds_footer(&bytes[length + gap..], end) => {
                if end {
                    Frame::Skip(length + gap)
                } else {
                    Frame::More
                }
            }
            frame => frame,
        })
    }
}

fn skip_line(bytes: &[u8], end: bool) -> Result<Frame, Flaw> {
    Ok(Plain.cut(bytes, end)?.map_or(Frame::More, |(_, next)| Frame::Skip(next)))
}
