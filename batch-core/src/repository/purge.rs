//! Deletes instances that are over, a few in each transaction, and remembers that they ran.
//!
//! An instance whose newest execution is COMPLETED or ABANDONED can never change again, so it is
//! chosen without a lock.

use std::time::Instant;

use jiff::Timestamp;
use jiff::civil::DateTime;

use super::history::{list, utc};
use super::{Identity, Launching, Repository};
use crate::database::{Connection, sql};
use crate::{BatchStatus, Result};

const INSTANCES_AT_ONCE: usize = 200;
const LINES_AT_ONCE: u64 = 10_000;

/// What a purge deleted, or would delete.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Purged {
    /// How many instances.
    pub instances: u64,
    /// How many executions those had.
    pub executions: u64,
    /// How many more were old enough, and stay because they failed or stopped.
    pub spared: u64,
}

/// The newest purged instance with some identity.
pub(crate) struct Remembered {
    pub(crate) instance: i64,
    pub(crate) execution: i64,
    pub(crate) status: BatchStatus,
}

/// An instance's id, and an execution's id, STATUS, CREATE_TIME and END_TIME.
type Row = (i64, Option<i64>, Option<String>, Option<DateTime>, Option<DateTime>);

impl Repository {
    /// Deletes a job's instances that ended before `ended_before` and are not its newest `keep`.
    pub(crate) fn purge(
        &self,
        job: &str,
        keep: u64,
        ended_before: Timestamp,
        dry_run: bool,
        total: &mut Purged,
    ) -> Result<()> {
        let Some(newest) = self.instances(job, keep, 1)?.pop() else { return Ok(()) };
        let mut after = i64::MIN;
        loop {
            let rows = self.read(|connection| page(connection, job, after, newest.id))?;
            let (mut over, mut any_old) = (Vec::new(), false);
            for instance in rows.chunk_by(|a, b| a.0 == b.0) {
                let is_old = |time: Option<DateTime>| {
                    time.map_or(Ok(true), |time| utc(time).map(|time| time < ended_before))
                };
                let (id, _, status, _, ended) = &instance[instance.len() - 1];
                after = *id;
                any_old |= is_old(instance[0].3)?;
                match status.as_deref() {
                    Some("COMPLETED" | "ABANDONED") if is_old(*ended)? => over.push(instance),
                    Some("FAILED" | "STOPPED") if is_old(*ended)? => total.spared += 1,
                    _ => {}
                }
            }
            // Later instances began later still.
            if !any_old {
                return Ok(());
            }
            if !dry_run && !over.is_empty() {
                self.delete(&over)?;
            }
            total.instances += over.len() as u64;
            total.executions += over.iter().map(|instance| instance.len() as u64).sum::<u64>();
        }
    }

    fn delete(&self, instances: &[&[Row]]) -> Result<()> {
        let executions = list(instances.iter().flat_map(|rows| *rows).filter_map(|row| row.1));
        let steps = sql(format!(
            "SELECT STEP_EXECUTION_ID FROM BATCH_STEP_EXECUTION WHERE JOB_EXECUTION_ID IN {executions}"
        ));
        let steps = list(self.read(|connection| Ok(steps.load::<i64>(connection)?))?);
        self.thin_out("BATCH_LOG", "JOB_EXECUTION_ID", &executions, "LINE_NUMBER")?;
        self.thin_out("BATCH_SKIP", "STEP_EXECUTION_ID", &steps, "ITEM")?;

        let ids = list(instances.iter().map(|rows| rows[0].0));
        let tables = [
            ("BATCH_STEP_EXECUTION_CONTEXT", "STEP_EXECUTION_ID", &steps),
            ("BATCH_STEP_EXECUTION", "JOB_EXECUTION_ID", &executions),
            ("BATCH_JOB_EXECUTION_CONTEXT", "JOB_EXECUTION_ID", &executions),
            ("BATCH_JOB_EXECUTION_PARAMS", "JOB_EXECUTION_ID", &executions),
            ("BATCH_JOB_EXECUTION", "JOB_EXECUTION_ID", &executions),
            ("BATCH_JOB_INSTANCE", "JOB_INSTANCE_ID", &ids),
        ];
        giving_way(|| {
            self.launch(|Launching { connection, .. }| {
                instances
                    .iter()
                    .try_for_each(|rows| remember(connection, &rows[rows.len() - 1]))?;
                for (table, column, ids) in tables {
                    sql(format!("DELETE FROM {table} WHERE {column} IN {ids}"))
                        .execute(connection)?;
                }
                Ok(())
            })
        })
    }

    /// Deletes rows that would cascade, until few enough are left for one transaction.
    fn thin_out(&self, table: &str, owner: &str, owners: &str, number: &str) -> Result<()> {
        let rows = format!("FROM {table} WHERE {owner} IN {owners}");
        let edge = format!(
            "SELECT {owner}, {number} {rows} ORDER BY {owner}, {number} LIMIT 1 OFFSET {LINES_AT_ONCE}"
        );
        while let Some((id, at)) = self.read(|it| Ok(sql(&edge).first::<(i64, i64)>(it)?))? {
            giving_way(|| {
                self.write(|connection| {
                    sql(format!("DELETE {rows} AND {owner} < {id}")).execute(connection)?;
                    sql(format!("DELETE FROM {table} WHERE {owner} = {id} AND {number} <= {at}"))
                        .execute(connection)?;
                    Ok(())
                })
            })?;
        }
        Ok(())
    }
}

impl Launching<'_> {
    pub(crate) fn purged(&mut self, identity: &Identity) -> Result<Option<Remembered>> {
        let found: Option<(i64, i64, String)> =
            sql("SELECT JOB_INSTANCE_ID, JOB_EXECUTION_ID, STATUS FROM BATCH_PURGED_IDENTITY
                 WHERE JOB_NAME = ? AND IDENTITY_KEY = ?")
            .bind(&identity.job)
            .bind(identity.key())
            .first(self.connection)?;
        let Some((instance, execution, status)) = found else { return Ok(None) };
        Ok(Some(Remembered { instance, execution, status: status.parse()? }))
    }
}

fn page(connection: &mut Connection, job: &str, after: i64, last: i64) -> Result<Vec<Row>> {
    let query = sql(format!(
        "SELECT I.JOB_INSTANCE_ID, E.JOB_EXECUTION_ID, E.STATUS, E.CREATE_TIME, E.END_TIME
         FROM (SELECT JOB_INSTANCE_ID FROM BATCH_JOB_INSTANCE
             WHERE JOB_NAME = ? AND JOB_INSTANCE_ID > ? AND JOB_INSTANCE_ID <= ?
             ORDER BY JOB_INSTANCE_ID LIMIT {INSTANCES_AT_ONCE}) I
         LEFT JOIN BATCH_JOB_EXECUTION E ON E.JOB_INSTANCE_ID = I.JOB_INSTANCE_ID
         ORDER BY I.JOB_INSTANCE_ID, E.JOB_EXECUTION_ID"
    ));
    Ok(query.bind(job).bind(after).bind(last).load(connection)?)
}

/// Notes how an instance ended under each of its identities, unless a newer one is noted there.
fn remember(connection: &mut Connection, (instance, execution, status, ..): &Row) -> Result<()> {
    let identities: Vec<(String, String, Option<i64>)> =
        sql("SELECT I.JOB_NAME, I.IDENTITY_KEY, P.JOB_INSTANCE_ID FROM BATCH_INSTANCE_IDENTITY I
             LEFT JOIN BATCH_PURGED_IDENTITY P
                 ON P.JOB_NAME = I.JOB_NAME AND P.IDENTITY_KEY = I.IDENTITY_KEY
             WHERE I.JOB_INSTANCE_ID = ?")
        .bind(*instance)
        .load(connection)?;
    for (job, key, noted) in identities {
        let change = match noted {
            None => {
                "INSERT INTO BATCH_PURGED_IDENTITY
                     (JOB_INSTANCE_ID, JOB_EXECUTION_ID, STATUS, JOB_NAME, IDENTITY_KEY)
                 VALUES (?, ?, ?, ?, ?)"
            }
            Some(noted) if noted < *instance => {
                "UPDATE BATCH_PURGED_IDENTITY SET JOB_INSTANCE_ID = ?, JOB_EXECUTION_ID = ?, STATUS = ?
                 WHERE JOB_NAME = ? AND IDENTITY_KEY = ?"
            }
            Some(_) => continue,
        };
        let change = sql(change).bind(*instance).bind(*execution).bind(status.as_deref());
        change.bind(job).bind(key).execute(connection)?;
    }
    Ok(())
}

/// SQLite has no queue for its one write lock, so running jobs need gaps in which to take it.
fn giving_way(change: impl FnOnce() -> Result<()>) -> Result<()> {
    let began = Instant::now();
    change()?;
    std::thread::sleep(began.elapsed() / 2);
    Ok(())
}
