//! The readers, and the mapper that shares a table among them.

mod cell;
mod cursor;
mod decode;
mod held;
mod keyset;
mod link;
mod paging;
mod range;
mod relation;
mod rows;
mod run;
mod typed;
mod typed_cursor;

pub use self::cursor::CursorReader;
pub(super) use self::decode::Decoder;
use self::link::Link;
pub use self::paging::{PagingReader, TableReader};
pub use self::range::{KeyRange, KeyRangeMapper};
use self::run::RowCheckpoint;
pub use self::typed::DieselReader;
pub use self::typed_cursor::{DieselCursorReader, DieselQuery};
