//! Runs a case's commands in turn, as whole processes, and checks what each leaves behind.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use batch_benches::plain::tables;
use diesel::connection::SimpleConnection;
use serde::{Deserialize, Serialize};

use crate::cases::{Case, Database, Work};
use crate::data::{Data, checksum_of_invoices, checksum_of_text};
use crate::servers::Servers;
use crate::{HERE, succeed};

/// A case this quick is noisy, and is run five times as often.
const QUICK_SECONDS: f64 = 0.1;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sample {
    /// The median.
    pub seconds: f64,
    /// The greatest resident size in any run.
    pub megabytes: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub rows: usize,
    /// One for each command.
    pub samples: Vec<Sample>,
}

pub struct Bench {
    /// Holds the inputs, and the folder that commands run in.
    pub folder: PathBuf,
    pub servers: Servers,
}

impl Bench {
    pub fn measure(&mut self, case: &Case, rows: usize, runs: usize) -> Result<Option<Measured>> {
        let data = case.input.map(|(shape, extension)| Data { shape, extension, rows });
        let input = data.map(|data| data.make(&self.folder)).transpose()?.unwrap_or_default();
        let needs_million = case.commands[0].contains("{million}");
        let million = if needs_million { self.million()? } else { String::new() };
        if runs == 0 {
            return Ok(None);
        }
        let database = match case.work {
            Work::Load(Database::Postgres) | Work::Export(Database::Postgres) => {
                self.servers.url("postgres")?
            }
            Work::Load(Database::Mysql) | Work::Export(Database::Mysql) => {
                self.servers.url("mysql")?
            }
            Work::Export(_) => self.path("export.db"),
            _ => self.path("run/batch.db"),
        };
        let output = match case.work {
            Work::Convert(name) => self.path(&format!("run/{name}")),
            Work::Load(_) => database.clone(),
            _ => self.path("run/out.csv"),
        };
        let expected = match case.work {
            Work::Copy => Some(checksum_of_text(&input)?),
            _ => data.map(Data::expected).transpose()?,
        };
        if let Work::Export(_) = case.work {
            self.clear(Some(&database))?;
            tables::create(&database)?;
            self.run(&["loops", "load", &input, &database])?;
            settle(&database)?;
        }

        let (all, half) = (rows.to_string(), (rows / 2).to_string());
        let places = [("{in}", &input), ("{out}", &output), ("{db}", &database)];
        let values = [("{million}", &million), ("{rows}", &all), ("{half}", &half)];
        let fill = |word: &str| {
            let all = places.iter().chain(&values);
            all.fold(word.to_owned(), |word, (name, value)| word.replace(name, value))
        };
        let once = |command: &String| {
            self.clear((case.work != Work::FirstRun).then_some(&database))?;
            if let Work::Load(_) = case.work {
                tables::create(&database)?;
                settle(&database)?;
            }
            let mut words: Vec<_> = command.split_whitespace().map(fill).collect();
            if command.contains("{db} run") {
                // A server's repository remembers the earlier rounds.
                words.push("--new".into());
            }
            succeed(Command::new("sync").arg("-f").arg(&self.folder))?;
            let (mut sample, printed) = self.run(&words)?;
            if case.work == Work::Report {
                sample.seconds = printed.trim().parse()?;
            }
            if let Some(expected) = expected {
                ensure!(
                    checksum_of_invoices(&output)? == expected,
                    "`{command}` wrote wrong output"
                );
            }
            Ok(sample)
        };

        let mut rounds: Vec<Vec<Sample>> = Vec::new();
        let mut wanted = runs;
        while rounds.len() < wanted {
            let round = case.commands.iter().map(once).collect::<Result<Vec<_>>>()?;
            if case.work != Work::Report && round.iter().all(|one| one.seconds < QUICK_SECONDS) {
                wanted = runs * 5;
            }
            rounds.push(round);
        }
        let of_command = |index: usize| summary(rounds.iter().map(|round| round[index]).collect());
        Ok(Some(Measured { rows, samples: (0..case.commands.len()).map(of_command).collect() }))
    }

    fn path(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }

    /// Empties the folder that commands run in, and puts one execution in a repository.
    fn clear(&self, repository: Option<&String>) -> Result<()> {
        let folder = self.folder.join("run");
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(folder)?;
        repository
            .iter()
            .try_for_each(|url| self.run(&["jobs", "--db", url, "run", "nothing"]).map(drop))
    }

    fn million(&self) -> Result<String> {
        let (path, draft) = (self.path("million.db"), self.path("draft-million.db"));
        if !fs::exists(&path)? {
            fs::write(&draft, "")?;
            self.clear(Some(&draft))?;
            tables::connect(&draft)?.batch_execute(include_str!("million.sql"))?;
            fs::rename(draft, &path)?;
        }
        Ok(path)
    }

    fn run(&self, words: &[impl AsRef<str>]) -> Result<(Sample, String)> {
        let (program, arguments) = words.split_first().context("the command is empty")?;
        let program = match program.as_ref() {
            "peer" => format!("{HERE}/peer/target/release/peer"),
            ours => format!("{HERE}/target/release/{ours}"),
        };
        let mut command = Command::new("time");
        command.args(["-f", "%M", "-o", ".kilobytes", &program]);
        command.args(arguments.iter().map(AsRef::as_ref)).current_dir(self.folder.join("run"));
        command.env_remove("RUST_BACKTRACE").env_remove("BATCH_DATABASE_URL");
        let began = Instant::now();
        let printed = succeed(&mut command)?;
        let seconds = began.elapsed().as_secs_f64();
        let kilobytes: f64 = fs::read_to_string(self.path("run/.kilobytes"))?.trim().parse()?;
        Ok((Sample { seconds, megabytes: kilobytes * 1024.0 / 1e6 }, printed))
    }
}

/// Keeps PostgreSQL's background work for one run out of the next.
fn settle(url: &str) -> Result<()> {
    if url.starts_with("postgres:") {
        let mut connection = tables::connect(url)?;
        connection.batch_execute("VACUUM ANALYZE invoices")?;
        connection.batch_execute("CHECKPOINT")?;
    }
    Ok(())
}

fn summary(mut samples: Vec<Sample>) -> Sample {
    samples.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let megabytes = samples.iter().map(|sample| sample.megabytes).fold(0.0, f64::max);
    Sample { seconds: samples[samples.len() / 2].seconds, megabytes }
}
