//! Power loss: whatever was written, renamed or removed but not synced may be gone.
//!
//! One run is recorded call by call. From that record come the disks that a loss at each call
//! could leave, and the job is run again on each.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use batch_tests::{Dialect, TestDatabase};

use super::traced::Call;
use super::trial::{EARLIER_OUTPUT, Outcome, Site, Trial, Work, orders};

/// The files under their names.
type Disk = BTreeMap<PathBuf, Vec<u8>>;

/// The files as the program saw them before a call, and what that call was to sync.
struct Moment {
    names: BTreeMap<PathBuf, u64>,
    contents: HashMap<u64, Vec<u8>>,
    syncs: Option<PathBuf>,
}

struct Record<'a> {
    trial: &'a Trial,
    moments: Vec<Moment>,
    output: Vec<u8>,
    expected: Outcome,
}

fn files(trial: &Trial) -> Vec<PathBuf> {
    let entries =
        ["out", "db"].into_iter().flat_map(|it| fs::read_dir(trial.path.join(it)).unwrap());
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect()
}

impl<'a> Record<'a> {
    /// All that is there beforehand counts as synced.
    fn of(trial: &'a Trial) -> Self {
        // A file that is kept open keeps its number to itself.
        let mut open = HashMap::new();
        let mut look = |syncs| {
            let mut moment = Moment { names: BTreeMap::new(), contents: HashMap::new(), syncs };
            for path in files(trial) {
                let file = File::open(&path).unwrap();
                let number = file.metadata().unwrap().ino();
                moment.contents.insert(number, fs::read(&path).unwrap());
                moment.names.insert(path, number);
                open.insert(number, file);
            }
            moment
        };
        let mut moments = vec![look(None)];
        let mut running = trial.traced();
        for call in running.by_ref().filter(Call::is_point) {
            moments.push(look((call.name == "sync").then_some(call.path)));
        }
        assert_eq!(running.finish(), Some(0), "{}", trial.log());
        moments.push(look(None));
        let output = fs::read(trial.path.join("out/invoices.csv")).unwrap();
        Self { trial, moments, output, expected: trial.outcome() }
    }

    /// What a loss could leave, and whether the program had reported success by then.
    ///
    /// Each folder has its names as last synced or as they are, and likewise its files' bytes.
    fn disks(&self, left_out: impl Fn(usize, &Path) -> bool) -> BTreeSet<(bool, Disk)> {
        let (mut names, mut contents) =
            (self.moments[0].names.clone(), self.moments[0].contents.clone());
        let mut disks = BTreeSet::new();
        for (index, now) in self.moments.iter().enumerate() {
            for kept in [None, Some(("out", false)), Some(("out", true)), Some(("db", true))] {
                let keeps = |path: &Path, bytes: bool| {
                    kept.is_some_and(|(folder, all)| {
                        (all || !bytes) && path.parent().unwrap().ends_with(folder)
                    })
                };
                let synced = names.iter().filter(|(path, _)| !keeps(path, false));
                let named = synced.chain(now.names.iter().filter(|(path, _)| keeps(path, false)));
                // Lock files and SQLite's index of its log mean nothing once their process is gone.
                let lasting = named
                    .filter(|(path, _)| !path.to_string_lossy().ends_with("-shm"))
                    .filter(|(path, _)| path.extension() != Some("lock".as_ref()));
                let disk = lasting.map(|(path, number)| {
                    let from = if keeps(path, true) { &now.contents } else { &contents };
                    (path.clone(), from.get(number).cloned().unwrap_or_default())
                });
                disks.insert((index + 1 == self.moments.len(), disk.collect()));
            }
            let Some(path) = now.syncs.as_ref().filter(|path| !left_out(index, path)) else {
                continue;
            };
            if let Some(number) = now.names.get(path) {
                contents.insert(*number, now.contents[number].clone());
            } else {
                names.retain(|name, _| name.parent() != Some(path));
                let inside = now.names.iter().filter(|(name, _)| name.parent() == Some(path));
                names.extend(inside.map(|(name, number)| (name.clone(), *number)));
            }
        }
        disks
    }

    fn check(&self, (succeeded, disk): &(bool, Disk)) -> Result<(), String> {
        let output = &disk[&self.trial.path.join("out/invoices.csv")];
        if *output != self.output && (*succeeded || output != EARLIER_OUTPUT.as_bytes()) {
            return Err(format!("the output is {:?}", String::from_utf8_lossy(output)));
        }
        files(self.trial).iter().for_each(|path| fs::remove_file(path).unwrap());
        disk.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        fs::write(self.trial.path.join("log"), "").unwrap();
        let outcome = self.trial.try_resume()?;
        if *succeeded && !self.trial.log().contains("already complete") {
            return Err("a job that had succeeded ran again".to_owned());
        }
        if outcome == self.expected { Ok(()) } else { Err(format!("{outcome:?}")) }
    }

    /// Every loss is survived; and with any one sync of the output left out, some loss is not.
    fn assert_durable(&self) -> usize {
        let sound = self.disks(|_, _| false);
        sound.iter().for_each(|disk| self.check(disk).unwrap_or_else(|why| panic!("{why}")));
        let is_of_output = |path: &PathBuf| path.starts_with(self.trial.path.join("out"));
        let syncs = (0..self.moments.len())
            .filter(|&at| self.moments[at].syncs.as_ref().is_some_and(is_of_output));
        let needed = syncs.inspect(|&sync| {
            let disks = self.disks(|index, _| index == sync);
            let is_noticed = disks.difference(&sound).any(|disk| self.check(disk).is_err());
            assert!(is_noticed, "nothing needs sync {sync}, of {:?}", self.moments[sync].syncs);
        });
        needed.count()
    }

    fn assert_needs_the_syncs_of(&self, database: &str) {
        let disks = self.disks(|_, path| path.to_string_lossy().contains(database));
        assert!(disks.iter().rev().any(|disk| self.check(disk).is_err()), "{database}");
    }
}

fn trial(work: Work) -> Trial {
    let trial = Site::new(&TestDatabase::new(Dialect::Sqlite), work).trial();
    // Making the repository is the subject of other tests.
    batch_core::Operator::builder().database(&trial.repository).build().unwrap();
    trial
}

/// Killed when its output had a second chunk, and its checkpoint only the first.
fn interrupted() -> Trial {
    let trial = trial(Work::FileToFile);
    trial.traced().filter(is_output_sync).nth(2).unwrap();
    trial
}

fn is_output_sync(call: &Call) -> bool {
    call.name == "sync" && call.path.ancestors().take(2).any(|path| path.ends_with("out"))
}

#[test]
fn d9_d14_a_file_survives_power_loss_at_any_call_and_needs_each_of_its_syncs() {
    let trial = trial(Work::FileToFile);
    let record = Record::of(&trial);
    assert_eq!(record.assert_durable(), 5, "its name, three chunks and its publication");
    record.assert_needs_the_syncs_of("batch.db");
}

#[test]
fn so_does_one_that_a_restart_only_cuts_back() {
    let trial = interrupted();
    fs::write(trial.path.join("orders.csv"), orders(60)).unwrap();
    assert_eq!(Record::of(&trial).assert_durable(), 2, "the cut and its publication");
}

#[test]
fn d8_so_does_one_that_a_restart_copies_because_a_frozen_owner_has_it() {
    let trial = interrupted();
    let unfinished =
        files(&trial).into_iter().find(|path| path.extension() == Some("tmp".as_ref()));
    let held = File::open(unfinished.unwrap()).unwrap();
    held.lock().unwrap();
    let record = Record::of(&trial);
    assert_eq!(record.assert_durable(), 5, "the copy, its name, two chunks and its publication");
}

#[test]
fn d2_d14_a_table_in_a_second_database_survives_power_loss_at_any_call() {
    let trial = trial(Work::FileToOtherDatabase);
    let record = Record::of(&trial);
    record.assert_durable();
    record.assert_needs_the_syncs_of("target.db");
}

#[test]
fn d9_a_sync_that_fails_fails_the_step_and_is_not_tried_again() {
    let expected = trial(Work::FileToFile).resume();
    for sync in 0..5 {
        let trial = trial(Work::FileToFile);
        let mut running = trial.traced();
        running.by_ref().filter(is_output_sync).nth(sync).unwrap();
        running.fail();
        assert_eq!(running.by_ref().filter(is_output_sync).count(), 0);
        assert_eq!(running.finish(), Some(1), "{}", trial.log());
        assert_eq!(trial.resume(), expected);
    }
}
