//! One run of a command: from the same start each time, and checked for what it leaves behind.

use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use batch_benches::plain::{MORE_SYNCS, tables};
use diesel::connection::SimpleConnection;

use crate::cases::{Database, Work};
use crate::data::{Data, checksum_of_invoices, checksum_of_text};
use crate::measure::{Bench, Sample};
use crate::{succeed, syncs};

pub struct Trial<'a> {
    bench: &'a Bench,
    work: Work,
    pub database: String,
    input: String,
    pub output: String,
    /// The checksum of the right output.
    expected: Option<u32>,
}

impl<'a> Trial<'a> {
    pub fn new(
        bench: &'a Bench,
        work: Work,
        database: String,
        data: Option<Data>,
        input: &str,
    ) -> Result<Self> {
        let output = match work {
            Work::Convert(name) => bench.path(&format!("run/{name}")),
            Work::Load(kind) | Work::Update(kind) if kind != Database::Mongo => database.clone(),
            _ => bench.path("run/out.csv"),
        };
        let expected = match work {
            Work::Copy => Some(checksum_of_text(input)?),
            _ => data.map(Data::expected).transpose()?,
        };
        let trial = Self { bench, work, database, input: input.to_owned(), output, expected };
        if let Work::Export(_) = work {
            trial.reset()?;
            trial.fill_table()?;
            trial.settle()?;
        }
        Ok(trial)
    }

    /// A hand-written loop makes `more_syncs` syncs beyond its own.
    pub fn time(&self, words: &[String], more_syncs: Option<i64>) -> Result<Sample> {
        self.reset()?;
        let mut command = self.bench.command(&["time", "-f", "%M", "-o", ".kilobytes"], words)?;
        command.envs(more_syncs.map(|count| (MORE_SYNCS, count.to_string())));
        let began = Instant::now();
        let printed = succeed(&mut command)?;
        let mut seconds = began.elapsed().as_secs_f64();
        if self.work == Work::Report {
            seconds = printed.trim().parse()?;
        }
        let kilobytes: f64 =
            fs::read_to_string(self.bench.path("run/.kilobytes"))?.trim().parse()?;
        if self.work == Work::Load(Database::Mongo) {
            self.bench.run(&["documents", "export", &self.database, &self.output])?;
        }
        if let Some(expected) = self.expected {
            ensure!(
                checksum_of_invoices(&self.output)? == expected,
                "{words:?} wrote wrong output"
            );
        }
        Ok(Sample { seconds, megabytes: kilobytes * 1024.0 / 1e6 })
    }

    /// How many syncs the command makes, or makes an SQL server make.
    pub fn syncs(&self, words: &[String]) -> Result<i64> {
        self.reset()?;
        let before = syncs::of_server(&self.database)?;
        succeed(&mut self.bench.command(&syncs::TRACE, words)?)?;
        let own = syncs::traced(&self.bench.folder.join("run"))?;
        Ok(own + syncs::of_server(&self.database)? - before)
    }

    fn is_mongo(&self) -> bool {
        matches!(self.work, Work::Load(Database::Mongo) | Work::Export(Database::Mongo))
    }

    fn reset(&self) -> Result<()> {
        let local = self.bench.path("run/batch.db");
        let repository = if self.is_mongo() { &local } else { &self.database };
        self.bench.clear((self.work != Work::FirstRun).then_some(repository))?;
        if let Work::Load(_) = self.work {
            self.empty_table()?;
            self.settle()?;
        }
        if let Work::Update(_) = self.work {
            self.fill_table()?;
            tables::connect(&self.database)?.batch_execute("UPDATE invoices SET tax_cents = 0")?;
            self.settle()?;
        }
        succeed(Command::new("sync").arg("-f").arg(&self.bench.folder)).map(drop)
    }

    fn empty_table(&self) -> Result<()> {
        match self.is_mongo() {
            true => self.bench.run(&["documents", "clear", &self.database]).map(drop),
            false => tables::create(&self.database),
        }
    }

    fn fill_table(&self) -> Result<()> {
        self.empty_table()?;
        let program = if self.is_mongo() { "documents" } else { "loops" };
        self.bench.run(&[program, "load", &self.input, &self.database]).map(drop)
    }

    /// Keeps PostgreSQL's background work for one run out of the next.
    fn settle(&self) -> Result<()> {
        if self.database.starts_with("postgres:") {
            let mut connection = tables::connect(&self.database)?;
            connection.batch_execute("VACUUM ANALYZE invoices")?;
            connection.batch_execute("CHECKPOINT")?;
        }
        Ok(())
    }
}
