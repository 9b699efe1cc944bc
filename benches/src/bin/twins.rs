//! The timed jobs as imported XML, which `build.rs` writes.

use std::process::ExitCode;

use batch_benches::artifacts::{AddTax, AddTaxInOrder, AddTaxToGroup, MakeFolder, Watch};
use batch_benches::records::{Invoice, Order};
use batch_core::prelude::*;

type OrdersCsv = CsvReader<Order>;
type InvoicesCsv = CsvWriter<Invoice>;
type OrdersJson = JsonReader<Order>;
type InvoicesJson = JsonWriter<Invoice>;
type OrdersJsonl = JsonLinesReader<Order>;
type InvoicesJsonl = JsonLinesWriter<Invoice>;
type OrdersXml = XmlReader<Order>;
type InvoicesXml = XmlWriter<Invoice>;
type OrdersFixed = FixedWidthReader<Order>;
type InvoicesFixed = FixedWidthWriter<Invoice>;
type OrderGroups = batch_core::io::Grouped<OrdersCsv>;
type InvoiceGroups = JsonLinesWriter<Vec<Invoice>>;
type CellsIn = CsvReader<Vec<String>>;
type CellsOut = CsvWriter<Vec<String>>;
type InvoicesTable = TableWriter<Invoice>;
type InvoicesSql = SqlWriter<Invoice>;
type TableRows = TableReader<Invoice>;
type PagedRows = PagingReader<Invoice>;
type CursorRows = CursorReader<Invoice>;
#[cfg(feature = "mongodb")]
type MongoInvoices = batch_core::io::MongoWriter<Invoice>;
#[cfg(feature = "mongodb")]
type MongoRows = batch_core::io::MongoReader<Invoice>;

batch_core::include_jobs!();

fn main() -> ExitCode {
    App::new().jobs(imported_jobs()).main()
}
