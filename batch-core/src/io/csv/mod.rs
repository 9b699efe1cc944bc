//! Delimited text.

mod dialect;
mod header;
mod reader;
mod style;
mod writer;

pub use reader::CsvReader;
pub use writer::CsvWriter;
