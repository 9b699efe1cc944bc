//! Delimited text.

mod dialect;
mod header;
mod reader;
mod writer;

pub use reader::CsvReader;
pub use writer::CsvWriter;
