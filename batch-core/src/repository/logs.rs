//! The stored lines of an execution's log.

use jiff::civil::DateTime;

use super::history::utc;
use super::{LogLine, Repository};
use crate::database::{Connection, sql};
use crate::{JobExecution, Result};

const LINES_IN_A_STATEMENT: usize = 100;

impl Repository {
    /// Numbers the lines after those that are there, and stores them. After an error, give the
    /// same lines again: their numbers tell whether a commit that had no answer was made.
    pub(crate) fn add_logs(&self, execution: i64, lines: &mut Vec<LogLine>) -> Result<()> {
        self.write(|connection| {
            // Workers add lines to the execution too, and must take turns.
            sql("UPDATE BATCH_JOB_EXECUTION SET VERSION = VERSION WHERE JOB_EXECUTION_ID = ?")
                .bind(execution)
                .execute(connection)?;
            if let Some(tried) = lines.iter().rposition(|line| line.number.is_some())
                && is_stored(connection, execution, &lines[tried])?
            {
                lines.drain(..=tried);
            }
            let last = sql("SELECT MAX(LINE_NUMBER) FROM BATCH_LOG WHERE JOB_EXECUTION_ID = ?");
            let last = last.bind(execution).first::<Option<i64>>(connection)?.flatten();
            for (line, number) in lines.iter_mut().zip(last.map_or(0, i64::unsigned_abs) + 1..) {
                line.number = Some(number);
            }
            for lines in lines.chunks(LINES_IN_A_STATEMENT) {
                let mut insert = sql("INSERT INTO BATCH_LOG (JOB_EXECUTION_ID, LINE_NUMBER,
                     LOGGED_AT, SEVERITY, STEP_NAME, TARGET, MESSAGE, FIELD_VALUES) VALUES ")
                .push(&vec!["(?, ?, ?, ?, ?, ?, ?, ?)"; lines.len()].join(", "));
                for line in lines {
                    insert = insert
                        .bind(execution)
                        .bind(line.number.unwrap_or_default())
                        .bind(line.time)
                        .bind(&line.level)
                        .bind(line.step.as_deref())
                        .bind(&line.target)
                        .bind(&line.message)
                        .bind(serde_json::to_string(&line.fields)?);
                }
                insert.execute(connection)?;
            }
            Ok(())
        })
    }

    pub(crate) fn logs(&self, of: &JobExecution, after: u64, count: u64) -> Result<Vec<LogLine>> {
        let query =
            sql("SELECT LINE_NUMBER, LOGGED_AT, SEVERITY, STEP_NAME, TARGET, MESSAGE, FIELD_VALUES
             FROM BATCH_LOG WHERE JOB_EXECUTION_ID = ? AND LINE_NUMBER > ?
             ORDER BY LINE_NUMBER LIMIT ?");
        let query = query.bind(of.id).bind(after).bind(count);
        type Columns = (i64, DateTime, String, Option<String>, String, String, String);
        let rows: Vec<Columns> = self.read(|connection| Ok(query.load(connection)?))?;
        let lines = rows.into_iter().map(|(number, time, level, step, target, message, fields)| {
            Ok(LogLine {
                number: Some(number.unsigned_abs()),
                time: utc(time)?,
                level,
                job: Some(of.job_name.clone()),
                execution: Some(of.id),
                step,
                target,
                message,
                fields: serde_json::from_str(&fields)?,
            })
        });
        lines.collect()
    }
}

/// If this line's commit was not made, a worker's line may have taken its number.
fn is_stored(connection: &mut Connection, execution: i64, line: &LogLine) -> Result<bool> {
    let time =
        sql("SELECT LOGGED_AT FROM BATCH_LOG WHERE JOB_EXECUTION_ID = ? AND LINE_NUMBER = ?");
    let time = time.bind(execution).bind(line.number.unwrap_or_default()).first(connection)?;
    Ok(time.map(utc).transpose()? == Some(line.time))
}
