//! The one file reader and the one file writer. A format adds its framing and its codec.

mod claim;
mod declare;
mod framing;
mod output;
mod reader;
mod records;
mod sink;
mod source;
mod text;
mod window;
mod writer;

pub(crate) use super::error::Flaw;
pub(crate) use claim::hidden;
pub(crate) use declare::{file_reader, file_writer};
pub(crate) use framing::{END_OF_FILE, Frame, Framing, LineRules, Lines, Margins, Plain};
pub use output::OutputCheckpoint;
pub(crate) use reader::{Codec, FileReader, Input, InputFormat, matching_files};
pub use records::InputCheckpoint;
pub(crate) use sink::sync_folder;
pub(crate) use source::{Charset, Source};
pub(crate) use text::{as_text, encode_tail, not_in, output_encoding};
pub(crate) use window::starts_char;
pub(crate) use writer::{FileWriter, LineLayout, OutputFormat, line_end};
