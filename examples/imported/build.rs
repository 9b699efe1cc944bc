//! Imports the jobs. A ref that is not listed here is the type of its own name.

fn main() {
    batch_xml_codegen::Config::new()
        .jobs("META-INF/batch-jobs")
        .artifact("salesReader", "CsvReader<Sale>")
        .artifact("commissionWriter", "CsvWriter<Commission>")
        .artifact("orderReader", "CsvReader<Order>")
        .artifact("invoiceWriter", "CsvWriter<Invoice>")
        .error("com.example.BadRecordException", "MalformedRecord")
        .build();
}
