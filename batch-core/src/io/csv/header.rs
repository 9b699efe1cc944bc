//! Finds the header: the first row that has the columns which the item type wants.

use std::collections::{HashMap, HashSet};

use encoding_rs::Encoding;

use super::dialect::Dialect;
use crate::io::cells::{Field, Shape, Spans};
use crate::io::file::{END_OF_FILE, Flaw, LineRules, Margins, Plain, as_text, not_in};

/// The header must end within this many bytes, and start within this many lines.
pub(super) const SEARCHED_BYTES: usize = 1 << 20;
const SEARCHED_LINES: usize = 100;

pub(super) struct Header {
    pub dialect: Dialect,
    pub names: Vec<String>,
    /// Where it starts and ends, and where the next line starts.
    pub span: std::ops::Range<usize>,
    pub next: usize,
    /// Where the rows above it start that were not meant to be passed over.
    pub above: Vec<usize>,
}

/// The columns that an item type wants.
pub(super) struct Wanted {
    shape: Shape,
    /// A struct's fields, by their names as written and as folded.
    fields: HashMap<String, &'static str>,
}

impl Wanted {
    pub(super) fn new(shape: Shape) -> Self {
        let names = shape.fields();
        let folded = names.iter().map(|name| (fold(name), *name));
        // Exact names come last, and so win.
        let fields = folded.chain(names.iter().map(|name| (name.to_string(), *name))).collect();
        Self { shape, fields }
    }

    /// The name under which the item takes this column, if it does.
    fn field<'a>(&self, column: &'a str) -> Option<&'a str> {
        let column = Some(column.trim()).filter(|name| !name.is_empty())?;
        match self.shape {
            Shape::Open => Some(column),
            Shape::Struct { .. } => {
                self.fields.get(column).or_else(|| self.fields.get(&fold(column))).copied()
            }
        }
    }

    /// Which column fills each field.
    pub(super) fn fields(&self, columns: &[String]) -> Result<Vec<Field>, Flaw> {
        let mut seen = HashSet::new();
        let named = columns
            .iter()
            .enumerate()
            .filter_map(|(cell, column)| Some((cell, self.field(column)?)));
        named
            .map(|(cell, name)| match seen.insert(name) {
                true => Ok(Field { name: name.to_owned(), cell }),
                false => Err(Flaw::new(format!("the column `{name}` is repeated")).in_field(cell)),
            })
            .collect()
    }

    /// The first row with every wanted column or, since some may be optional, with the most.
    /// `None` means that the file has no row at all.
    pub(super) fn find_header(
        &self,
        (bytes, end): (&[u8], bool),
        dialects: &[Dialect],
        margins: &Margins,
        encoding: &'static Encoding,
    ) -> Result<Option<Header>, Flaw> {
        let mut best: Option<(usize, Header)> = None;
        let (mut start, mut lines, mut rows) = (0, 0, Vec::new());
        while let Some((length, next)) = Plain.cut(&bytes[start..], end)? {
            let line = &bytes[start..start + length];
            let is_blank =
                line == END_OF_FILE || dialects.iter().any(|dialect| dialect.is_blank(line));
            if lines >= margins.skip_lines && !is_blank && !margins.is_comment(line) {
                for header in
                    dialects.iter().filter_map(|dialect| row_at(start, bytes, end, dialect))
                {
                    let score = header
                        .names
                        .iter()
                        .filter_map(|name| self.field(name))
                        .collect::<HashSet<_>>()
                        .len();
                    if score > best.as_ref().map_or(0, |(score, _)| *score) {
                        best = Some((score, Header { above: rows.clone(), ..header }));
                    }
                }
                rows.push(start);
                // A type that names no columns takes the first row.
                let score = best.as_ref().map_or(0, |(score, _)| *score);
                if score >= self.shape.fields().len() || rows.len() == SEARCHED_LINES {
                    break;
                }
            }
            (start, lines) = (start + next, lines + 1);
        }
        match best {
            Some((_, header)) => {
                as_text(&bytes[header.span.clone()], encoding)
                    .map_err(|flaw| flaw.after(header.span.start))?;
                Ok(Some(header))
            }
            None if rows.is_empty() && end => Ok(None),
            None => Err(match str::from_utf8(&bytes[..start]) {
                Err(error) => not_in(encoding).at(error.valid_up_to()),
                Ok(_) => self.no_header(),
            }),
        }
    }

    fn no_header(&self) -> Flaw {
        let columns = match self.shape.fields() {
            [] => String::new(),
            fields => format!(" with the columns `{}`", fields.join("`, `")),
        };
        Flaw::new(format!(
            "there is no header{columns} in the first {SEARCHED_LINES} rows; if the file has none, set `header` to false, and if it has an unusual separator, set `delimiter`"
        ))
    }
}

/// The row at `start`, if it is well formed in this dialect. A title need not be.
fn row_at(start: usize, bytes: &[u8], end: bool, dialect: &Dialect) -> Option<Header> {
    let (length, next) = dialect.cut(&bytes[start..], end).ok()??;
    let span = start..start + length;
    let (text, mut spans) = (String::from_utf8_lossy(&bytes[span.clone()]), Spans::default());
    dialect.split(&text, usize::MAX, &mut spans).ok()?;
    let names = (0..spans.len()).map(|cell| spans.get(&text, cell).to_owned()).collect();
    Some(Header { dialect: dialect.clone(), names, span, next: start + next, above: Vec::new() })
}

/// A name without its case, spaces, underscores and hyphens.
fn fold(name: &str) -> String {
    let kept = name.chars().filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-' | '\u{feff}'));
    kept.flat_map(char::to_lowercase).collect()
}
