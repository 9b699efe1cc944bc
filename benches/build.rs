//! Writes the XML twin of each timed job, and imports them.

use std::path::PathBuf;
use std::{env, fs};

include!("src/xml_chunks.rs");

const INPUT: (&str, &str) = ("path", "#{jobParameters['input']}");
const OUTPUT: (&str, &str) = ("path", "#{jobParameters['output']}");
const URL: (&str, &str) = ("url", "#{jobParameters['url']}");
const TABLE: (&str, &str) = ("table", "invoices");
const ORDER_LAYOUT: &str = include_str!("src/order.layout");

fn artifact(role: &str, name: &str, properties: &[(&str, &str)]) -> String {
    let property = |(name, value): &_| format!(r#"<property name="{name}" value="{value}"/>"#);
    let properties: String = properties.iter().map(property).collect();
    format!(r#"<{role} ref="{name}"><properties>{properties}</properties></{role}>"#)
}

fn chunk(parts: &[&str]) -> String {
    chunk_of(XML_ITEMS, parts)
}

fn chunk_of(items: u32, parts: &[&str]) -> String {
    format!(
        r##"<chunk item-count="#{{jobParameters['chunk']}}?:{items};"
                   skip-limit="#{{jobParameters['skip_limit']}}?:0;">{}
            <skippable-exception-classes><include class="MalformedRecord"/></skippable-exception-classes>
        </chunk>"##,
        parts.concat()
    )
}

/// Each job's name, and what its one step holds.
fn steps() -> Vec<(&'static str, String)> {
    let reader = |name, properties: &[_]| artifact("reader", name, properties);
    let writer = |name, properties: &[_]| artifact("writer", name, properties);
    let tax = &artifact("processor", "AddTax", &[]);
    let csv = &reader("OrdersCsv", &[INPUT, ("encoding", "#{jobParameters['encoding']}")]);
    let to_csv = &writer("InvoicesCsv", &[OUTPUT]);
    let convert = |from: String, to: String| chunk(&[&from, tax, &to]);
    let load = |to: String| chunk(&[csv, tax, &to]);
    let export = |from: String| chunk(&[&from, to_csv]);

    let (row, bare) = (("element", "row"), ("header", "false"));
    let invoice_layout = format!("{ORDER_LAYOUT} tax_cents:8");
    let each_file = chunk(&[
        &reader("OrdersCsv", &[("path", "#{partitionPlan['path']}")]),
        tax,
        &writer("InvoicesCsv", &[("path", "#{jobParameters['output']}/#{partitionPlan['name']}")]),
    ]);
    let files = artifact("mapper", "FilePartitions", &[("glob", INPUT.1)]);
    let listener = |name, properties: &[_]| {
        format!("<listeners>{}</listeners>", artifact("listener", name, properties))
    };
    let mut steps = vec![
        ("orders-to-csv", chunk(&[csv, tax, to_csv])),
        ("json", convert(reader("OrdersJson", &[INPUT]), writer("InvoicesJson", &[OUTPUT]))),
        (
            "json-lines",
            convert(reader("OrdersJsonl", &[INPUT]), writer("InvoicesJsonl", &[OUTPUT])),
        ),
        (
            "xml",
            convert(
                reader("OrdersXml", &[INPUT, row]),
                writer("InvoicesXml", &[OUTPUT, ("root", "rows"), row]),
            ),
        ),
        (
            "fixed",
            convert(
                reader("OrdersFixed", &[INPUT, ("layout", ORDER_LAYOUT)]),
                artifact("writer", "InvoicesFixed", &[OUTPUT, ("layout", &invoice_layout)]),
            ),
        ),
        ("lines", chunk(&[&reader("LineReader", &[INPUT]), &writer("LineWriter", &[OUTPUT])])),
        (
            "cells",
            chunk(&[&reader("CellsIn", &[INPUT, bare]), &writer("CellsOut", &[OUTPUT, bare])]),
        ),
        ("glob", chunk(&[&reader("OrdersCsv", &[INPUT, ("glob", "true")]), tax, to_csv])),
        (
            "orders-by-file",
            listener("MakeFolder", &[("folder", OUTPUT.1)])
                + &format!("{each_file}<partition>{files}</partition>"),
        ),
        (
            "series",
            listener("MakeFolder", &[("folder", OUTPUT.1)])
                + &load(writer(
                    "InvoicesCsv",
                    &[
                        ("path", "#{jobParameters['output']}/{n}.csv"),
                        ("records_per_file", "10000"),
                    ],
                )),
        ),
        (
            "groups",
            chunk_of(
                XML_GROUPS,
                &[
                    &reader("OrderGroups", &[INPUT]),
                    &artifact("processor", "AddTaxToGroup", &[]),
                    &writer("InvoiceGroups", &[OUTPUT]),
                ],
            ),
        ),
        ("not-pure", chunk(&[csv, &artifact("processor", "AddTaxInOrder", &[]), to_csv])),
        ("listeners", listener("Watch", &[]) + &chunk(&[csv, tax, to_csv])),
        ("orders-to-db", load(writer("InvoicesTable", &[TABLE]))),
        ("upsert", load(writer("InvoicesTable", &[TABLE, ("mode", "upsert")]))),
        ("update", load(writer("InvoicesTable", &[TABLE, ("mode", "update")]))),
        ("statements", load(writer("InvoicesSql", &[("sql", include_str!("src/insert.sql"))]))),
        ("db-to-csv", export(reader("TableRows", &[TABLE]))),
        (
            "paging",
            export(reader("PagedRows", &[("query", "SELECT * FROM invoices"), ("key", "id")])),
        ),
        (
            "cursor",
            export(reader("CursorRows", &[("query", "SELECT * FROM invoices ORDER BY id")])),
        ),
    ];
    if cfg!(feature = "mongodb") {
        let collection = [URL, ("collection", "invoices")];
        steps.push(("to-mongo", load(artifact("writer", "MongoInvoices", &collection))));
        steps.push(("from-mongo", export(artifact("reader", "MongoRows", &collection))));
    }
    steps
}

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("jobs");
    fs::create_dir_all(&folder)?;
    for (name, step) in steps() {
        let path = folder.join(format!("{name}.xml"));
        let job = format!(r#"<job id="{name}" version="2.0"><step id="only">{step}</step></job>"#);
        // A file that is written again would make Cargo run this again.
        if !fs::read_to_string(&path).is_ok_and(|old| old == job) {
            fs::write(path, job)?;
        }
    }
    batch_xml_codegen::Config::new().jobs(folder).build();
    Ok(())
}
