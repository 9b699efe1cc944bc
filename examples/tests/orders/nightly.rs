//! The `nightly` binary, on PostgreSQL.

use std::io::Write;

use batch_tests::{Dialect, Program, TestDatabase, wait_until};
use flate2::{Compression, write::GzEncoder};

/// The binary, and a file of 3,000 payments as a spreadsheet saves it, of which three are bad.
fn nightly(database: &TestDatabase) -> Program {
    let mut file = GzEncoder::new(Vec::new(), Compression::fast());
    write!(file, "\u{feff}ID;Customer;Cents;Paid on\r\n").unwrap();
    for id in 1..=3_000 {
        let (id, cents) = match id {
            10 => (id, "ten"),
            1_500 => (id, "-1"),
            2_990 => (1, "100"),
            _ => (id, "100"),
        };
        write!(file, "{id};\"Müller; Söhne\";{cents};2027-03-01\r\n").unwrap();
    }
    let mut program = Program::new(env!("CARGO_BIN_EXE_nightly"));
    program.set("BATCH_DATABASE_URL", database.url());
    program.write("payments-2027-03-01.csv.gz", file.finish().unwrap());
    program
}

#[test]
#[ignore = "needs BATCH_TEST_POSTGRES_URL, from scripts/servers"]
fn the_rows_the_rejects_and_the_summary_cover_the_whole_file_after_a_restart() {
    let database = TestDatabase::new(Dialect::Postgres);
    let program = nightly(&database);
    let loaded = || database.numbers("SELECT COUNT(*) FROM payments")[0];

    program.run("run import-payments day=2027-03-01 tolerance=2").exits(1).says("item 2990");
    assert!((1..2_990).contains(&loaded()));
    program.run("run import-payments day=2027-03-01").exits(0);

    assert_eq!(loaded(), 2_997);
    assert_eq!(database.texts("SELECT DISTINCT customer FROM payments"), ["Müller; Söhne"]);
    assert_eq!(program.read("summary-2027-03-01.txt"), "2997 loaded, 3 rejected\n");
    let rejects = program.read("rejects-2027-03-01.csv");
    let items = rejects.lines().filter_map(|row| row.split(',').next());
    assert_eq!(Vec::from_iter(items), ["item", "10", "1500", "2990"]);
    program.run("run import-payments day=2027-03-01").exits(4);
}

#[test]
#[ignore = "needs BATCH_TEST_POSTGRES_URL, from scripts/servers"]
fn the_clock_knows_the_nightly_schedule_and_runs_the_import() {
    let database = TestDatabase::new(Dialect::Postgres);
    let program = nightly(&database);
    program.run("schedule add import-payments --in 1s day=2027-03-01").exits(0);

    let _clock = program.start("clock");
    wait_until("the import ends", || program.statuses().contains(&"COMPLETED".into()));
    assert_eq!(program.read("summary-2027-03-01.txt"), "2997 loaded, 3 rejected\n");
    program.run("schedule list").exits(0).prints("import-payments@1").prints("Europe/Berlin");
}
