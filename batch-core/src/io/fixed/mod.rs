//! Fixed-width records.

mod layout;
mod reader;
mod writer;

pub use layout::WidthUnit;
pub use reader::FixedWidthReader;
pub use writer::FixedWidthWriter;
