//! Indented lines of Rust, each with the XML position that it comes from.

use crate::source::{Sources, Span};

/// The column at which positions line up, where the code is short enough.
const COMMENT_COLUMN: usize = 72;

pub(super) struct Code<'a> {
    sources: &'a Sources,
    text: String,
    depth: usize,
}

impl<'a> Code<'a> {
    pub(super) fn new(sources: &'a Sources) -> Self {
        Self { sources, text: String::new(), depth: 0 }
    }

    pub(super) fn line(&mut self, code: impl AsRef<str>, from: impl Into<Option<Span>>) {
        let mut line = format!("{}{}", "    ".repeat(self.depth), code.as_ref());
        if let Some(at) = from.into() {
            line = format!("{line:COMMENT_COLUMN$} // {}", self.sources.position(at));
        }
        self.text.push_str(line.trim_end());
        self.text.push('\n');
    }

    /// Writes `open`, then what `inside` writes one level deeper, then `close`.
    pub(super) fn block(
        &mut self,
        open: impl AsRef<str>,
        from: impl Into<Option<Span>>,
        close: &str,
        inside: impl FnOnce(&mut Self),
    ) {
        self.line(open, from);
        self.indented(inside);
        self.line(close, None);
    }

    pub(super) fn indented(&mut self, inside: impl FnOnce(&mut Self)) {
        self.depth += 1;
        inside(self);
        self.depth -= 1;
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}
