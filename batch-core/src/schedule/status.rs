//! What the scheduler can tell of its schedules and their fires. Nothing here writes.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::entry::is_paused;
use super::{Problem, Result, Schedule, Scheduler, second};
use crate::BatchStatus;
use crate::operator::scheduling::{FireRow, FireState, ScheduleRow};

/// How long after its time a fire that has not started is overdue, in seconds.
const OVERDUE_AFTER: i64 = 5;

/// How many of its next fires a schedule shows.
const SHOWN: usize = 3;

/// A schedule, and how it is doing.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ScheduleStatus {
    /// The schedule's name.
    pub name: String,
    /// The name that launches its job.
    pub task: String,
    /// Whether it is kept from firing.
    pub paused: bool,
    /// All of it, with secrets masked, unless its row is invalid or its job unknown.
    pub schedule: Option<Schedule>,
    /// Its times and zone, in words.
    pub words: Option<String>,
    /// Its next three fires, or as many as are left.
    pub next: Vec<Timestamp>,
    /// Its newest fire.
    pub last: Option<Fire>,
    /// Its earliest time that should have started and has not.
    pub overdue: Option<Timestamp>,
    /// Its fires whose jobs failed or stopped, oldest first, until they are restarted or abandoned.
    pub unfinished: Vec<Fire>,
    /// What keeps it from running.
    pub problem: Option<String>,
    /// The environment variables from which a clock must take its secrets.
    pub secrets: Vec<String>,
}

/// One time that came due.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fire {
    /// The schedule's name.
    pub schedule: String,
    /// The name that launches its job.
    pub task: String,
    /// The time that it stands for.
    pub scheduled_at: Timestamp,
    /// The job's parameters, with secrets masked.
    pub parameters: BTreeMap<String, String>,
    /// What came of it.
    pub outcome: Outcome,
    /// Why it was skipped or missed, or what befell its process.
    pub reason: Option<String>,
    /// Its job's newest execution.
    pub execution: Option<i64>,
    /// When that began to run.
    pub started_at: Option<Timestamp>,
}

/// What came of a [`Fire`]. As text and in JSON it is one word, such as `MISSED` or `COMPLETED`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Outcome {
    /// It will start when an earlier fire has ended, or a clock has room.
    Waiting,
    /// It overlapped an earlier fire, or its schedule went while it waited.
    Skipped,
    /// Its time passed before a clock started it.
    Missed,
    /// Its job was started, and has this status.
    #[serde(untagged)]
    Ran(BatchStatus),
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Waiting => "WAITING",
            Self::Skipped => "SKIPPED",
            Self::Missed => "MISSED",
            Self::Ran(status) => status.as_str(),
        })
    }
}

impl From<FireRow> for Fire {
    fn from(row: FireRow) -> Self {
        let outcome = match (row.state, row.attempt) {
            (FireState::Waiting, _) => Outcome::Waiting,
            (FireState::Missed, _) => Outcome::Missed,
            (FireState::Running | FireState::Ended, Some(attempt)) => Outcome::Ran(attempt.status),
            _ => Outcome::Skipped,
        };
        Self {
            schedule: row.schedule,
            task: row.task,
            scheduled_at: row.scheduled_at,
            parameters: row.parameters,
            outcome,
            reason: row.reason,
            execution: row.attempt.map(|attempt| attempt.execution),
            started_at: row.attempt.and_then(|attempt| attempt.started_at),
        }
    }
}

impl Fire {
    pub(super) fn started(row: FireRow, execution: i64) -> Self {
        let outcome = Outcome::Ran(BatchStatus::Starting);
        Self { outcome, execution: Some(execution), started_at: None, ..row.into() }
    }
}

/// The work of one schedule that has come due and is not done.
#[derive(Default)]
struct Undone {
    /// The time of the fire that has waited longest.
    waiting: Option<Timestamp>,
    unfinished: Vec<Fire>,
}

impl Scheduler {
    /// Every schedule, by name, as it stands at `now`.
    pub fn list(&self, now: Timestamp) -> Result<Vec<ScheduleStatus>> {
        let last = self.operator.read_schedules(FireRow::last_of_each)?.into_iter();
        let mut last: HashMap<_, _> = last.map(|fire| (fire.schedule.clone(), fire)).collect();
        let mut undone = self.undone()?;
        let describe = |row: &ScheduleRow| {
            let name = &row.text.name;
            self.describe(row, last.remove(name), undone.remove(name).unwrap_or_default(), now)
        };
        Ok(self.rows()?.iter().map(describe).collect())
    }

    /// One schedule, as it stands at `now`.
    pub fn status(&self, name: &str, now: Timestamp) -> Result<ScheduleStatus> {
        let stored =
            self.operator.read_schedules(|connection| ScheduleRow::named(connection, name))?;
        let row = stored.or_else(|| self.declared_rows().find(|row| row.text.name == name));
        let row = row.ok_or_else(|| self.no_such_schedule(name))?;
        let last = self
            .operator
            .read_schedules(|connection| FireRow::recent(connection, Some(name), 0, 1))?
            .pop();
        Ok(self.describe(&row, last, self.undone()?.remove(name).unwrap_or_default(), now))
    }

    /// A page of the fires of one schedule, or of all, newest first; `start` counts from 0.
    pub fn fires(&self, schedule: Option<&str>, start: u64, count: u64) -> Result<Vec<Fire>> {
        let rows = self
            .operator
            .read_schedules(|connection| FireRow::recent(connection, schedule, start, count))?;
        if let (Some(name), 0, []) = (schedule, start, &rows[..]) {
            self.status(name, Timestamp::now())?;
        }
        Ok(rows.into_iter().map(Fire::from).collect())
    }

    /// The table's rows, and the declared schedules that no clock has put there yet.
    pub(super) fn rows(&self) -> Result<Vec<ScheduleRow>> {
        let all = self.declared_rows().chain(self.operator.read_schedules(ScheduleRow::all)?);
        let by_name: BTreeMap<_, _> = all.map(|row| (row.text.name.clone(), row)).collect();
        Ok(by_name.into_values().collect())
    }

    fn declared_rows(&self) -> impl Iterator<Item = ScheduleRow> {
        self.declared().into_iter().map(|schedule| ScheduleRow::new(schedule.to_text()))
    }

    fn undone(&self) -> Result<HashMap<String, Undone>> {
        let mut undone = HashMap::<_, Undone>::new();
        for fire in self.operator.read_schedules(|it| FireRow::in_state(it, FireState::Waiting))? {
            undone.entry(fire.schedule).or_default().waiting.get_or_insert(fire.scheduled_at);
        }
        for fire in self.operator.read_schedules(FireRow::unfinished)? {
            undone.entry(fire.schedule.clone()).or_default().unfinished.push(fire.into());
        }
        Ok(undone)
    }

    fn describe(
        &self,
        row: &ScheduleRow,
        last: Option<FireRow>,
        Undone { waiting, unfinished }: Undone,
        now: Timestamp,
    ) -> ScheduleStatus {
        let paused = is_paused(&row.text);
        let earliest = waiting.into_iter().chain(row.next_fire).min();
        let mut status = ScheduleStatus {
            name: row.text.name.clone(),
            task: row.text.task.clone(),
            paused,
            schedule: None,
            words: None,
            next: Vec::new(),
            last: last.map(Fire::from),
            overdue: earliest.filter(|at| !paused && second(*at, OVERDUE_AFTER) < now),
            unfinished,
            problem: None,
            secrets: Vec::new(),
        };
        let checked = self.task(row).and_then(|task| {
            status.schedule = Some(task.schedule.clone());
            status.words = Some(task.calendar.to_string());
            status.secrets = task.secrets();
            if !paused {
                // A clock that ran ahead has already dealt with the times before the row's next.
                let dealt_with = row.next_fire.filter(|_| !row.is_retimed());
                let after = dealt_with.map_or(now, |next| second(next, -1).max(now));
                status.next = task.calendar.after(after).take(SHOWN).collect();
            }
            // Whoever asks need not hold the clock's secrets.
            match status.secrets.iter().all(|variable| std::env::var_os(variable).is_some()) {
                true => task.check_row(&self.operator, row, now),
                false => Ok(()),
            }
        });
        status.problem = checked.err().map(|error| Problem::new(&status.name, error).message);
        status
    }
}
