//! The one file reader and the one file writer. A format adds its framing and its codec.

mod block;
mod claim;
mod declare;
mod destination;
mod format;
mod framing;
mod hidden;
mod leftovers;
mod output;
mod pattern;
mod reader;
mod records;
mod series;
mod sink;
mod source;
mod text;
mod window;
mod writer;

pub(crate) use super::error::Flaw;
pub(crate) use declare::{file_reader, file_writer};
pub(crate) use format::{Codec, InputFormat, LineLayout, OutputFormat, line_end};
pub(crate) use framing::{END_OF_FILE, Frame, Framing, LineRules, Lines, Margins, Plain};
pub(crate) use hidden::temporary;
pub(crate) use output::OutputCheckpoint;
pub(crate) use pattern::matching_files;
pub(crate) use reader::{FileReader, Input};
pub(crate) use records::InputCheckpoint;
pub(crate) use sink::sync_folder;
pub(crate) use source::{Charset, Source};
pub(crate) use text::{OutputEncoding, as_text, encode_tail, not_in};
pub(crate) use window::starts_char;
pub(crate) use writer::FileWriter;
