//! Makes the tables on first use, and brings older ones up to date.
//!
//! Tables that we did not make are never altered.

use anyhow::{Context, bail, ensure};
use diesel::connection::SimpleConnection;

use super::in_transaction;
use crate::Result;
use crate::database::{Connection, sql};

/// Each takes the schema one version further. Once released, one never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql")];

/// Where ids come from.
#[derive(Clone, Copy)]
pub(super) enum Sequence {
    Instance,
    Execution,
    Step,
}

impl Sequence {
    const ALL: [Self; 3] = [Self::Instance, Self::Execution, Self::Step];

    fn name(self) -> &'static str {
        match self {
            Self::Instance => "BATCH_JOB_SEQ",
            Self::Execution => "BATCH_JOB_EXECUTION_SEQ",
            Self::Step => "BATCH_STEP_EXECUTION_SEQ",
        }
    }

    fn definition(self) -> String {
        format!("CREATE TABLE {} (ID INTEGER PRIMARY KEY AUTOINCREMENT);", self.name())
    }

    pub(super) fn next(self, connection: &mut Connection) -> Result<i64> {
        let name = self.name();
        let id = sql(format!("INSERT INTO {name} VALUES (NULL) RETURNING ID")).first(connection)?;
        let id: i64 = id.with_context(|| format!("{name} gave no id"))?;
        sql(format!("DELETE FROM {name} WHERE ID < ?")).bind(id).execute(connection)?;
        Ok(id)
    }
}

pub(super) fn prepare(connection: &mut Connection) -> Result<()> {
    if version(connection)? == MIGRATIONS.len() {
        return Ok(());
    }
    in_transaction(connection, |connection| {
        // Another process may have done it while this one waited for the lock.
        let version = version(connection)?;
        if version == 0 {
            connection.batch_execute(&Sequence::ALL.map(Sequence::definition).concat())?;
            connection.batch_execute(
                "CREATE TABLE BATCH_SCHEMA (VERSION INTEGER NOT NULL);
                 INSERT INTO BATCH_SCHEMA VALUES (0)",
            )?;
        }
        for migration in &MIGRATIONS[version..] {
            connection.batch_execute(&in_dialect(migration))?;
        }
        let latest = MIGRATIONS.len() as u64;
        sql("UPDATE BATCH_SCHEMA SET VERSION = ?").bind(latest).execute(connection)?;
        Ok(())
    })
}

fn version(connection: &mut Connection) -> Result<usize> {
    let tables: Vec<String> = sql("SELECT upper(name) FROM sqlite_master
         WHERE upper(name) IN ('BATCH_SCHEMA', 'BATCH_JOB_INSTANCE')")
    .load(connection)?;
    if tables.is_empty() {
        return Ok(0);
    }
    if !tables.iter().any(|table| table == "BATCH_SCHEMA") {
        bail!(
            "it has Spring Batch tables that another program made, and sharing them could run a \
             finished job again; use another database or schema"
        );
    }
    let version: Option<i64> = sql("SELECT VERSION FROM BATCH_SCHEMA").first(connection)?;
    let version = usize::try_from(version.context("BATCH_SCHEMA is empty")?)?;
    ensure!(
        version <= MIGRATIONS.len(),
        "a later release wrote it (schema version {version}; this one knows {})",
        MIGRATIONS.len()
    );
    Ok(version)
}

fn in_dialect(script: &str) -> String {
    let types = [
        ("{id}", "INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT"),
        ("{integer}", "INTEGER"),
        ("{time}", "TIMESTAMP"),
        ("{text}", "TEXT"),
        ("{as_text}", "TEXT"),
    ];
    types.iter().fold(script.to_owned(), |script, (name, column)| script.replace(name, column))
}
