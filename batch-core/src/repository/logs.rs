//! The stored lines of an execution's log.

use jiff::civil::DateTime;

use super::Repository;
use super::history::utc;
use crate::database::sql;
use crate::logs::LogLine;
use crate::{JobExecution, Result};

const LINES_IN_A_STATEMENT: usize = 100;

impl Repository {
    /// Numbers the lines after those that are there, and stores them.
    pub(crate) fn add_logs(&self, execution: i64, lines: &[LogLine]) -> Result<()> {
        self.write(|connection| {
            // Workers add lines to the execution too, and must take turns.
            sql("UPDATE BATCH_JOB_EXECUTION SET VERSION = VERSION WHERE JOB_EXECUTION_ID = ?")
                .bind(execution)
                .execute(connection)?;
            let last = sql("SELECT MAX(LINE_NUMBER) FROM BATCH_LOG WHERE JOB_EXECUTION_ID = ?");
            let mut number =
                last.bind(execution).first::<Option<i64>>(connection)?.flatten().unwrap_or(0);
            for lines in lines.chunks(LINES_IN_A_STATEMENT) {
                let mut insert = sql("INSERT INTO BATCH_LOG (JOB_EXECUTION_ID, LINE_NUMBER,
                     LOGGED_AT, SEVERITY, STEP_NAME, TARGET, MESSAGE, FIELD_VALUES) VALUES ")
                .push(&vec!["(?, ?, ?, ?, ?, ?, ?, ?)"; lines.len()].join(", "));
                for line in lines {
                    number += 1;
                    insert = insert
                        .bind(execution)
                        .bind(number)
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
