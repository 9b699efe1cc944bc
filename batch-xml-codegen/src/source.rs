//! The text of the input files, and positions in it.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use quick_xml::encoding::{DetectedEncoding, detect_encoding};
use quick_xml::events::Event;

use crate::report::Report;
use crate::tasks::is_task_file;

const MAX_FILE_MIB: u64 = 4;

/// A range of bytes in the decoded text of one file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub(crate) file: usize,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    line_starts: Vec<usize>,
}

impl Source {
    /// The number of the line that holds `offset`, from 1, and its bytes without the line end.
    pub(crate) fn line(&self, offset: usize) -> (usize, Range<usize>) {
        let number = self.line_starts.partition_point(|start| *start <= offset);
        let end = self.line_starts.get(number).map_or(self.text.len(), |next| next - 1);
        (number, self.line_starts[number - 1]..end)
    }
}

/// Every file that was read. A [`Span`] names one by its index.
#[derive(Debug, Default)]
pub(crate) struct Sources(Vec<Source>);

impl Sources {
    pub(crate) fn get(&self, file: usize) -> &Source {
        &self.0[file]
    }

    /// What to call the files as a whole.
    pub(crate) fn kind(&self) -> &'static str {
        let are_tasks = !self.0.is_empty() && self.0.iter().all(|file| is_task_file(&file.path));
        if are_tasks { "task.entry" } else { "job XML" }
    }

    /// Reads a file in the encoding that it declares, or else UTF-8, and gives its index.
    pub(crate) fn read(&mut self, path: &Path, report: &mut Report) -> Option<usize> {
        let read = read_bytes(path).and_then(|bytes| Ok((declared_encoding(&bytes)?, bytes)));
        let (encoding, bytes) = read.map_err(|error| report.unreadable(path, &error)).ok()?;
        let (text, encoding, malformed) = encoding.decode(&bytes);
        // XML reads all three kinds of line end as one.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let file = self.0.len();
        if malformed && let Some((start, mark)) = text.match_indices('\u{FFFD}').next() {
            let remedy = match is_task_file(path) {
                true => "save the file as UTF-8",
                false => {
                    "name the file's encoding on its first line, as in \
                     `<?xml version=\"1.0\" encoding=\"Shift_JIS\"?>`"
                }
            };
            let message = format!("this is not {} text; {remedy}", encoding.name());
            report.error(Span { file, start, end: start + mark.len() }, message);
        }
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        self.0.push(Source { path: path.to_owned(), line_starts: line_starts.collect(), text });
        Some(file)
    }

    /// `billing.xml:12`. It has no folder, so that generated code is the same on every machine.
    pub(crate) fn position(&self, at: Span) -> String {
        let source = self.get(at.file);
        let name = source.path.file_name().unwrap_or_default().to_string_lossy();
        format!("{}:{}", name.escape_debug(), source.line(at.start).0)
    }
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), MAX_FILE_MIB << 20);
    if File::open(path)?.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it is larger than the limit of {MAX_FILE_MIB} MiB")));
    }
    Ok(bytes)
}

/// A byte order mark overrides this, in [`Encoding::decode`].
fn declared_encoding(bytes: &[u8]) -> io::Result<&'static Encoding> {
    match (detect_encoding(bytes), quick_xml::Reader::from_reader(bytes).read_event()) {
        (Some(DetectedEncoding::Utf16LeLike), _) => Ok(UTF_16LE),
        (Some(DetectedEncoding::Utf16BeLike), _) => Ok(UTF_16BE),
        (_, Ok(Event::Decl(ref declaration))) if let Some(Ok(label)) = declaration.encoding() => {
            Encoding::for_label_no_replacement(label.as_bytes())
                .map(Encoding::output_encoding)
                .ok_or_else(|| {
                    io::Error::other(format!("its encoding, `{label}`, is unknown; use UTF-8"))
                })
        }
        _ => Ok(UTF_8),
    }
}
