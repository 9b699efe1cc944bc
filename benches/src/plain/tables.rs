//! The table `invoices`, through diesel.

use anyhow::Result;
use batch_core::database::Connection as Any;
use diesel::connection::SimpleConnection;
use diesel::prelude::*;

use super::Beat;
use super::files::Put;
use crate::records::Invoice;

const PAGE: usize = 10_000;
/// As many as SQLite has binds for.
const INSERT: usize = 4_000;

diesel::table! {
    invoices {
        id -> BigInt,
        customer -> Text,
        email -> Text,
        country -> Text,
        amount_cents -> BigInt,
        created_at -> Text,
        note -> Text,
        tax_cents -> BigInt,
    }
}

/// Derives diesel's traits for a type that is declared elsewhere.
#[derive(AsChangeset, Insertable, Queryable)]
#[diesel(table_name = invoices, treat_none_as_default_value = false)]
pub struct Row {
    pub id: i64,
    customer: String,
    email: String,
    country: String,
    amount_cents: i64,
    created_at: String,
    note: String,
    tax_cents: i64,
}

macro_rules! convert {
    ($value:expr, $from:ident => $to:ident) => {{
        let $from { id, customer, email, country, amount_cents, created_at, note, tax_cents } =
            $value;
        $to { id, customer, email, country, amount_cents, created_at, note, tax_cents }
    }};
}

impl From<Invoice> for Row {
    fn from(invoice: Invoice) -> Self {
        convert!(invoice, Invoice => Row)
    }
}

impl From<Row> for Invoice {
    fn from(row: Row) -> Self {
        convert!(row, Row => Invoice)
    }
}

/// How rows are sent.
#[derive(Clone, Copy, PartialEq)]
pub enum Sent {
    /// By binary COPY on PostgreSQL, and by multi-row inserts elsewhere.
    Fastest,
    Inserts,
    /// Only on PostgreSQL.
    Upserts,
    /// By a prepared statement each.
    Singly,
    /// The same, in place of the row with its `id`. Only on PostgreSQL.
    Updates,
}

pub fn is_database(place: &str) -> bool {
    place.contains("://") || place.ends_with(".db")
}

pub fn connect(url: &str) -> Result<Any> {
    Ok(match url.split_once("://") {
        Some(("postgres", _)) => Any::Postgres(PgConnection::establish(url)?),
        Some(_) => Any::Mysql(MysqlConnection::establish(url)?),
        None => Any::Sqlite(SqliteConnection::establish(url)?),
    })
}

/// Makes the table anew, as the `orders` example would.
pub fn create(url: &str) -> Result<()> {
    let mut connection = connect(url)?;
    let (id, text) = match connection {
        Any::Sqlite(_) => ("INTEGER", "TEXT"),
        Any::Postgres(_) => ("BIGINT", "TEXT"),
        Any::Mysql(_) => ("BIGINT", "LONGTEXT CHARACTER SET utf8mb4"),
    };
    Ok(connection.batch_execute(&format!(
        "DROP TABLE IF EXISTS invoices;
         CREATE TABLE invoices (id {id} PRIMARY KEY, customer {text} NOT NULL,
             email {text} NOT NULL, country {text} NOT NULL, amount_cents BIGINT NOT NULL,
             created_at {text} NOT NULL, note {text} NOT NULL, tax_cents BIGINT NOT NULL)"
    ))?)
}

/// Reads by pages, in the order of `id`.
pub fn read(url: &str, put: Put<Invoice>) -> Result<()> {
    let (mut connection, mut last) = (connect(url)?, i64::MIN);
    loop {
        let page = invoices::table.filter(invoices::id.gt(last)).order(invoices::id);
        let page = page.limit(PAGE as i64);
        let rows: Vec<Row> = match &mut connection {
            Any::Sqlite(connection) => page.load(connection)?,
            Any::Postgres(connection) => page.load(connection)?,
            Any::Mysql(connection) => page.load(connection)?,
        };
        let Some(row) = rows.last() else { return Ok(()) };
        last = row.id;
        rows.into_iter().try_for_each(|row| put(&row.into()))?;
    }
}

pub fn write(
    url: &str,
    sent: Sent,
    source: impl FnOnce(&mut dyn FnMut(Invoice) -> Result<()>) -> Result<()>,
) -> Result<()> {
    let (mut connection, mut rows, mut beat) = (connect(url)?, Vec::new(), Beat::default());
    let size = match (sent, &connection) {
        (Sent::Singly | Sent::Updates, _) => 1,
        (Sent::Fastest, Any::Postgres(_)) => PAGE,
        _ => INSERT,
    };
    connection.batch_execute("BEGIN")?;
    source(&mut |invoice| {
        rows.push(invoice.into());
        if rows.len() == size {
            insert(&mut connection, sent, &mut rows)?;
        }
        if beat.is_due() {
            connection.batch_execute("COMMIT; BEGIN")?;
            beat.synced();
        }
        Ok(())
    })?;
    insert(&mut connection, sent, &mut rows)?;
    Ok(connection.batch_execute("COMMIT")?)
}

fn insert(connection: &mut Any, sent: Sent, rows: &mut Vec<Row>) -> Result<()> {
    let insert = diesel::insert_into(invoices::table);
    match (connection, sent, &rows[..]) {
        (_, _, []) => 0,
        (Any::Sqlite(connection), _, rows) => insert.values(rows).execute(connection)?,
        (Any::Mysql(connection), _, rows) => insert.values(rows).execute(connection)?,
        (Any::Postgres(connection), Sent::Fastest, rows) => {
            let copy = diesel::copy_from(invoices::table).from_insertable(rows);
            diesel::ExecuteCopyFromDsl::execute(copy, connection)?
        }
        (Any::Postgres(connection), Sent::Upserts, rows) => {
            use invoices::*;
            macro_rules! replaced {
                ($($column:ident)*) => { ($($column.eq(diesel::upsert::excluded($column))),*) };
            }
            let others = replaced!(customer email country amount_cents created_at note tax_cents);
            insert.values(rows).on_conflict(id).do_update().set(others).execute(connection)?
        }
        (Any::Postgres(connection), Sent::Updates, [row]) => {
            diesel::update(invoices::table.find(row.id)).set(row).execute(connection)?
        }
        (Any::Postgres(connection), _, [row]) => insert.values(row).execute(connection)?,
        (Any::Postgres(connection), _, rows) => insert.values(rows).execute(connection)?,
    };
    rows.clear();
    Ok(())
}
