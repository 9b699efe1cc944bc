//! One instance of a job, with its files and databases, and what it has to produce.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use batch_core::database::Database;
use batch_tests::{Dialect, TestDatabase};
use diesel::RunQueryDsl;
use diesel::connection::SimpleConnection;
use diesel::sql_types::{BigInt, Text};
use tempfile::TempDir;

use super::traced::Traced;

/// What `out/invoices.csv` holds before the run.
pub(super) const EARLIER_OUTPUT: &str = "yesterday's invoices\n";

/// Every seventh order is filtered, and the twelfth is malformed.
pub(super) fn orders(count: i64) -> String {
    let header = "id,customer,email,country,amount_cents,created_at,note\n".to_owned();
    (1..=count).fold(header, |mut text, id| {
        let amount = match id {
            12 => "much".to_owned(),
            _ => (id * 100 + id % 7).to_string(),
        };
        writeln!(text, "{id},itō {id},{id}@example.com,JP,{amount},2027-01-02,\"a, b\"").unwrap();
        text
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Work {
    FileToFile,
    FileToTable,
    /// The table is in a database of its own.
    FileToOtherDatabase,
    TableToFile,
    Partitions,
}

/// How the 130 orders are committed.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pace {
    /// In chunks of 60, 60 and 10, whatever the machine's speed.
    ChunkByChunk,
    /// A commit covers several stated chunks.
    ChunksTogether,
    /// The only chunk is stored with the step's finish.
    Automatic,
}

/// Where trials run, one after another. On SQLite each has new files instead.
pub(super) struct Site<'a> {
    repository: &'a TestDatabase,
    other: Option<TestDatabase>,
    pub(super) work: Work,
    pub(super) pace: Pace,
}

impl<'a> Site<'a> {
    pub(super) fn new(repository: &'a TestDatabase, work: Work) -> Self {
        let other = work == Work::FileToOtherDatabase;
        let other = other.then(|| TestDatabase::new(repository.dialect()));
        Self { repository, other, work, pace: Pace::ChunkByChunk }
    }

    /// The database that has the table.
    pub(super) fn target(&self) -> &TestDatabase {
        self.other.as_ref().unwrap_or(self.repository)
    }

    pub(super) fn trial(&self) -> Trial {
        let folder = TempDir::new().unwrap();
        let path = folder.path().canonicalize().unwrap();
        for name in ["out", "db"] {
            fs::create_dir(path.join(name)).unwrap();
        }
        fs::write(path.join("orders.csv"), orders(130)).unwrap();
        fs::write(path.join("orders-late.csv"), orders(70)).unwrap();
        fs::write(path.join("out/invoices.csv"), EARLIER_OUTPUT).unwrap();
        let url = |database: &TestDatabase, file: &str| match database.dialect() {
            Dialect::Sqlite => path.join("db").join(file).display().to_string(),
            _ => database.plain_url(),
        };
        let repository = url(self.repository, "batch.db");
        let table = self.other.as_ref().map_or(repository.clone(), |it| url(it, "target.db"));
        if self.repository.dialect() != Dialect::Sqlite {
            self.target().execute("DROP TABLE IF EXISTS invoices");
        }
        let trial =
            Trial { work: self.work, pace: self.pace, path, repository, table, _folder: folder };
        if self.work == Work::TableToFile {
            assert!(trial.command_for(Work::FileToTable).status().unwrap().success());
        }
        trial
    }

    /// What an uninterrupted run leaves.
    pub(super) fn expected(&self) -> Outcome {
        let expected = self.trial().resume();
        assert!(expected.data.contains("ITŌ 130") && expected.written >= 111, "{expected:?}");
        expected
    }
}

#[derive(Debug, PartialEq)]
pub(super) struct Outcome {
    /// The table's rows, or the names and contents of the files that are not hidden.
    data: String,
    /// Items and skips, by the repository's records of all executions.
    written: i64,
    skipped: i64,
}

pub(super) struct Trial {
    work: Work,
    pace: Pace,
    pub(super) path: PathBuf,
    pub(super) repository: String,
    pub(super) table: String,
    _folder: TempDir,
}

impl Trial {
    pub(super) fn command(&self) -> Command {
        self.command_for(self.work)
    }

    fn command_for(&self, work: Work) -> Command {
        let path = |name: &str, file: &str| format!("{name}={}", self.path.join(file).display());
        let (input, output) = (path("input", "orders.csv"), path("output", "out/invoices.csv"));
        let (job, parameters) = match work {
            Work::FileToFile => ("orders-to-csv", vec![input, output]),
            Work::FileToTable => ("orders-to-db", vec![input]),
            Work::FileToOtherDatabase => {
                ("orders-to-db", vec![input, format!("target={}", self.table)])
            }
            Work::TableToFile => ("db-to-csv", vec![output]),
            Work::Partitions => {
                ("orders-by-file", vec![path("input", "*.csv"), path("output", "out")])
            }
        };
        let log = File::options().append(true).create(true).open(self.path.join("log")).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_orders"));
        command.args(["--db", &self.repository, "--lease", "2", "run", job]).args(parameters);
        match self.pace {
            Pace::ChunkByChunk => command.arg("chunk=60"),
            Pace::ChunksTogether => command.arg("chunk=10").env("REAL_TIME", ""),
            Pace::Automatic => command.env("REAL_TIME", ""),
        };
        command.arg("skip_limit=1").stdout(Stdio::null()).stderr(log);
        command
    }

    pub(super) fn traced(&self) -> Traced {
        Traced::spawn(self.command())
    }

    pub(super) fn log(&self) -> String {
        fs::read_to_string(self.path.join("log")).unwrap()
    }

    /// Stands in for waiting until a dead owner's lease has lapsed.
    pub(super) fn pass_time(&self) {
        let database = Database::open(&self.repository).unwrap();
        if database.dialect() != Dialect::Sqlite {
            database
                .connect()
                .unwrap()
                .batch_execute("UPDATE BATCH_LEASE SET EXPIRES = 0")
                .unwrap();
        }
    }

    /// Runs the same command again, which must complete the job or find it complete.
    pub(super) fn try_resume(&self) -> Result<Outcome, String> {
        let last_line_has =
            |text| self.log().lines().last().is_some_and(|line| line.contains(text));
        let mut code = self.command().status().unwrap().code();
        // A renewal that the dead owner had already sent makes it look alive, once.
        if code == Some(4) && last_line_has("already running") {
            code = self.command().status().unwrap().code();
        }
        match code {
            Some(0) => Ok(self.outcome()),
            Some(4) if last_line_has("already complete") => Ok(self.outcome()),
            code => Err(format!("exit code {code:?}\n{}", self.log())),
        }
    }

    #[track_caller]
    pub(super) fn resume(&self) -> Outcome {
        self.try_resume().unwrap_or_else(|log| panic!("{:?}: {log}", self.work))
    }

    pub(super) fn outcome(&self) -> Outcome {
        let data = match self.work {
            Work::FileToTable | Work::FileToOtherDatabase => rows(&self.table),
            _ => files(&self.path.join("out")),
        };
        // A partitioned step's own row repeats the counts of its partitions.
        let steps = format!(
            "BATCH_STEP_EXECUTION S JOIN BATCH_JOB_EXECUTION E ON E.JOB_EXECUTION_ID = S.JOB_EXECUTION_ID
             AND S.STEP_NAME LIKE '{}'
             AND E.JOB_INSTANCE_ID = (SELECT MAX(JOB_INSTANCE_ID) FROM BATCH_JOB_INSTANCE)",
            if self.work == Work::Partitions { "%:%" } else { "%" }
        );
        let sum = |query: String| {
            let mut connection = Database::open(&self.repository).unwrap().connect().unwrap();
            diesel::dsl::sql::<BigInt>(&query).load::<i64>(&mut *connection).unwrap().iter().sum()
        };
        assert_eq!(
            sum(format!(
                "SELECT COUNT(*) FROM {steps} WHERE S.END_TIME IS NULL OR E.END_TIME IS NULL"
            )),
            0
        );
        Outcome {
            data,
            written: sum(format!("SELECT S.WRITE_COUNT FROM {steps}")),
            skipped: sum(format!(
                "SELECT COUNT(*) FROM {steps} JOIN BATCH_SKIP K ON K.STEP_EXECUTION_ID = S.STEP_EXECUTION_ID"
            )),
        }
    }
}

pub(super) fn rows(url: &str) -> String {
    let mut connection = Database::open(url).unwrap().connect().unwrap();
    let query = "SELECT CONCAT_WS(',', id, customer, amount_cents, note, tax_cents) FROM invoices ORDER BY id";
    let rows = diesel::dsl::sql::<Text>(query).load::<String>(&mut *connection);
    rows.map_or_else(|error| error.to_string(), |rows| rows.join("\n"))
}

fn files(folder: &Path) -> String {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name()).collect();
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort();
    let read = |name| format!("{name:?}\n{}", fs::read_to_string(folder.join(name)).unwrap());
    names.iter().map(read).collect()
}
