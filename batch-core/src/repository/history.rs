//! Reads what has run. Every query here goes by an index.

use anyhow::Context;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::{ExecutionFilter, Repository, StepState, state};
use crate::database::{Connection, sql};
use crate::{
    BatchStatus, Counts, JobExecution, JobInstance, Parameter, ParameterKind, Phase, Result, Skip,
    StepExecution,
};

/// How many of the newest failed executions, and of stopped ones, are searched for unfinished work.
pub(super) const SEARCHED: u64 = 1000;

impl Repository {
    pub(crate) fn executions(&self, filter: &ExecutionFilter) -> Result<Vec<JobExecution>> {
        self.read(|connection| executions(connection, filter))
    }

    pub(crate) fn execution(&self, id: i64) -> Result<Option<JobExecution>> {
        Ok(self.executions(&ExecutionFilter::one(id))?.pop())
    }

    /// Whether an execution has not ended, and has no owner.
    pub(crate) fn is_orphan(&self, execution: i64) -> Result<bool> {
        // An owner records the end before it lets go, so the status is read second.
        Ok(self.owners.seems_gone(&self.database, execution)?
            && self.execution(execution)?.is_some_and(|it| it.status.is_running()))
    }

    pub(crate) fn job_names(&self) -> Result<Vec<String>> {
        self.read(|connection| {
            // One index probe a name, where DISTINCT would read every instance.
            let mut names = Vec::<String>::new();
            while let Some(next) = sql("SELECT JOB_NAME FROM BATCH_JOB_INSTANCE
                 WHERE JOB_NAME > ? ORDER BY JOB_NAME LIMIT 1")
            .bind(names.last().map_or("", String::as_str))
            .first(connection)?
            {
                names.push(next);
            }
            Ok(names)
        })
    }

    pub(crate) fn instance_count(&self, job: &str) -> Result<u64> {
        let query = sql("SELECT COUNT(*) FROM BATCH_JOB_INSTANCE WHERE JOB_NAME = ?").bind(job);
        self.read(|connection| Ok(query.first(connection)?.map_or(0, i64::unsigned_abs)))
    }

    pub(crate) fn instances(&self, job: &str, start: u64, count: u64) -> Result<Vec<JobInstance>> {
        let query = sql("SELECT JOB_INSTANCE_ID FROM BATCH_JOB_INSTANCE WHERE JOB_NAME = ?
             ORDER BY JOB_INSTANCE_ID DESC LIMIT ? OFFSET ?");
        let query = query.bind(job).bind(count).bind(start);
        let ids: Vec<i64> = self.read(|connection| Ok(query.load(connection)?))?;
        Ok(ids.into_iter().map(|id| JobInstance { id, job_name: job.to_owned() }).collect())
    }

    /// The steps and partitions of an execution, in the order in which they started.
    pub(crate) fn steps(&self, execution: i64) -> Result<Vec<StepExecution>> {
        let found = self.read(|connection| steps(connection, "JOB_EXECUTION_ID", execution))?;
        Ok(found.into_iter().map(|(step, _)| step).collect())
    }

    /// The execution, name and worker of each of these executions' remote partitions.
    pub(crate) fn workers(&self, executions: &[i64]) -> Result<Vec<(i64, String, String)>> {
        let mut found = Vec::new();
        for ids in executions.chunks(1000) {
            let query = sql(format!(
                "SELECT S.JOB_EXECUTION_ID, S.STEP_NAME, W.WORKER_NAME FROM BATCH_STEP_EXECUTION S
                 JOIN BATCH_WORKER W ON W.STEP_EXECUTION_ID = S.STEP_EXECUTION_ID
                 WHERE S.JOB_EXECUTION_ID IN {}",
                list(ids.iter().copied())
            ));
            found.extend(self.read(|it| Ok(query.load::<(i64, String, String)>(it)?))?);
        }
        Ok(found)
    }

    pub(crate) fn skips(&self, execution: i64, start: u64, count: u64) -> Result<Vec<Skip>> {
        let query = sql("SELECT S.STEP_NAME, K.ITEM, K.PHASE, K.PLACE, K.CAUSE
             FROM BATCH_STEP_EXECUTION S JOIN BATCH_SKIP K ON K.STEP_EXECUTION_ID = S.STEP_EXECUTION_ID
             WHERE S.JOB_EXECUTION_ID = ? ORDER BY S.STEP_EXECUTION_ID, K.ITEM LIMIT ? OFFSET ?");
        let query = query.bind(execution).bind(count).bind(start);
        let rows: Vec<(String, i64, String, Option<String>, String)> =
            self.read(|connection| Ok(query.load(connection)?))?;
        let skips = rows.into_iter().map(|(step, item, phase, place, cause)| {
            let phase: Phase = serde_json::from_value(phase.into())?;
            Ok(Skip { step, item: item.unsigned_abs(), phase, place, cause })
        });
        skips.collect()
    }
}

/// STATUS, EXIT_CODE and EXIT_MESSAGE.
type Statuses = (String, Option<String>, Option<String>);

fn statuses(
    (status, exit, error): Statuses,
) -> Result<(BatchStatus, Option<String>, Option<String>)> {
    let status: BatchStatus = status.parse()?;
    Ok((status, exit.filter(|_| !status.is_running()), error.filter(|error| !error.is_empty())))
}

pub(crate) fn utc(time: DateTime) -> Result<Timestamp> {
    Ok(TimeZone::UTC.to_timestamp(time)?)
}

pub(super) fn executions(
    connection: &mut Connection,
    filter: &ExecutionFilter,
) -> Result<Vec<JobExecution>> {
    type Times = (DateTime, Option<DateTime>, Option<DateTime>, Option<DateTime>);
    let query = sql("SELECT E.JOB_EXECUTION_ID, E.JOB_INSTANCE_ID, I.JOB_NAME,
             E.JOB_CONFIGURATION_LOCATION, E.STATUS, E.EXIT_CODE, E.EXIT_MESSAGE,
             E.CREATE_TIME, E.START_TIME, E.END_TIME, E.LAST_UPDATED
         FROM ");
    let query = filter.push_ids(query, connection)?.push(
        " JOIN BATCH_JOB_EXECUTION E ON E.JOB_EXECUTION_ID = K.ID
         JOIN BATCH_JOB_INSTANCE I ON I.JOB_INSTANCE_ID = E.JOB_INSTANCE_ID ORDER BY K.ID DESC",
    );
    let rows: Vec<(i64, i64, String, Option<String>, Statuses, Times)> = query.load(connection)?;
    let executions = rows.into_iter().map(|(id, instance_id, job_name, launched, found, times)| {
        let (status, exit_status, error) = statuses(found)?;
        Ok(JobExecution {
            id,
            instance_id,
            launch_name: launched.unwrap_or_else(|| job_name.clone()),
            job_name,
            status,
            exit_status,
            error,
            parameters: parameters(connection, id)?,
            created_at: utc(times.0)?,
            started_at: times.1.map(utc).transpose()?,
            ended_at: times.2.map(utc).transpose()?,
            updated_at: times.3.map(utc).transpose()?,
        })
    });
    executions.collect()
}

fn parameters(connection: &mut Connection, execution: i64) -> Result<Vec<Parameter>> {
    type Columns = (String, String, Option<String>, Option<i64>, Option<f64>, String);
    let rows: Vec<Columns> =
        sql("SELECT KEY_NAME, TYPE_CD, STRING_VAL, LONG_VAL, DOUBLE_VAL, IDENTIFYING
             FROM BATCH_JOB_EXECUTION_PARAMS WHERE JOB_EXECUTION_ID = ? ORDER BY KEY_NAME")
        .bind(execution)
        .load(connection)?;
    let parameters = rows.into_iter().map(|(name, kind, text, long, double, identifying)| {
        let (kind, value) = match kind.as_str() {
            "LONG" => (ParameterKind::Long, long.map(|long| long.to_string())),
            "DOUBLE" => (ParameterKind::Double, double.map(|double| double.to_string())),
            _ => (ParameterKind::String, text),
        };
        Parameter { name, value: value.unwrap_or_default(), kind, identifying: identifying == "Y" }
    });
    Ok(parameters.collect())
}

/// A step, and its state. History can be shown even where the state cannot be read.
type StoredStep = (StepExecution, Result<StepState>);

pub(super) fn step(connection: &mut Connection, id: i64) -> Result<StoredStep> {
    let found = steps(connection, "STEP_EXECUTION_ID", id)?.pop();
    found.with_context(|| format!("step execution {id} has been deleted"))
}

fn steps(connection: &mut Connection, column: &str, id: i64) -> Result<Vec<StoredStep>> {
    type Counters = (i64, i64, i64, i64, i64, i64, i64, i64);
    type Columns = (
        i64,
        i64,
        String,
        Statuses,
        Counters,
        DateTime,
        Option<DateTime>,
        (Option<String>, Option<String>),
    );
    let query = sql(format!(
        "SELECT S.STEP_EXECUTION_ID, S.JOB_EXECUTION_ID, S.STEP_NAME,
             CASE WHEN S.STATUS = 'STARTED' AND E.STATUS = 'STOPPING' THEN E.STATUS ELSE S.STATUS END,
             S.EXIT_CODE, S.EXIT_MESSAGE, S.READ_COUNT, S.FILTER_COUNT, S.WRITE_COUNT, S.COMMIT_COUNT,
             S.ROLLBACK_COUNT, S.READ_SKIP_COUNT, S.PROCESS_SKIP_COUNT, S.WRITE_SKIP_COUNT,
             S.START_TIME, S.END_TIME, C.SHORT_CONTEXT, W.WORKER_NAME
         FROM BATCH_STEP_EXECUTION S
         JOIN BATCH_JOB_EXECUTION E ON E.JOB_EXECUTION_ID = S.JOB_EXECUTION_ID
         LEFT JOIN BATCH_STEP_EXECUTION_CONTEXT C ON C.STEP_EXECUTION_ID = S.STEP_EXECUTION_ID
         LEFT JOIN BATCH_WORKER W ON W.STEP_EXECUTION_ID = S.STEP_EXECUTION_ID
         WHERE S.{column} = ? ORDER BY S.STEP_EXECUTION_ID"
    ));
    let rows: Vec<Columns> = query.bind(id).load(connection)?;
    let steps = rows.into_iter().map(|(id, job, name, found, counters, started, ended, beside)| {
        let (json, worker) = beside;
        let (status, exit_status, error) = statuses(found)?;
        let [read, filter, write, commit, rollback, read_skip, process_skip, write_skip] =
            <[i64; 8]>::from(counters).map(i64::unsigned_abs);
        let state: Result<StepState> =
            state::parse(&json.unwrap_or_default(), || format!("step `{name}`"));
        let readable = state.as_ref().ok();
        let step = StepExecution {
            id,
            job_execution_id: job,
            name,
            status,
            exit_status,
            error,
            counts: Counts {
                read,
                filter,
                write,
                commit,
                rollback,
                read_skip,
                process_skip,
                write_skip,
            },
            position: readable.map_or(0, |state| state.position),
            progress: readable.and_then(|state| state.progress),
            started_at: utc(started)?,
            ended_at: ended.map(utc).transpose()?,
            worker,
            data: readable.map_or_default(|state| state.data.user.clone()),
        };
        Ok((step, state))
    });
    steps.collect()
}

/// Ids as an SQL list. It may not be empty, and no id is 0.
pub(super) fn list(ids: impl IntoIterator<Item = i64>) -> String {
    format!("(0{})", ids.into_iter().map(|id| format!(", {id}")).collect::<String>())
}
