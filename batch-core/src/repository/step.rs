//! A step execution's rows, and the commit of a chunk.
//!
//! Each change is guarded by the version that this owner last wrote.

use anyhow::ensure;
use jiff::Timestamp;

use super::outpost::Outpost;
use super::sequence::Sequence;
use super::{Displaced, Ending, JobState, Repository, StepState, clipped, history, job, now};
use crate::artifact::Saved;
use crate::database::{Connection, Database, Label, Session, patiently, sql};
use crate::{BatchStatus, Counts, Error, Fatal, Result, Skip, StepExecution};

/// A step execution that this process is running.
pub(crate) struct StepRecord {
    repository: Repository,
    job_execution: i64,
    pub(crate) id: i64,
    /// Names this owner: the id, or a later number of its sequence if the row was taken over.
    pub(crate) turn: i64,
    pub(super) version: i64,
    /// What the row's earlier owners counted.
    pub(crate) counts: Counts,
    /// Where it commits, if that is not in the repository.
    outpost: Option<Outpost>,
    /// A commit was, or may have been, made there, and has not been copied here.
    is_behind: bool,
}

/// What a chunk stores.
pub(crate) struct Commit<'a> {
    pub(crate) state: &'a StepState,
    /// The totals of this execution.
    pub(crate) counts: Counts,
    /// The skips since the last commit.
    pub(crate) skips: &'a [Skip],
    /// What a partition's collector has given since then.
    pub(crate) collected: &'a [Saved],
}

impl<'a> Commit<'a> {
    /// One with no records of a chunk.
    pub(crate) fn of(state: &'a StepState, counts: Counts) -> Self {
        Self { state, counts, skips: &[], collected: &[] }
    }
}

/// A step's latest execution in an instance.
pub(crate) struct EarlierStep {
    pub(crate) execution: StepExecution,
    pub(crate) state: StepState,
    /// How often the step has started in the instance.
    pub(crate) starts: u64,
}

impl Repository {
    pub(crate) fn earlier_step(&self, instance: i64, name: &str) -> Result<Option<EarlierStep>> {
        let find = |connection: &mut Connection| {
            let ids: Vec<i64> = sql("SELECT S.STEP_EXECUTION_ID FROM BATCH_JOB_EXECUTION E
                 JOIN BATCH_STEP_EXECUTION S ON S.JOB_EXECUTION_ID = E.JOB_EXECUTION_ID
                 WHERE E.JOB_INSTANCE_ID = ? AND S.STEP_NAME = ?")
            .bind(instance)
            .bind(name)
            .load(connection)?;
            let Some(&latest) = ids.iter().max() else { return Ok(None) };
            let (execution, state) = history::step(connection, latest)?;
            Ok(Some(EarlierStep { execution, state: state?, starts: ids.len() as u64 }))
        };
        patiently(|| self.read(find))
    }

    /// Records the start of a step whose transactions will be on `database`.
    pub(crate) fn start_step(
        &self,
        job_execution: i64,
        name: &str,
        database: &Database,
        state: &mut StepState,
    ) -> Result<StepRecord> {
        self.choose_database(database, state);
        let create = |connection: &mut Connection| {
            job::hold(connection, job_execution)?;
            insert(connection, job_execution, name, state)
        };
        let id = self.database.write_once(create, |connection, &id| {
            job::hold(connection, job_execution)?;
            let found = sql("SELECT STEP_EXECUTION_ID FROM BATCH_STEP_EXECUTION
                 WHERE STEP_EXECUTION_ID = ? AND JOB_EXECUTION_ID = ? AND STEP_NAME = ?");
            Ok(found.bind(id).bind(job_execution).bind(name).first(connection)? == Some(id))
        })?;
        Ok(self.record(job_execution, (id, id), database, state))
    }

    /// Once a step has committed, only the database that has those commits will do.
    pub(super) fn choose_database(&self, database: &Database, state: &mut StepState) {
        state.elsewhere |= database.location() != self.database.location() && state.commits == 0;
    }

    pub(super) fn record(
        &self,
        job_execution: i64,
        (id, turn): (i64, i64),
        database: &Database,
        state: &StepState,
    ) -> StepRecord {
        let apart = state.elsewhere || database.location() != self.database.location();
        StepRecord {
            repository: self.clone(),
            job_execution,
            id,
            turn,
            version: 0,
            counts: Counts::default(),
            outpost: apart.then(|| Outpost::new(database.clone(), &state.token, id, turn)),
            is_behind: false,
        }
    }
}

/// Adds the rows of a step that starts, and returns its id.
pub(super) fn insert(
    connection: &mut Connection,
    job_execution: i64,
    name: &str,
    state: &StepState,
) -> Result<i64> {
    let (id, now) = (Sequence::Step.next(connection)?, now());
    sql("INSERT INTO BATCH_STEP_EXECUTION (STEP_EXECUTION_ID, VERSION, STEP_NAME,
             JOB_EXECUTION_ID, START_TIME, STATUS, COMMIT_COUNT, READ_COUNT, FILTER_COUNT,
             WRITE_COUNT, READ_SKIP_COUNT, WRITE_SKIP_COUNT, PROCESS_SKIP_COUNT,
             ROLLBACK_COUNT, EXIT_CODE, EXIT_MESSAGE, LAST_UPDATED)
         VALUES (?, 0, ?, ?, ?, 'STARTED', 0, 0, 0, 0, 0, 0, 0, 0, 'EXECUTING', '', ?)")
    .bind(id)
    .bind(name)
    .bind(job_execution)
    .bind(now)
    .bind(now)
    .execute(connection)?;
    sql("INSERT INTO BATCH_STEP_EXECUTION_CONTEXT (STEP_EXECUTION_ID, SHORT_CONTEXT)
         VALUES (?, ?)")
    .bind(id)
    .bind(serde_json::to_string(state)?)
    .execute(connection)?;
    Ok(id)
}

/// Marks the transactions of one step execution, on whichever database.
pub(super) fn label(state: &StepState, id: i64) -> Label {
    Label::new(id, &state.token)
}

impl StepRecord {
    /// Shuts out the step's earlier owners, and brings `state` up to their last commit.
    /// Do it before any artifact runs.
    pub(crate) fn take_over(&mut self, session: &mut Session, state: &mut StepState) -> Result<()> {
        session.label =
            Some(label(state, if self.outpost.is_some() { self.turn } else { self.id }));
        let Some(outpost) = &self.outpost else { return Ok(()) };
        let is_owner = || {
            let version =
                sql("SELECT VERSION FROM BATCH_STEP_EXECUTION WHERE STEP_EXECUTION_ID = ?");
            let version = self.repository.read(|c| Ok(version.bind(self.id).first(c)?))?;
            ensure!(version == Some(self.version), Displaced);
            Ok(())
        };
        let Some(last) = patiently(|| outpost.claim(state, is_owner))? else { return Ok(()) };
        let own = match last.step == self.id {
            true => last.commit(),
            false => Commit::of(&last.state, self.counts),
        };
        self.write(|connection, at| {
            // The execution that made the commit gets its counts and skips.
            let version =
                sql("SELECT VERSION FROM BATCH_STEP_EXECUTION WHERE STEP_EXECUTION_ID = ?");
            if let Some(version) = version.bind(last.step).first(connection)?
                && last.step != self.id
                && let Ok(old) = history::step(connection, last.step)?.1
                && (old.token == last.state.token && old.commits < last.state.commits)
            {
                store(connection, (last.step, version), &last.commit(), at)?;
            }
            store(connection, (self.id, self.version), &own, at)
        })?;
        self.counts = own.counts;
        self.version += 1;
        *state = last.state.into_owned();
        Ok(())
    }

    /// Whether its transactions are on the repository's database.
    pub(crate) fn commits_here(&self) -> bool {
        self.outpost.is_none()
    }

    /// Stores the commit as the last statements of the step's transaction, and commits that.
    pub(crate) fn commit(&mut self, session: &mut Session, commit: &Commit) -> Result<()> {
        let row = (self.id, self.version);
        if self.outpost.is_none() && session.in_transaction() {
            let at = now();
            store(session.transaction()?, row, commit, at)?;
            session.commit_or_find_out(|connection| self.was_stored(connection, at))?;
        } else {
            let committed = self.outpost.iter().try_for_each(|it| it.commit(session, commit));
            // If this fails, the chunk may have committed all the same, and must not be replayed.
            let copy = || self.write(|connection, at| store(connection, row, commit, at));
            let copied = committed.and_then(|()| copy().map_err(Fatal::wrap));
            self.is_behind |=
                self.outpost.is_some() && copied.as_ref().is_err_and(Error::is::<Fatal>);
            copied?;
        }
        self.version += 1;
        Ok(())
    }

    /// Records the end. `job` is asked once the job's row is held, so that the steps of a split
    /// cannot overwrite one another's values.
    pub(crate) fn end(
        self,
        ending: &Ending,
        commit: &Commit,
        job: impl Fn() -> Option<JobState>,
    ) -> Result<StepExecution> {
        // A launch must see that there is work here which it would do twice.
        let commits = commit.counts.commit + u64::from(self.is_behind);
        let commit = &Commit { counts: Counts { commit: commits, ..commit.counts }, ..*commit };
        let ended = self.write(|connection, at| {
            job::hold(connection, self.job_execution)?;
            store(connection, (self.id, self.version), commit, at)?;
            sql("UPDATE BATCH_STEP_EXECUTION
                 SET STATUS = ?, EXIT_CODE = ?, EXIT_MESSAGE = ?, END_TIME = ?
                 WHERE STEP_EXECUTION_ID = ?")
            .bind(ending.status.as_str())
            .bind(clipped(&ending.exit_status))
            .bind(clipped(ending.error.as_deref().unwrap_or_default()))
            .bind(at)
            .bind(self.id)
            .execute(connection)?;
            if let Some(state) = job() {
                job::save_state(connection, self.job_execution, &state)?;
            }
            Ok(history::step(connection, self.id)?.0)
        })?;
        if ending.status == BatchStatus::Completed {
            self.outpost.iter().for_each(Outpost::leave);
        }
        Ok(ended)
    }

    /// Makes, once, a change that calls `store` for this step with the time that it is given.
    fn write<T>(&self, change: impl Fn(&mut Connection, Timestamp) -> Result<T>) -> Result<T> {
        let at = now();
        self.repository.database.write_once(
            |connection| change(connection, at),
            |connection, _| {
                job::hold(connection, self.job_execution)?;
                self.was_stored(connection, at)
            },
        )
    }

    fn was_stored(&self, connection: &mut Connection, at: Timestamp) -> Result<bool> {
        let lock = "UPDATE BATCH_STEP_EXECUTION SET VERSION = VERSION WHERE STEP_EXECUTION_ID = ?";
        sql(lock).bind(self.id).execute(connection)?;
        let same = sql(lock).push(" AND VERSION = ? AND LAST_UPDATED = ?");
        Ok(same.bind(self.id).bind(self.version + 1).bind(at).execute(connection)? == 1)
    }
}

/// Stores a commit in a step's rows, if they still have this version.
fn store(
    connection: &mut Connection,
    (id, version): (i64, i64),
    commit: &Commit,
    at: Timestamp,
) -> Result<()> {
    for skip in commit.skips {
        sql("INSERT INTO BATCH_SKIP (STEP_EXECUTION_ID, ITEM, PHASE, PLACE, CAUSE)
             VALUES (?, ?, ?, ?, ?)")
        .bind(id)
        .bind(skip.item)
        .bind(skip.phase.as_str())
        .bind(skip.place.as_deref().map(clipped).as_deref())
        .bind(clipped(&skip.cause))
        .execute(connection)?;
    }
    let counts = commit.counts;
    let guarded = sql("UPDATE BATCH_STEP_EXECUTION SET VERSION = VERSION + 1, LAST_UPDATED = ?,
             COMMIT_COUNT = ?, READ_COUNT = ?, FILTER_COUNT = ?, WRITE_COUNT = ?,
             READ_SKIP_COUNT = ?, WRITE_SKIP_COUNT = ?, PROCESS_SKIP_COUNT = ?, ROLLBACK_COUNT = ?
         WHERE STEP_EXECUTION_ID = ? AND VERSION = ?")
    .bind(at)
    .bind(counts.commit)
    .bind(counts.read)
    .bind(counts.filter)
    .bind(counts.write)
    .bind(counts.read_skip)
    .bind(counts.write_skip)
    .bind(counts.process_skip)
    .bind(counts.rollback)
    .bind(id)
    .bind(version);
    ensure!(guarded.execute(connection)? == 1, Displaced);
    if !commit.collected.is_empty() {
        sql("INSERT INTO BATCH_COLLECTED (STEP_EXECUTION_ID, VERSION, MESSAGES) VALUES (?, ?, ?)")
            .bind(id)
            .bind(version + 1)
            .bind(serde_json::to_string(commit.collected)?)
            .execute(connection)?;
    }
    sql("UPDATE BATCH_STEP_EXECUTION_CONTEXT SET SHORT_CONTEXT = ? WHERE STEP_EXECUTION_ID = ?")
        .bind(serde_json::to_string(commit.state)?)
        .bind(id)
        .execute(connection)?;
    Ok(())
}
