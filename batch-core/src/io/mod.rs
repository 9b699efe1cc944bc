//! Readers and writers for files and databases.
//!
//! Each one for files streams in bounded memory and resumes after any failure. A reader's checkpoint holds
//! a checksum of what it has consumed, so an input that changed before it is refused. A writer's
//! output grows under a temporary name, is synced before each checkpoint, and takes its real name
//! only when the step has succeeded.

mod cells;
mod component;
mod csv;
mod error;
mod file;
mod fixed;
mod glue;
mod json;
mod lines;
#[cfg(feature = "mongodb")]
mod mongo;
mod partitions;
mod scan;
mod sql;
mod xml;

pub use self::csv::{CsvReader, CsvWriter};
pub use self::error::UnwritableItem;
pub use self::fixed::{FixedWidthReader, FixedWidthWriter, WidthUnit};
pub use self::glue::{GroupKey, Grouped, MoveFile, RunCommand, WaitForFile};
pub use self::json::{JsonLinesReader, JsonLinesWriter, JsonReader, JsonWriter};
pub use self::lines::{LineReader, LineWriter};
#[cfg(feature = "mongodb")]
pub use self::mongo::{MongoReader, MongoWriter, RefusedDocument, bson};
pub use self::partitions::{FilePartition, FilePartitions, RangePartition, RangePartitions};
pub use self::sql::*;
pub use self::xml::{XmlReader, XmlWriter};
