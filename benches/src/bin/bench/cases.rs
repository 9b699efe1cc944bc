//! What is timed, against what, and with which target.
//!
//! In a command, `{in}` is the input, `{out}` the output, `{db}` the database, `{rows}` and
//! `{half}` the count of rows, and `{million}` a repository that holds a million executions.

use crate::data::Shape::{self, Bad, Flat, Japanese, Long, Split, Usual, Wide};

include!("../../xml_chunks.rs");

const ROWS: usize = 2_000_000;
const TO_CSV: &str = "orders run orders-to-csv input={in} output={out}";
const LOAD: &str = "orders --db {db} run orders-to-db input={in}";
const EXPORT: &str = "orders --db {db} run db-to-csv output={out}";
const CONVERT: &str = "loops convert {in} {out}";

#[derive(Clone, Copy, PartialEq)]
pub enum Table {
    Peer,
    Wide,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Database {
    Sqlite,
    Postgres,
    Mysql,
    Mongo,
}

/// What a run must leave behind.
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// The input's invoices, in a file or folder of this name.
    Convert(&'static str),
    /// The input's bytes.
    Copy,
    Load(Database),
    /// The same, in place of rows that are there.
    Update(Database),
    Export(Database),
    /// Nothing: the program checks itself.
    Run,
    /// Nothing, and there is no repository yet.
    FirstRun,
    /// The seconds that it measured, on its standard output.
    Report,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// At least this many times as fast as the second command.
    Faster(f64),
    /// At most this many times as slow as the second command.
    Within(f64),
    /// At most this many milliseconds.
    Millis(f64),
    /// At most this many nanoseconds a row.
    Nanos(f64),
    /// At most this many megabytes.
    Memory(f64),
}

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub title: &'static str,
    pub table: Table,
    /// The input's shape and extension.
    pub input: Option<(Shape, &'static str)>,
    pub rows: usize,
    pub work: Work,
    /// Ours, and then those that it is set beside.
    pub commands: Vec<String>,
    pub target: Target,
    /// Whether the plain loop syncs as often as the first command.
    pub evens_syncs: bool,
    /// Where the XML job runs no blocks, each of its chunks syncs the output, so the loop's does too.
    xml_chunk: Option<u32>,
}

impl Case {
    /// CSV to CSV, within 1.25 times the second command.
    fn new(name: &str, title: &'static str, commands: &[&str]) -> Self {
        Self {
            name: name.into(),
            title,
            table: Table::Other,
            input: Some((Usual, "csv")),
            rows: ROWS,
            work: Work::Convert("out.csv"),
            commands: commands.iter().map(|command| command.to_string()).collect(),
            target: Target::Within(1.25),
            evens_syncs: false,
            xml_chunk: None,
        }
    }

    fn reads(self, shape: Shape, extension: &'static str) -> Self {
        Self { input: Some((shape, extension)), ..self }
    }

    fn rows(self, rows: usize) -> Self {
        Self { rows, ..self }
    }

    fn does(self, work: Work) -> Self {
        let has_input = !matches!(work, Work::Run | Work::FirstRun | Work::Report);
        Self { work, input: self.input.filter(|_| has_input), ..self }
    }

    fn aims(self, target: Target) -> Self {
        Self { target, ..self }
    }

    fn with_even_syncs(self) -> Self {
        Self { evens_syncs: true, ..self }
    }

    fn in_xml_syncs_every(self, records: u32) -> Self {
        Self { xml_chunk: Some(records), ..self }
    }

    /// The same job, as XML.
    fn imported(mut self) -> Self {
        let program = self.commands[0].find(' ').unwrap_or_default();
        self.commands[0].replace_range(..program, "twins");
        self.commands[1].extend(self.xml_chunk.map(|records| format!(" {records}")));
        self
    }

    fn under(self, table: Table, prefix: &str) -> Self {
        Self { table, name: format!("{prefix}/{}", self.name), ..self }
    }
}

pub fn all() -> Vec<Case> {
    (peer().into_iter().map(|case| case.under(Table::Peer, "peer")))
        .chain(other().into_iter().map(|case| case.under(Table::Other, "other")))
        .chain(files().into_iter().chain(stores()).flat_map(ways))
        .collect()
}

/// The prefixes of a wide case's names: large and small, each in `job!` and in XML.
pub const WAYS: [&str; 4] = ["large", "large-xml", "small", "small-xml"];

fn ways(case: Case) -> impl Iterator<Item = Case> {
    let case = case.with_even_syncs();
    let twin = |case: Case| (!case.name.starts_with("typed")).then(|| case.imported());
    let small = Some(case.clone().rows(100)).filter(|it| !matches!(it.input, Some((Split, _))));
    let cases = [Some(case.clone()), twin(case), small.clone(), small.and_then(twin)];
    cases.into_iter().zip(WAYS).filter_map(|(case, way)| Some(case?.under(Table::Wide, way)))
}

/// The peer's last argument is its chunk size.
fn peer() -> Vec<Case> {
    let convert = |name, title, ours: &str, chunk: u32| {
        Case::new(name, title, &[ours, &format!("peer convert {{in}} {{out}} {chunk}"), CONVERT])
    };
    let load = |name, title, chunk: u32| {
        let peer = format!("peer load {{in}} {{db}} {chunk}");
        Case::new(name, title, &[LOAD, &peer, "loops load {in} {db}"])
    };
    let export = [EXPORT, "peer export {db} {out} 4000", "loops export {db} {out}"];
    vec![
        convert("csv", "CSV to CSV", TO_CSV, 1000).aims(Target::Faster(3.0)),
        convert("tens", "CSV to CSV, chunks of 10", &format!("{TO_CSV} chunk=10"), 10)
            .aims(Target::Faster(1.0)),
        convert("json", "CSV to JSON", "orders run orders-to-json input={in} output={out}", 1000)
            .does(Work::Convert("out.json"))
            .aims(Target::Faster(2.5)),
        load("to-postgres", "CSV to PostgreSQL", 4000)
            .does(Work::Load(Database::Postgres))
            .aims(Target::Faster(3.3)),
        Case::new("from-postgres", "PostgreSQL to CSV", &export)
            .does(Work::Export(Database::Postgres))
            .aims(Target::Faster(2.0)),
        load("to-sqlite", "CSV to SQLite", 1000)
            .does(Work::Load(Database::Sqlite))
            .aims(Target::Faster(2.5)),
    ]
}

fn files() -> Vec<Case> {
    let orders =
        |name, title, more: &str| Case::new(name, title, &[&format!("{TO_CSV} {more}"), CONVERT]);
    let job = |name: &str, title, plain: &str| {
        let ours = format!("jobs run {name} input={{in}} output={{out}}");
        Case::new(name, title, &[&ours, &format!("loops {plain} {{in}} {{out}}")])
    };
    let format = |name, title, shape, output: &'static str| {
        job(name, title, "convert")
            .reads(shape, &output["out.".len()..])
            .does(Work::Convert(output))
    };
    let glob = ["jobs run glob input={in}/*.csv output={out}", CONVERT];
    let hundreds =
        ["jobs run not-pure input={in} output={out} chunk=100", "loops convert {in} {out} 100"];
    let by_file =
        ["orders run orders-by-file input={in}/*.csv output={out}", "loops by-file {in} {out}"];
    vec![
        orders("csv", "CSV", ""),
        format("json", "JSON array", Usual, "out.json"),
        format("json-lines", "JSON Lines", Usual, "out.jsonl"),
        format("xml", "XML", Usual, "out.xml").rows(ROWS / 2),
        format("fixed", "Fixed width", Flat, "out.fixed"),
        job("lines", "Lines, copied", "lines").reads(Flat, "csv").does(Work::Copy),
        orders("columns", "200 columns, 7 of them read", "").reads(Wide, "csv").rows(ROWS / 10),
        job("cells", "200 columns, all copied", "cells")
            .reads(Wide, "csv")
            .rows(ROWS / 10)
            .does(Work::Copy),
        orders("quoted", "Quoted text of 1 kB", "").reads(Long, "csv").rows(ROWS / 10),
        orders("japanese", "Japanese text", "").reads(Japanese, "csv").rows(ROWS / 2),
        orders("shift-jis", "The same, read from Shift_JIS", "encoding=Shift_JIS")
            .reads(Japanese, "sjis.csv")
            .rows(ROWS / 2),
        orders("skips", "1% bad rows, skipped", "skip_limit={rows}").reads(Bad, "csv"),
        orders("gunzip", "gzip input", "").reads(Usual, "csv.gz"),
        orders("gzip", "gzip output", "").does(Work::Convert("out.csv.gz")).rows(ROWS / 2),
        Case::new("files", "A glob of files of 200 rows", &glob).reads(Split, "d"),
        Case::new("partitions", "A partition for each file of 200 rows", &by_file)
            .reads(Split, "d")
            .rows(ROWS / 10)
            .does(Work::Convert("out.d")),
        job("series", "A series of files of 10,000 rows", "series")
            .does(Work::Convert("out.d"))
            .in_xml_syncs_every(XML_ITEMS),
        job("groups", "`Grouped` in fives, to JSON Lines", "groups")
            .does(Work::Convert("out.groups"))
            .in_xml_syncs_every(XML_GROUPS),
        job("not-pure", "A processor that is not `pure`", "convert").in_xml_syncs_every(XML_ITEMS),
        Case::new("hundreds", "The same, in chunks of 100", &hundreds).rows(ROWS / 10),
        job("listeners", "A listener on items and chunks", "convert").in_xml_syncs_every(XML_ITEMS),
    ]
}

fn stores() -> Vec<Case> {
    use Database::{Mongo, Mysql, Postgres, Sqlite};
    let load = |name, title, database, ours: &str, plain: &str| {
        let case = Case::new(name, title, &[ours, &format!("{plain} {{in}} {{db}}")]);
        case.does(Work::Load(database)).rows(ROWS / 10)
    };
    let export = |name, title, database, ours: &str| {
        let plain = if database == Mongo { "documents" } else { "loops" };
        let case = Case::new(name, title, &[ours, &format!("{plain} export {{db}} {{out}}")]);
        case.does(Work::Export(database)).rows(ROWS / 4)
    };
    let to_postgres = |name, title, plain| {
        let ours = format!("stores --db {{db}} run {name} input={{in}}");
        load(name, title, Postgres, &ours, &format!("loops {plain}"))
    };
    let from_postgres = |name, title| {
        export(name, title, Postgres, &format!("stores --db {{db}} run {name} output={{out}}"))
    };
    let to_mongo = "stores run to-mongo input={in} url={db}";
    let from_mongo = "stores run from-mongo url={db} output={out}";
    vec![
        load("to-mysql", "CSV to MariaDB", Mysql, LOAD, "loops load").rows(ROWS / 4),
        export("from-mysql", "MariaDB to CSV", Mysql, EXPORT),
        export("from-sqlite", "SQLite to CSV", Sqlite, EXPORT).rows(ROWS / 2),
        to_postgres("upsert", "Upserts into PostgreSQL", "upsert"),
        to_postgres("update", "Updates, the same", "update")
            .does(Work::Update(Postgres))
            .rows(ROWS / 100),
        to_postgres("statements", "`SqlWriter`, the same", "insert-singly").rows(ROWS / 100),
        to_postgres("typed-load", "`InsertWriter`, the same", "insert"),
        to_postgres("typed-closure", "`DieselWriter`, the same", "insert"),
        from_postgres("paging", "`PagingReader`, from PostgreSQL"),
        from_postgres("cursor", "`CursorReader`, the same"),
        from_postgres("typed-export", "`DieselReader`, the same"),
        from_postgres("typed-cursor", "`DieselCursorReader`, the same"),
        load("to-mongo", "CSV to MongoDB", Mongo, to_mongo, "documents load"),
        export("from-mongo", "MongoDB to CSV", Mongo, from_mongo),
    ]
}

fn other() -> Vec<Case> {
    let run = |name, title, commands: &[&str]| Case::new(name, title, commands).does(Work::Run);
    let million = |name, title, command: &str| {
        let commands = [&*format!("jobs --db {{million}} {command}"), &format!("jobs {command}")];
        run(name, title, &commands).aims(Target::Within(1.5))
    };
    let answers = |name, title, command: &str| {
        run(name, title, &[&format!("jobs --db {{million}} {command}")]).aims(Target::Millis(100.0))
    };
    let large = |name, title, job: &str, shape, output: &'static str| {
        Case::new(name, title, &[&format!("jobs run {job} input={{in}} output={{out}}")])
            .reads(shape, &output["out.".len()..])
            .does(Work::Convert(output))
            .rows(ROWS * 10)
            .aims(Target::Memory(64.0))
    };
    let busy = ["jobs run busy partitions=2 each={half}", "jobs run busy partitions=1 each={rows}"];
    let calls = ["jobs run calls concurrency=50", "jobs run calls concurrency=1"];
    let recorded = ["loops recorded {in} {out}", CONVERT];
    let thousands = format!("{TO_CSV} chunk=1000");
    vec![
        run("batchlet", "A process that runs one batchlet", &["jobs run nothing"])
            .aims(Target::Millis(25.0)),
        run("first-batchlet", "The same, making its repository first", &["jobs run nothing"])
            .does(Work::FirstRun)
            .aims(Target::Millis(25.0)),
        Case::new(
            "recorded",
            "On 100 rows, the least loop that records its run, against the plain one",
            &recorded,
        )
        .rows(100)
        .with_even_syncs(),
        Case::new("memory-2", "Memory: CSV to CSV, 2 million rows", &[TO_CSV])
            .aims(Target::Memory(64.0)),
        Case::new("memory-20", "Memory: CSV to CSV, 20 million rows", &[TO_CSV])
            .rows(ROWS * 10)
            .aims(Target::Memory(64.0)),
        large("memory-json", "The same, JSON array", "json", Usual, "out.json"),
        large("memory-jsonl", "The same, JSON Lines", "json-lines", Usual, "out.jsonl"),
        large("memory-xml", "The same, XML", "xml", Usual, "out.xml"),
        large("memory-fixed", "The same, fixed width", "fixed", Flat, "out.fixed"),
        large("memory-lines", "The same, lines", "lines", Flat, "out.csv").does(Work::Copy),
        run("engine", "An item through the engine, with no I/O", &["jobs run engine count={rows}"])
            .rows(ROWS * 100)
            .aims(Target::Nanos(10.0)),
        run("partitions", "Two partitions bound by the CPU, against one", &busy)
            .rows(ROWS / 10)
            .aims(Target::Faster(1.8)),
        run("concurrency", "200 calls of 10 ms, 50 at a time against 1", &calls)
            .aims(Target::Faster(30.0)),
        Case::new("imported", "Imported XML, against `job!`", &[&thousands, &thousands])
            .imported()
            .aims(Target::Within(1.05)),
        run("fire", "From a schedule's time to its batchlet", &["clock fire"])
            .does(Work::Report)
            .aims(Target::Millis(100.0)),
        run("tick", "A tick over 10,000 schedules", &["clock tick"])
            .does(Work::Report)
            .aims(Target::Millis(50.0)),
        million("million-launch", "A launch: a million executions, against one", "run nothing"),
        million("million-commit", "1,000 commits: the same", "run commits"),
        million("million-history", "`history`: the same", "history"),
        answers("million-job", "`history --job`, a million executions", "history --job commits"),
        answers("million-status", "`history --status`, the same", "history --status failed"),
        answers("million-until", "`history --until`, the same", "history --until 2020-02-01"),
        answers("million-show", "`show`, the same", "show 500000"),
        answers("million-logs", "`logs`, the same", "logs 500000"),
    ]
}
