//! The rows of `BATCH_FIRE`: one for each task, parameters and scheduled time.
//!
//! Change them only inside [`Repository::launch`](super::Repository::launch), where clocks take
//! turns.

use std::collections::BTreeMap;

use anyhow::Context;
use jiff::Timestamp;
use jiff::civil::DateTime;

use super::RUNNING;
use super::history::{SEARCHED, utc};
use super::job::OWNER_DIED;
use crate::database::{Connection, Sql, sql};
use crate::{BatchStatus, Result};

/// Where a fire stands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FireState {
    /// Any clock may start it.
    Waiting,
    /// It has an execution, which no clock has yet seen end.
    Running,
    Ended,
    Skipped,
    Missed,
}

impl FireState {
    const ALL: [Self; 5] = [Self::Waiting, Self::Running, Self::Ended, Self::Skipped, Self::Missed];

    fn as_str(self) -> &'static str {
        match self {
            Self::Waiting => "WAITING",
            Self::Running => "RUNNING",
            Self::Ended => "ENDED",
            Self::Skipped => "SKIPPED",
            Self::Missed => "MISSED",
        }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct FireRow {
    /// Stands for the task, and its parameters as the schedule has them.
    pub(crate) key: String,
    pub(crate) scheduled_at: Timestamp,
    pub(crate) schedule: String,
    pub(crate) task: String,
    /// With the scheduled time filled in, and secrets masked.
    pub(crate) parameters: BTreeMap<String, String>,
    pub(crate) state: FireState,
    pub(crate) reason: Option<String>,
    pub(crate) expires_at: Option<Timestamp>,
    pub(crate) runs_alone: bool,
    pub(crate) restarts_left: i64,
    pub(crate) instance: Option<i64>,
    /// The newest execution of the instance. It is read, and never written.
    pub(crate) attempt: Option<Attempt>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Attempt {
    pub(crate) execution: i64,
    pub(crate) status: BatchStatus,
    pub(crate) started_at: Option<Timestamp>,
    pub(crate) crashed: bool,
}

impl FireRow {
    /// Does nothing if this task has a fire for these parameters and this time already.
    pub(crate) fn insert(&self, connection: &mut Connection) -> Result<bool> {
        if self.reload(connection)?.is_some() {
            return Ok(false);
        }
        sql("INSERT INTO BATCH_FIRE (TASK_KEY, SCHEDULED_AT, SCHEDULE_NAME, TASK_NAME, PARAMETERS,
                 STATE, REASON, EXPIRES_AT, RUNS_ALONE, RESTARTS_LEFT)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
        .bind(&self.key)
        .bind(self.scheduled_at)
        .bind(&self.schedule)
        .bind(&self.task)
        .bind(serde_json::to_string(&self.parameters)?)
        .bind(self.state.as_str())
        .bind(self.reason.as_deref())
        .bind(self.expires_at)
        .bind(i64::from(self.runs_alone))
        .bind(self.restarts_left)
        .execute(connection)?;
        Ok(true)
    }

    pub(crate) fn update(&self, connection: &mut Connection) -> Result<()> {
        sql("UPDATE BATCH_FIRE SET STATE = ?, REASON = ?, RESTARTS_LEFT = ?, JOB_INSTANCE_ID = ?
             WHERE TASK_KEY = ? AND SCHEDULED_AT = ?")
        .bind(self.state.as_str())
        .bind(self.reason.as_deref())
        .bind(self.restarts_left)
        .bind(self.instance)
        .bind(&self.key)
        .bind(self.scheduled_at)
        .execute(connection)?;
        Ok(())
    }

    pub(crate) fn reload(&self, connection: &mut Connection) -> Result<Option<Self>> {
        let query = select("F.TASK_KEY = ? AND F.SCHEDULED_AT = ?");
        Ok(load(query.bind(&self.key).bind(self.scheduled_at), connection)?.pop())
    }

    /// Whether no other clock has changed it since it was read.
    pub(crate) fn is_current(&self, connection: &mut Connection) -> Result<bool> {
        Ok(self.reload(connection)?.as_ref() == Some(self))
    }

    /// Oldest first.
    pub(crate) fn in_state(connection: &mut Connection, state: FireState) -> Result<Vec<Self>> {
        load(select("F.STATE = ? ORDER BY F.SCHEDULED_AT").bind(state.as_str()), connection)
    }

    /// The fires whose jobs are running, those that somebody restarted by hand included.
    pub(crate) fn running(connection: &mut Connection) -> Result<Vec<Self>> {
        load(select(&format!("F.JOB_INSTANCE_ID IN ({})", running_instances())), connection)
    }

    /// The fires whose jobs failed or stopped, and that nobody has restarted or abandoned.
    pub(crate) fn unfinished(connection: &mut Connection) -> Result<Vec<Self>> {
        let mut fires = Vec::new();
        for status in [BatchStatus::Failed, BatchStatus::Stopped] {
            let query = select(
                "F.JOB_INSTANCE_ID IN (SELECT JOB_INSTANCE_ID FROM (
                     SELECT JOB_INSTANCE_ID FROM BATCH_JOB_EXECUTION
                     WHERE STATUS = ? ORDER BY JOB_EXECUTION_ID DESC LIMIT ?) U)",
            );
            let found = load(query.bind(status.as_str()).bind(SEARCHED), connection)?;
            fires.extend(found.into_iter().filter(|fire| {
                fire.state != FireState::Waiting
                    && fire.attempt.is_some_and(|attempt| attempt.status == status)
            }));
        }
        fires.sort_by_key(|fire| fire.scheduled_at);
        Ok(fires)
    }

    /// The time of a fire with this key whose job is running.
    pub(crate) fn running_for(connection: &mut Connection, key: &str) -> Result<Option<Timestamp>> {
        // A condition on the key would invite a scan of all its fires.
        let running: Vec<(String, DateTime)> = sql(format!(
            "SELECT TASK_KEY, SCHEDULED_AT FROM BATCH_FIRE WHERE JOB_INSTANCE_ID IN ({})",
            running_instances()
        ))
        .load(connection)?;
        running.into_iter().find(|fire| fire.0 == key).map(|fire| utc(fire.1)).transpose()
    }

    /// The time of a fire with this key that is waiting.
    pub(crate) fn waiting_for(connection: &mut Connection, key: &str) -> Result<Option<Timestamp>> {
        let query =
            sql("SELECT SCHEDULED_AT FROM BATCH_FIRE WHERE STATE = 'WAITING' AND TASK_KEY = ?");
        let times: Vec<DateTime> = query.bind(key).load(connection)?;
        times.into_iter().min().map(utc).transpose()
    }

    /// Newest first.
    pub(crate) fn recent(
        connection: &mut Connection,
        schedule: Option<&str>,
        start: u64,
        count: u64,
    ) -> Result<Vec<Self>> {
        let query = match schedule {
            Some(name) => select("F.SCHEDULE_NAME = ?").bind(name),
            None => select("1 = 1"),
        };
        let page = " ORDER BY F.SCHEDULED_AT DESC, F.TASK_KEY LIMIT ? OFFSET ?";
        load(query.push(page).bind(count).bind(start), connection)
    }

    /// Deletes some of the fires before `before` that never ran, and says whether more may be left.
    pub(crate) fn purge(
        connection: &mut Connection,
        task: Option<&str>,
        before: Timestamp,
    ) -> Result<bool> {
        const OLD: &str = "FROM BATCH_FIRE WHERE STATE IN ('SKIPPED', 'MISSED')
            AND JOB_INSTANCE_ID IS NULL AND TASK_NAME = COALESCE(?, TASK_NAME) AND SCHEDULED_AT <= ?";
        let edge =
            sql(format!("SELECT SCHEDULED_AT {OLD} ORDER BY SCHEDULED_AT LIMIT 1 OFFSET 10000"));
        let edge = edge.bind(task).bind(before).first(connection)?.map(utc).transpose()?;
        sql(format!("DELETE {OLD}")).bind(task).bind(edge.unwrap_or(before)).execute(connection)?;
        Ok(edge.is_some())
    }

    /// The newest fire of each schedule.
    pub(crate) fn last_of_each(connection: &mut Connection) -> Result<Vec<Self>> {
        let newest = "(F.SCHEDULE_NAME, F.SCHEDULED_AT) IN (
            SELECT S.SCHEDULE_NAME,
                (SELECT MAX(L.SCHEDULED_AT) FROM BATCH_FIRE L WHERE L.SCHEDULE_NAME = S.SCHEDULE_NAME)
            FROM BATCH_SCHEDULE S)";
        load(select(newest), connection)
    }
}

fn running_instances() -> String {
    format!("SELECT JOB_INSTANCE_ID FROM BATCH_JOB_EXECUTION WHERE STATUS IN {RUNNING}")
}

fn select<'a>(condition: &str) -> Sql<'a> {
    sql(format!(
        "SELECT F.TASK_KEY, F.SCHEDULED_AT, F.SCHEDULE_NAME, F.TASK_NAME, F.PARAMETERS,
             F.STATE, F.REASON, F.EXPIRES_AT, F.RUNS_ALONE, F.RESTARTS_LEFT, F.JOB_INSTANCE_ID,
             E.JOB_EXECUTION_ID, E.STATUS, E.START_TIME, E.EXIT_MESSAGE
         FROM BATCH_FIRE F LEFT JOIN BATCH_JOB_EXECUTION E ON E.JOB_EXECUTION_ID =
             (SELECT MAX(N.JOB_EXECUTION_ID) FROM BATCH_JOB_EXECUTION N
              WHERE N.JOB_INSTANCE_ID = F.JOB_INSTANCE_ID)
         WHERE {condition}"
    ))
}

type Identity = (String, DateTime, String, String, String);
type Standing = (String, Option<String>, Option<DateTime>, i64, i64, Option<i64>);
type Execution = (Option<i64>, Option<String>, Option<DateTime>, Option<String>);

fn load(query: Sql<'_>, connection: &mut Connection) -> Result<Vec<FireRow>> {
    let rows: Vec<(Identity, Standing, Execution)> = query.load(connection)?;
    let rows = rows.into_iter().map(|(identity, standing, execution)| {
        let (key, scheduled_at, schedule, task, parameters) = identity;
        let (state, reason, expires_at, runs_alone, restarts_left, instance) = standing;
        let known = FireState::ALL.into_iter().find(|known| known.as_str() == state);
        Ok(FireRow {
            key,
            scheduled_at: utc(scheduled_at)?,
            schedule,
            task,
            parameters: serde_json::from_str(&parameters)?,
            state: known.with_context(|| format!("a fire has the unknown state `{state}`"))?,
            reason,
            expires_at: expires_at.map(utc).transpose()?,
            runs_alone: runs_alone != 0,
            restarts_left,
            instance,
            attempt: attempt(execution)?,
        })
    });
    rows.collect()
}

fn attempt((execution, status, started_at, message): Execution) -> Result<Option<Attempt>> {
    let (Some(execution), Some(status)) = (execution, status) else { return Ok(None) };
    Ok(Some(Attempt {
        execution,
        status: status.parse()?,
        started_at: started_at.map(utc).transpose()?,
        crashed: message.is_some_and(|message| message.starts_with(OWNER_DIED)),
    }))
}
