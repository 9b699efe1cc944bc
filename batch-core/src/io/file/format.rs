//! What a format supplies to the one reader and the one writer.

use super::records::Records;
use super::{Charset, Flaw, Framing, Source};
use crate::Result;

/// A format that can be read.
pub(crate) trait InputFormat<T>: Send {
    /// What checkpoints call it.
    fn name(&self) -> &'static str;

    fn charset(&self) -> Charset {
        Charset::Decoded
    }

    /// Reads whatever comes before a file's records, and says how to read those.
    fn begin(&self, source: &mut Source) -> Result<Codec<T>>;
}

/// How to cut and decode the records of one file.
pub(crate) struct Codec<T> {
    pub(super) framing: Box<dyn Framing>,
    pub(super) decode: Box<dyn Decode<T>>,
}

impl<T> Codec<T> {
    pub(crate) fn new(
        framing: impl Framing + 'static,
        decode: impl FnMut(&[u8]) -> Result<T, Flaw> + Clone + Send + 'static,
    ) -> Self {
        Self { framing: Box::new(framing), decode: Box::new(decode) }
    }
}

pub(super) trait Decode<T>: Send {
    fn next(&mut self, records: &mut Records) -> Result<Option<T>>;
    fn duplicate(&self) -> Box<dyn Decode<T>>;
}

impl<T, F: FnMut(&[u8]) -> Result<T, Flaw> + Clone + Send + 'static> Decode<T> for F {
    fn next(&mut self, records: &mut Records) -> Result<Option<T>> {
        let Some(record) = records.next() else { return Ok(None) };
        self(record).map(Some).map_err(|flaw| records.error_in_last(flaw))
    }

    fn duplicate(&self) -> Box<dyn Decode<T>> {
        Box::new(self.clone())
    }
}

/// A format that can be written. It writes UTF-8, unless it says otherwise.
pub(crate) trait OutputFormat<T>: Clone + Send + 'static {
    /// What checkpoints call it.
    const NAME: &'static str;
    /// Whether `record` writes in the output's encoding itself.
    const ENCODES: bool = false;
    /// How many bytes at the start of a record only part it from the one before.
    const SEPARATOR: usize = 0;

    fn record(&mut self, item: &T, out: &mut Vec<u8>) -> Result<(), Flaw>;

    /// What comes before a file's records.
    fn head(&self) -> Result<String, Flaw>;

    /// What comes after them.
    fn tail(&self, records: u64) -> String;

    /// The columns, in a format that learns them from its first item.
    fn columns(&mut self) -> Option<&mut Option<Vec<String>>> {
        None
    }
}

pub(crate) fn line_end(crlf: Option<bool>) -> &'static str {
    if crlf == Some(true) { "\r\n" } else { "\n" }
}

/// The line ends and the fixed lines of a format made of lines.
#[derive(Clone)]
pub(crate) struct LineLayout {
    pub end: &'static str,
    header: String,
    footer: String,
}

impl LineLayout {
    pub(crate) fn new(end: &'static str, header: &Option<String>, footer: &Option<String>) -> Self {
        let ended = |text: &Option<String>| {
            text.iter().flat_map(|text| text.lines()).flat_map(|line| [line, end]).collect()
        };
        Self { end, header: ended(header), footer: ended(footer) }
    }

    pub(crate) fn header(&self) -> String {
        self.header.clone()
    }

    pub(crate) fn footer(&self, records: u64) -> String {
        self.footer.replace("{count}", &records.to_string())
    }
}
