//! Running totals for each job and step, so that metrics never read the history.
//!
//! The transaction that ends an execution adds it, once. No chunk commit touches these rows, and
//! a purge takes nothing from them.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use jiff::civil::DateTime;

use super::history::utc;
use crate::database::{Connection, Dialect, sql};
use crate::execution::split_partition_name;
use crate::{BatchStatus, Result};

/// The columns of [`Items`], from the step execution `S`.
pub(super) const ITEMS: &str = "S.READ_COUNT, S.FILTER_COUNT, S.WRITE_COUNT,
    S.READ_SKIP_COUNT + S.PROCESS_SKIP_COUNT + S.WRITE_SKIP_COUNT";

pub(super) type ItemColumns = (i64, i64, i64, i64);

/// How many items were read, filtered, written and skipped.
pub(crate) type Items = [i64; 4];

/// Adds an execution that has just ended, and its steps.
pub(super) fn add(
    connection: &mut Connection,
    execution: i64,
    status: BatchStatus,
    ended: Timestamp,
) -> Result<()> {
    let job = sql("SELECT JOB_CONFIGURATION_LOCATION, CREATE_TIME FROM BATCH_JOB_EXECUTION
         WHERE JOB_EXECUTION_ID = ?");
    let job: Option<(Option<String>, DateTime)> = job.bind(execution).first(connection)?;
    // An execution that Spring Batch launched has no launch name.
    let Some((Some(job), created)) = job else { return Ok(()) };
    let steps = sql(format!(
        "SELECT S.STEP_NAME, S.STATUS, S.START_TIME, S.END_TIME, {ITEMS}
         FROM BATCH_STEP_EXECUTION S WHERE S.JOB_EXECUTION_ID = ? ORDER BY S.STEP_NAME"
    ));
    let steps: Vec<(String, String, DateTime, Option<DateTime>, ItemColumns)> =
        steps.bind(execution).load(connection)?;
    let mut items = items_by_step(steps.iter().map(|step| (step.0.as_str(), step.4.into())));

    // The job's row comes first and the rest by name, so two executions cannot deadlock.
    add_row(connection, [&job, "", status.as_str()], utc(created)?, ended, Items::default())?;
    for (step, status, started, step_ended, _) in &steps {
        if let Some(items) = items.remove(step.as_str()) {
            let ended = step_ended.map_or(Ok(ended), utc)?;
            add_row(connection, [&job, step, status], utc(*started)?, ended, items)?;
        }
    }
    Ok(())
}

/// The items of one execution's steps. A partitioned step's are those of its partitions, since
/// its own row gets them only at its end, and never after a crash.
pub(super) fn items_by_step<'a>(
    rows: impl Iterator<Item = (&'a str, Items)> + Clone,
) -> BTreeMap<&'a str, Items> {
    let parent = |name| split_partition_name(name).map(|(step, _)| step);
    let partitioned: HashSet<_> = rows.clone().filter_map(|(name, _)| parent(name)).collect();
    let mut steps = BTreeMap::new();
    for (name, items) in rows.filter(|(name, _)| !partitioned.contains(name)) {
        add_items(steps.entry(parent(name).unwrap_or(name)).or_default(), items);
    }
    steps
}

pub(super) fn add_items(total: &mut Items, more: Items) {
    total.iter_mut().zip(more).for_each(|(total, more)| *total += more);
}

fn add_row(
    connection: &mut Connection,
    key: [&str; 3],
    started: Timestamp,
    ended: Timestamp,
    items: Items,
) -> Result<()> {
    let millis = (ended.as_millisecond() - started.as_millisecond()).max(0);
    let or_else = match connection.dialect() {
        Dialect::Mysql => "ON DUPLICATE KEY UPDATE",
        _ => "ON CONFLICT (LAUNCH_NAME, STEP_NAME, STATUS) DO UPDATE SET",
    };
    let mut upsert = sql(format!(
        "INSERT INTO BATCH_TOTAL (LAUNCH_NAME, STEP_NAME, STATUS, RUNS, LAST_END, LAST_MILLIS,
             MILLIS, READ_COUNT, FILTER_COUNT, WRITE_COUNT, SKIP_COUNT)
         VALUES (?, ?, ?, 1, ?, ?, ?, ?, ?, ?, ?)
         {or_else} RUNS = BATCH_TOTAL.RUNS + 1, LAST_END = ?, LAST_MILLIS = ?,
             MILLIS = BATCH_TOTAL.MILLIS + ?, READ_COUNT = BATCH_TOTAL.READ_COUNT + ?,
             FILTER_COUNT = BATCH_TOTAL.FILTER_COUNT + ?,
             WRITE_COUNT = BATCH_TOTAL.WRITE_COUNT + ?, SKIP_COUNT = BATCH_TOTAL.SKIP_COUNT + ?"
    ));
    upsert = key.into_iter().fold(upsert, |it, part| it.bind(part));
    for _ in ["inserted", "added"] {
        upsert = upsert.bind(ended).bind(millis).bind(millis);
        upsert = items.into_iter().fold(upsert, |it, count| it.bind(count));
    }
    upsert.execute(connection)?;
    Ok(())
}
