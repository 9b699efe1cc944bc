//! The least that a program can do to write a file exactly once, with Spring Batch's six tables.
//!
//! It makes the three commits that a restart would need, and has no log, totals, signals or
//! command line.

use std::fs::{self, File};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use diesel::connection::SimpleConnection;
use diesel::{Connection, RunQueryDsl, SqliteConnection};

/// Has `write` make a file, and gives that the name `output`. The repository is `batch.db`.
pub fn run(output: &str, write: impl FnOnce(&str) -> Result<()>) -> Result<()> {
    let id = SystemTime::UNIX_EPOCH.elapsed()?.as_micros();
    let mut repository = SqliteConnection::establish("batch.db")?;
    let owner = File::create("batch.db-owner")?;
    owner.lock()?;
    repository.batch_execute("BEGIN IMMEDIATE")?;
    let instance =
        format!("INSERT OR IGNORE INTO BATCH_JOB_INSTANCE VALUES ({id}, 0, 'loop', '{id}')");
    ensure!(diesel::sql_query(instance).execute(&mut repository)? == 1, "it has run before");
    repository.batch_execute(&format!(
        "INSERT INTO BATCH_JOB_EXECUTION (JOB_EXECUTION_ID, JOB_INSTANCE_ID, CREATE_TIME, STATUS)
             VALUES ({id}, {id}, datetime(), 'STARTED');
         INSERT INTO BATCH_JOB_EXECUTION_PARAMS (JOB_EXECUTION_ID, TYPE_CD, KEY_NAME, IDENTIFYING)
             VALUES ({id}, 'STRING', 'input', 'Y'), ({id}, 'STRING', 'output', 'Y');
         INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES ({id}, '{{}}', NULL);
         INSERT INTO BATCH_STEP_EXECUTION (STEP_EXECUTION_ID, VERSION, STEP_NAME, JOB_EXECUTION_ID,
             START_TIME, STATUS) VALUES ({id}, 0, 'convert', {id}, datetime(), 'STARTED');
         INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES ({id}, '{{}}', NULL);
         COMMIT"
    ))?;

    // Under this name it is not renamed, but it and its folder are synced.
    let hidden = format!("{output}.part");
    write(&hidden)?;
    repository.batch_execute(&format!(
        "UPDATE BATCH_STEP_EXECUTION_CONTEXT SET SHORT_CONTEXT = 'publishing'
         WHERE STEP_EXECUTION_ID = {id}"
    ))?;
    fs::rename(hidden, output)?;
    File::open(".")?.sync_all()?;

    Ok(repository.batch_execute(&format!(
        "BEGIN;
         UPDATE BATCH_STEP_EXECUTION SET STATUS = 'COMPLETED' WHERE STEP_EXECUTION_ID = {id};
         UPDATE BATCH_JOB_EXECUTION SET STATUS = 'COMPLETED' WHERE JOB_EXECUTION_ID = {id};
         COMMIT"
    ))?)
}
