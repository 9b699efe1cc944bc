//! The syntax of PEXA's property format: pairs, `(name ..)` blocks and `[name .., ..]` lists.

use batch_model::At;

use crate::source::Span;

/// A `task.entry` needs four levels.
const MAX_DEPTH: usize = 16;

/// The entries of a file, of a block, or of one element of a list.
pub(super) type Record = Vec<Entry>;

pub(super) struct Entry {
    pub(super) key: At<Span>,
    pub(super) value: Content,
}

pub(super) enum Content {
    Text(At<Span>),
    Block(Record),
    List(Vec<Record>),
}

type Parsed<T> = Result<T, (Span, String)>;

/// The first mistake ends the reading, since what follows a lost bracket or quote means nothing.
pub(super) fn parse(text: &str, file: usize) -> Parsed<Record> {
    let mut parser = Parser { text, file, at: 0 };
    let record = parser.record(0)?;
    match parser.peek() {
        None => Ok(record),
        Some(',') => {
            Err((parser.here(), "a comma separates only the elements of a `[` list".into()))
        }
        Some(closer) => Err((parser.here(), format!("this `{closer}` closes nothing"))),
    }
}

struct Parser<'a> {
    text: &'a str,
    file: usize,
    at: usize,
}

impl Parser<'_> {
    /// The next character that is not space or part of a comment.
    fn peek(&mut self) -> Option<char> {
        loop {
            let rest = self.text[self.at..].trim_start();
            self.at = self.text.len() - rest.len();
            if !rest.starts_with(';') {
                return rest.chars().next();
            }
            self.at += rest.find('\n').unwrap_or(rest.len());
        }
    }

    fn here(&self) -> Span {
        Span { file: self.file, start: self.at, end: self.text.len().min(self.at + 1) }
    }

    fn take(&mut self, bytes: usize) -> At<Span> {
        let at = Span { end: self.at + bytes, ..self.here() };
        self.at = at.end;
        At::new(&self.text[at.start..at.end], at)
    }

    fn word(&mut self) -> Option<At<Span>> {
        self.peek()?;
        let rest = &self.text[self.at..];
        let end = rest.find(|c: char| c.is_whitespace() || "()[],;\"".contains(c));
        Some(self.take(end.unwrap_or(rest.len()))).filter(|word| !word.text.is_empty())
    }

    fn record(&mut self, depth: usize) -> Parsed<Record> {
        let mut record = Vec::new();
        while let Some(first) = self.peek().filter(|next| !")],".contains(*next)) {
            record.push(match first {
                '(' | '[' => self.bracketed(depth)?,
                _ => self.pair()?,
            });
        }
        Ok(record)
    }

    fn pair(&mut self) -> Parsed<Entry> {
        let key = self.word().ok_or((self.here(), "this value has no key before it".into()))?;
        let value = if self.peek() == Some('"') {
            let length = self.text[self.at + 1..].find('"');
            let length = length.ok_or((self.here(), "this quote is never closed".into()))?;
            let At { text, at } = self.take(length + 2);
            At::new(&text[1..=length], at)
        } else {
            self.word().ok_or_else(|| (key.at, format!("`{}` has no value", key.text)))?
        };
        Ok(Entry { key, value: Content::Text(value) })
    }

    fn bracketed(&mut self, depth: usize) -> Parsed<Entry> {
        let At { text: opener, at } = self.take(1);
        if depth == MAX_DEPTH {
            return Err((at, format!("brackets are nested more than {MAX_DEPTH} deep")));
        }
        let key = self.word().ok_or_else(|| (at, format!("a name must follow `{opener}`")))?;
        let first = self.record(depth + 1)?;
        let (value, closer) = if opener == "(" {
            (Content::Block(first), ')')
        } else {
            let mut records = vec![first];
            while self.peek() == Some(',') {
                self.take(1);
                records.push(self.record(depth + 1)?);
            }
            records.retain(|record| !record.is_empty());
            (Content::List(records), ']')
        };
        match self.peek() {
            Some(found) if found == closer => drop(self.take(1)),
            Some(found) => {
                let message =
                    format!("expected `{closer}` to close `{opener}{}`, not `{found}`", key.text);
                return Err((self.here(), message));
            }
            None => return Err((at, format!("`{opener}{}` is never closed", key.text))),
        }
        Ok(Entry { key, value })
    }
}
