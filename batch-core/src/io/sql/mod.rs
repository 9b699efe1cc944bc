//! Readers, writers, a partition mapper and a batchlet for SQLite, PostgreSQL and MySQL.
//!
//! Writers work in the step's transaction, so their rows commit with the checkpoint, exactly
//! once. Readers hold a few pages in memory. Names are quoted and values are bound; the SQL text in
//! a property is run as it is written.

mod backend;
mod batchlet;
mod fields;
mod parameters;
mod read;
mod script;
mod statement;
mod table;
mod value;
mod write;

pub use self::batchlet::SqlBatchlet;
pub use self::parameters::Parameters;
pub use self::read::{
    CursorReader, DieselCursorReader, DieselQuery, DieselReader, KeyRange, KeyRangeMapper,
    PagingReader, TableReader,
};
pub use self::write::{
    DieselWriter, InsertWriter, InsertsInto, RejectedRow, SqlWriter, TableWriter, WriteMode,
};
