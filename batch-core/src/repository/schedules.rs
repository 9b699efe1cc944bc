//! The rows of `BATCH_SCHEDULE`, as text: whoever edits them with SQL can write anything.
//!
//! Each row also holds what the clock last saw in it. The database compares the two, so a tick
//! loads only the rows that are due or were edited, and needs no trigger and no memory.

use jiff::Timestamp;
use jiff::civil::DateTime;

use super::history::utc;
use crate::Result;
use crate::database::{Connection, Dialect, Sql, sql};

/// The columns that decide when a row fires, in the order of [`ScheduleText::timing`].
const TIMING: [&str; 10] = [
    "AT_YEAR",
    "AT_MONTH",
    "AT_DAY",
    "AT_HOUR",
    "AT_MINUTE",
    "AT_DAY_OF_WEEK",
    "CRON",
    "ONCE_AT",
    "TIME_ZONE",
    "ENABLED",
];

/// The columns that decide what a fire does, in the order of [`ScheduleText::action`].
const ACTION: [&str; 6] = ["TASK_NAME", "PARAMETERS", "MISSED", "DEADLINE", "OVERLAP", "ON_CRASH"];

/// The columns that people edit. NULL reads as empty text.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct ScheduleText {
    pub(crate) name: String,
    pub(crate) fields: [String; 6],
    pub(crate) cron: String,
    pub(crate) once_at: String,
    pub(crate) zone: String,
    pub(crate) enabled: String,
    pub(crate) task: String,
    pub(crate) parameters: String,
    pub(crate) missed: String,
    pub(crate) deadline: String,
    pub(crate) overlap: String,
    pub(crate) on_crash: String,
}

/// A row, and where the clock stands in it.
#[derive(Clone, PartialEq)]
pub(crate) struct ScheduleRow {
    pub(crate) text: ScheduleText,
    /// The first time that has not been dealt with, under the timing that the clock last saw.
    pub(crate) next_fire: Option<Timestamp>,
    seen_timing: Option<String>,
}

impl ScheduleText {
    fn timing(&self) -> Vec<&str> {
        let others = [&self.cron, &self.once_at, &self.zone, &self.enabled];
        self.fields.iter().chain(others).map(String::as_str).collect()
    }

    fn action(&self) -> Vec<&str> {
        let Self { task, parameters, missed, deadline, overlap, on_crash, .. } = self;
        vec![task, parameters, missed, deadline, overlap, on_crash]
    }

    /// What [`joined`] gives in SQL. With the name in it, a copy of a row is a new row.
    fn timing_joined(&self) -> String {
        format!("{}|{}", self.name, self.timing().join("|"))
    }

    fn bind<'a>(&'a self, query: Sql<'a>) -> Sql<'a> {
        let values = self.timing().into_iter().chain(self.action());
        let given = values.map(|value| Some(value).filter(|value| !value.is_empty()));
        given.fold(query, Sql::bind).bind(&self.name)
    }

    pub(crate) fn insert(&self, connection: &mut Connection) -> Result<()> {
        let columns = [&TIMING[..], &ACTION].concat();
        let (names, marks) = (columns.join(", "), "?, ".repeat(columns.len()));
        let insert =
            format!("INSERT INTO BATCH_SCHEDULE ({names}, SCHEDULE_NAME) VALUES ({marks}?)");
        self.bind(sql(insert)).execute(connection)?;
        Ok(())
    }

    pub(crate) fn update(&self, connection: &mut Connection) -> Result<()> {
        let columns = [&TIMING[..], &ACTION].concat().join(" = ?, ");
        let update = format!("UPDATE BATCH_SCHEDULE SET {columns} = ? WHERE SCHEDULE_NAME = ?");
        self.bind(sql(update)).execute(connection)?;
        Ok(())
    }

    /// Notes that the clock has seen this text, and when it next fires.
    pub(crate) fn mark(&self, connection: &mut Connection, next: Option<Timestamp>) -> Result<()> {
        sql("UPDATE BATCH_SCHEDULE SET NEXT_FIRE = ?, SEEN_TIMING = ?, SEEN_TASK = ?
             WHERE SCHEDULE_NAME = ?")
        .bind(next)
        .bind(self.timing_joined())
        .bind(self.action().join("|"))
        .bind(&self.name)
        .execute(connection)?;
        Ok(())
    }
}

impl ScheduleRow {
    /// A row that no clock has seen.
    pub(crate) fn new(text: ScheduleText) -> Self {
        Self { text, next_fire: None, seen_timing: None }
    }

    /// Whether it is new, or was paused, resumed or given other times since the clock saw it.
    pub(crate) fn is_retimed(&self) -> bool {
        self.seen_timing != Some(self.text.timing_joined())
    }

    pub(crate) fn all(connection: &mut Connection) -> Result<Vec<Self>> {
        load(select("1 = 1 ORDER BY SCHEDULE_NAME"), connection)
    }

    pub(crate) fn named(connection: &mut Connection, name: &str) -> Result<Option<Self>> {
        Ok(load(select("SCHEDULE_NAME = ?").bind(name), connection)?.pop())
    }

    /// Those whose names have an `@`, as the names of declared schedules do.
    pub(crate) fn declared(connection: &mut Connection) -> Result<Vec<Self>> {
        load(select("SCHEDULE_NAME LIKE '%@%'"), connection)
    }

    pub(crate) fn due_or_edited(connection: &mut Connection, now: Timestamp) -> Result<Vec<Self>> {
        let condition = format!(
            "NEXT_FIRE <= ? OR COALESCE(SEEN_TIMING, '') <> CONCAT_WS('|', SCHEDULE_NAME, {})
                 OR COALESCE(SEEN_TASK, '') <> CONCAT_WS('|', {})",
            joined(&TIMING),
            joined(&ACTION)
        );
        load(select(&condition).bind(now), connection)
    }

    /// Locks the row if it is still as it was read. One that somebody is editing is not waited for.
    pub(crate) fn hold(&self, connection: &mut Connection) -> Result<bool> {
        let lock = match connection.dialect() {
            Dialect::Sqlite => "",
            _ => " FOR UPDATE SKIP LOCKED",
        };
        let query = select("SCHEDULE_NAME = ?").bind(&self.text.name).push(lock);
        Ok(load(query, connection)?.first() == Some(self))
    }

    pub(crate) fn delete(connection: &mut Connection, name: &str) -> Result<bool> {
        let delete = sql("DELETE FROM BATCH_SCHEDULE WHERE SCHEDULE_NAME = ?");
        Ok(delete.bind(name).execute(connection)? == 1)
    }

    /// The earliest fire of any row after `now`.
    pub(crate) fn earliest(
        connection: &mut Connection,
        now: Timestamp,
    ) -> Result<Option<Timestamp>> {
        let query = sql("SELECT NEXT_FIRE FROM BATCH_SCHEDULE
             WHERE NEXT_FIRE > ? AND SEEN_TIMING <> '' ORDER BY NEXT_FIRE LIMIT 1");
        query.bind(now).first(connection)?.map(utc).transpose()
    }
}

fn joined(columns: &[&str]) -> String {
    let texts: Vec<_> = columns.iter().map(|column| format!("COALESCE({column}, '')")).collect();
    texts.join(", ")
}

fn select<'a>(condition: &str) -> Sql<'a> {
    sql(format!(
        "SELECT SCHEDULE_NAME, {}, {}, CASE WHEN SEEN_TIMING <> '' THEN NEXT_FIRE END, SEEN_TIMING
         FROM BATCH_SCHEDULE WHERE {condition}",
        joined(&TIMING),
        joined(&ACTION)
    ))
}

fn load(query: Sql<'_>, connection: &mut Connection) -> Result<Vec<ScheduleRow>> {
    type Six = (String, String, String, String, String, String);
    type Four = (String, String, String, String);
    type Columns = (String, Six, Four, Six, Option<DateTime>, Option<String>);
    let rows: Vec<Columns> = query.load(connection)?;
    let rows = rows.into_iter().map(|(name, fields, timing, action, next_fire, seen_timing)| {
        let (cron, once_at, zone, enabled) = timing;
        let (task, parameters, missed, deadline, overlap, on_crash) = action;
        let fields = fields.into();
        let text = ScheduleText {
            name,
            fields,
            cron,
            once_at,
            zone,
            enabled,
            task,
            parameters,
            missed,
            deadline,
            overlap,
            on_crash,
        };
        Ok(ScheduleRow { text, next_fire: next_fire.map(utc).transpose()?, seen_timing })
    });
    rows.collect()
}
