//! PostgreSQL's COPY, in both directions.

use std::cell::RefCell;
use std::io::{self, BufRead, Write};

use diesel::pg::{CopyFormat, CopyTarget, Pg};
use diesel::prelude::ExecuteCopyFromDsl;
use diesel::query_builder::AstPass;
use diesel::result::{DatabaseErrorKind, Error};
use diesel::sql_types::Text;
use diesel::{PgConnection, QueryResult};

use super::postgres::{oid_of, pack};
use crate::io::sql::value::{Rows, Value};
use crate::{Context, Result, ensure};

const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const TRAILER: &[u8] = b"\xff\xff";

diesel::table!(any (id) { id -> Text });

thread_local! {
    /// diesel asks a type, not a value, for what a COPY is of.
    static TARGET: RefCell<String> = const { RefCell::new(String::new()) };
}

struct Target;

impl CopyTarget for Target {
    type Table = any::table;
    type SqlType = Text;

    fn walk_target(mut out: AstPass<'_, '_, Pg>) -> QueryResult<()> {
        TARGET.with_borrow(|target| out.push_sql(target));
        Ok(())
    }
}

/// Copies encoded `rows` into `target`, which is a table and a list of columns. Calls
/// `meanwhile` while the server works through the last of them.
pub(in crate::io::sql) fn copy_in(
    connection: &mut PgConnection,
    target: &str,
    binary: bool,
    rows: &[u8],
    meanwhile: &mut dyn FnMut(),
) -> QueryResult<usize> {
    /// The server starts on one piece while the next is sent.
    const PIECE: usize = 32 << 10;
    let (format, header, trailer): (_, &[u8], &[u8]) = match binary {
        true => (CopyFormat::Binary, HEADER, TRAILER),
        false => (CopyFormat::Text, b"", b""),
    };
    TARGET.set(target.to_owned());
    let meanwhile = RefCell::new(meanwhile);
    let send = |out: &mut dyn Write| {
        let mut pieces = [header].into_iter().chain(rows.chunks(PIECE)).chain([trailer]);
        pieces.try_for_each(|piece| out.write_all(piece)).map_err(broken)?;
        meanwhile.borrow_mut()();
        Ok::<_, Error>(())
    };
    diesel::copy_from(any::table)
        .from_raw_data(Target, send)
        .with_format(format)
        .execute(connection)
}

/// The rows in a page, and what takes each page but the last.
pub(in crate::io::sql) type Paging<'a> = (usize, &'a mut dyn FnMut(Rows));

/// The rows of a query whose columns have these types. Each is packed while the server makes the
/// next, where an ordinary result would first have to be whole.
pub(in crate::io::sql) fn copy_out(
    connection: &mut PgConnection,
    query: &str,
    types: &[&str],
    (page, take): Paging,
) -> Result<Rows> {
    let oids: Vec<_> = types.iter().map(|name| oid_of(name).unwrap_or_default()).collect();
    TARGET.set(format!("({query})"));
    let mut stream =
        diesel::copy_to(Target).with_format(CopyFormat::Binary).load_raw(connection)?;
    let (mut rows, mut header) = (Rows::default(), HEADER);
    // The server sends a message for each row.
    while let message @ [_, ..] = stream.fill_buf().map_err(broken)? {
        let row = message.strip_prefix(std::mem::take(&mut header)).context(MALFORMED)?;
        if row != TRAILER {
            if rows.len() == page {
                let next = Rows::with_room_of(&rows);
                take(std::mem::replace(&mut rows, next));
            }
            pack_row(row, &oids, &mut rows)?;
        }
        let length = message.len();
        stream.consume(length);
    }
    Ok(rows)
}

const MALFORMED: &str = "the server's answer is not in COPY's binary format";

#[inline]
fn pack_row(row: &[u8], oids: &[u32], rows: &mut Rows) -> Result<()> {
    let mut rest = row.get(2..).context(MALFORMED)?;
    for &oid in oids {
        let (length, after) = rest.split_first_chunk().context(MALFORMED)?;
        rest = after;
        match usize::try_from(i32::from_be_bytes(*length)) {
            Ok(length) => pack(oid, rest.split_off(..length).context(MALFORMED)?, &mut rows.bytes)?,
            Err(_) => Value::Null.pack(&mut rows.bytes),
        }
    }
    ensure!(rest.is_empty(), MALFORMED);
    rows.end_row();
    Ok(())
}

/// An error that is not the server's is libpq's, about the connection.
fn broken(error: io::Error) -> Error {
    let lost =
        |text: String| Error::DatabaseError(DatabaseErrorKind::ClosedConnection, Box::new(text));
    match error.downcast() {
        Ok(refusal @ Error::DatabaseError(..)) => refusal,
        Ok(other) => lost(other.to_string()),
        Err(other) => lost(other.to_string()),
    }
}
