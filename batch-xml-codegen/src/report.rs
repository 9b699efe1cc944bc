//! Gathers mistakes, and shows each with its line of XML.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::{fmt, io};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use batch_model::{Diagnostic, Severity};

use crate::source::{Sources, Span};

/// How many errors, or warnings, are shown in full.
const MAX_SHOWN: usize = 200;
const MAX_MESSAGE_CHARS: usize = 600;
/// How much of a line is shown on each side of a mistake. A whole file may be one line.
const MAX_CONTEXT_BYTES: usize = 300;

/// Sets, since an inherited mistake is found once for each heir.
#[derive(Debug, Default)]
pub(crate) struct Report {
    errors: BTreeSet<(Option<Span>, String)>,
    warnings: BTreeSet<(Option<Span>, String)>,
    explained: HashSet<Span>,
}

impl Report {
    pub(crate) fn error(&mut self, at: impl Into<Option<Span>>, message: impl AsRef<str>) {
        let at = at.into();
        self.explained.extend(at);
        self.errors.insert((at, one_line(message.as_ref())));
    }

    pub(crate) fn warning(&mut self, at: impl Into<Option<Span>>, message: impl AsRef<str>) {
        self.warnings.insert((at.into(), one_line(message.as_ref())));
    }

    pub(crate) fn unreadable(&mut self, path: &Path, error: &io::Error) {
        self.error(None, format!("cannot read {}: {error}", path.display()));
    }

    /// Says that whatever the checker finds at `at` follows from an error already reported.
    pub(crate) fn explain(&mut self, at: Span) {
        self.explained.insert(at);
    }

    /// Takes in the checker's findings, without those that only echo an earlier error.
    pub(crate) fn extend(&mut self, mut findings: Vec<Diagnostic<Span>>) {
        findings.retain(|finding| !self.explained.contains(&finding.at));
        for Diagnostic { severity, message, at } in findings {
            match severity {
                Severity::Error => self.error(at, message),
                Severity::Warning => self.warning(at, message),
            }
        }
    }

    /// The warnings, if there is no error.
    pub(crate) fn finish(self, sources: &Sources) -> Result<Vec<Problem>, Error> {
        let count = self.errors.len();
        let (level, found) =
            if count == 0 { (Level::WARNING, self.warnings) } else { (Level::ERROR, self.errors) };
        let shown = found.into_iter().take(MAX_SHOWN);
        let problems =
            shown.map(|(at, message)| Problem::new(level.clone(), at, message, sources)).collect();
        if count == 0 { Ok(problems) } else { Err(Error { problems, count, kind: sources.kind() }) }
    }
}

/// Messages quote the XML, which must not reach a terminal or Cargo as a command.
fn one_line(message: &str) -> String {
    let mut line = String::new();
    for (count, c) in message.chars().enumerate() {
        match c {
            _ if count == MAX_MESSAGE_CHARS => return line + "…",
            c if c.is_control() => line.extend(c.escape_debug()),
            c => line.push(c),
        }
    }
    line
}

/// One error or warning. It displays as rustc's do, with the line of XML.
#[derive(Debug, Clone)]
pub struct Problem {
    message: String,
    location: Option<String>,
    rendered: String,
}

impl Problem {
    fn new(level: Level<'_>, at: Option<Span>, message: String, sources: &Sources) -> Self {
        let group = Group::with_title(level.primary_title(&message));
        let Some(at) = at else {
            return Self { rendered: Renderer::plain().render(&[group]), message, location: None };
        };
        let source = sources.get(at.file);
        let (number, line) = source.line(at.start);
        let text = &source.text[line.clone()];
        let start = text.floor_char_boundary(at.start - line.start);
        let from = text.floor_char_boundary(start.saturating_sub(MAX_CONTEXT_BYTES));
        let to = text.ceil_char_boundary(start + MAX_CONTEXT_BYTES);
        let end = text.ceil_char_boundary(at.end - line.start).min(to);

        let path =
            one_line(&source.path.strip_prefix(".").unwrap_or(&source.path).to_string_lossy());
        let snippet = Snippet::source(&text[from..to]).line_start(number).path(&path);
        let marked = snippet.annotation(AnnotationKind::Primary.span(start - from..end - from));
        let rendered = Renderer::plain().render(&[group.element(marked)]);
        // The renderer counts columns from the start of what it is shown.
        let counted_from =
            |from| format!("{path}:{number}:{}", text[from..start].chars().count() + 1);
        let rendered = rendered.replacen(&counted_from(from), &counted_from(0), 1);
        Self { location: Some(counted_from(0)), message, rendered }
    }

    /// What is wrong and what would work, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// `path:line:column`, unless the problem is with a whole file or a setting.
    pub fn location(&self) -> Option<&str> {
        self.location.as_deref()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}

/// Every mistake in the files, in the order of their positions.
#[derive(Clone)]
pub struct Error {
    problems: Vec<Problem>,
    count: usize,
    kind: &'static str,
}

impl Error {
    /// The first 200 mistakes.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.problems.iter().try_for_each(|problem| writeln!(f, "{problem}\n"))?;
        match self.count {
            1 => write!(f, "error: the {} has 1 mistake", self.kind),
            count => write!(f, "error: the {} has {count} mistakes", self.kind),
        }
    }
}

/// The same as `Display`, so that `?` in `main` and `unwrap` read well.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}
