//! Runs a case's commands in turn, as whole processes.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use batch_benches::plain::tables;
use diesel::connection::SimpleConnection;
use serde::{Deserialize, Serialize};

use crate::cases::{Case, Database, Target, Work};
use crate::data::Data;
use crate::servers::Servers;
use crate::trial::Trial;
use crate::{HERE, succeed};

/// A case this quick is noisy, and is run three times as often.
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
            Work::Load(Database::Sqlite) => self.path("run/batch.db"),
            Work::Export(Database::Sqlite) => self.path("export.db"),
            Work::Load(server) | Work::Update(server) | Work::Export(server) => {
                self.servers.url(server)?
            }
            _ => self.path("run/batch.db"),
        };
        let trial = Trial::new(self, case.work, database, data, &input)?;
        let (all, half) = (rows.to_string(), (rows / 2).to_string());
        let places = [("{in}", &input), ("{out}", &trial.output), ("{db}", &trial.database)];
        let values = [("{million}", &million), ("{rows}", &all), ("{half}", &half)];
        let fill = |word: &str| {
            let all = places.iter().chain(&values);
            all.fold(word.to_owned(), |word, (name, value)| word.replace(name, value))
        };
        let words = |command: &String| {
            // A server's repository remembers the earlier rounds.
            let afresh = command.contains("{db} run").then(|| "--new".to_owned());
            command.split_whitespace().map(fill).chain(afresh).collect::<Vec<_>>()
        };
        let commands: Vec<_> = case.commands.iter().map(words).collect();
        let more_syncs = match case.evens_syncs {
            true => Some(trial.syncs(&commands[0])? - trial.syncs(&commands[1])?),
            false => None,
        };

        let mut rounds: Vec<Vec<Sample>> = Vec::new();
        let mut wanted = if matches!(case.target, Target::Memory(_)) { 1 } else { runs };
        while rounds.len() < wanted {
            let more = [None, more_syncs, None];
            let round = commands.iter().zip(more).map(|(words, more)| trial.time(words, more));
            let round = round.collect::<Result<Vec<_>>>()?;
            if case.work != Work::Report && round.iter().all(|one| one.seconds < QUICK_SECONDS) {
                wanted = runs * 3;
            }
            rounds.push(round);
        }
        let of_command = |index: usize| summary(rounds.iter().map(|round| round[index]).collect());
        Ok(Some(Measured { rows, samples: (0..case.commands.len()).map(of_command).collect() }))
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }

    /// Empties the folder that commands run in, and puts one execution in a repository.
    pub fn clear(&self, repository: Option<&String>) -> Result<()> {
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

    pub fn run(&self, words: &[impl AsRef<str>]) -> Result<String> {
        succeed(&mut self.command(&[], words)?)
    }

    /// One of our programs with its arguments, run by the program in `under`.
    pub fn command(&self, under: &[&str], words: &[impl AsRef<str>]) -> Result<Command> {
        let (program, arguments) = words.split_first().context("the command is empty")?;
        let program = match program.as_ref() {
            "peer" => format!("{HERE}/peer/target/release/peer"),
            ours => format!("{HERE}/target/release/{ours}"),
        };
        let all: Vec<&str> = (under.iter().copied().chain([&*program]))
            .chain(arguments.iter().map(AsRef::as_ref))
            .collect();
        let mut command = Command::new(all[0]);
        command.args(&all[1..]).current_dir(self.folder.join("run"));
        command.env_remove("RUST_BACKTRACE").env_remove("BATCH_DATABASE_URL");
        Ok(command)
    }
}

fn summary(mut samples: Vec<Sample>) -> Sample {
    samples.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let megabytes = samples.iter().map(|sample| sample.megabytes).fold(0.0, f64::max);
    Sample { seconds: samples[samples.len() / 2].seconds, megabytes }
}
