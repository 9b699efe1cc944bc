//! Makes the tables on first use, and brings older ones up to date.
//!
//! Tables that we did not make are never altered.

use anyhow::{Context, ensure};
use diesel::connection::SimpleConnection;

use super::sequence::Sequence;
use crate::Result;
use crate::database::{Connection, Database, Dialect, sql};

/// Each takes the schema one version further. Once released, one never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql")];

/// It comes first, and shows that the other tables are ours even if they are half made.
const VERSION_TABLE: &str =
    "CREATE TABLE BATCH_SCHEMA (ID {integer} NOT NULL PRIMARY KEY, VERSION {integer} NOT NULL);";

const CHECKPOINT_TABLE: &str = "\
-- The only table that a step needs in a `database` of its own.
CREATE TABLE BATCH_CHECKPOINT (
    TOKEN VARCHAR(32) NOT NULL PRIMARY KEY,
    STEP_EXECUTION_ID {integer} NOT NULL,
    COMMITS {integer} NOT NULL,
    CONTEXT {text} NOT NULL
);";

/// The SQL that makes a job repository, for an account that may not create tables itself.
pub fn schema_sql(dialect: Dialect) -> String {
    let statements = [definitions(dialect, 0), rows(dialect)].concat();
    statements.iter().map(|statement| format!("{statement};\n")).collect::<Vec<_>>().join("\n")
}

/// Checks tables that were made from [`schema_sql`], and adds the rows that they lack, as they
/// do if a tool has copied only their definitions. It creates and alters nothing.
pub fn adopt_schema(database: &Database) -> Result<()> {
    let adopt = |connection: &mut Connection| -> Result<()> {
        version(connection)?;
        for (table, columns) in tables()? {
            sql(format!("SELECT {columns} FROM {table} WHERE 1 = 0"))
                .execute(connection)
                .with_context(|| format!("{table} is not as `schema print` has it"))?;
        }
        for name in Sequence::ALL.map(Sequence::name) {
            ensure!(connection.has_table(name)?, "{name} is missing");
        }
        let rows = rows(connection.dialect());
        Ok(rows.iter().try_for_each(|row| connection.batch_execute(row))?)
    };
    adopt(&mut *database.connect()?)
        .with_context(|| format!("cannot adopt the tables of {database}"))
}

/// Each table, and its columns with commas between them.
fn tables() -> Result<Vec<(String, String)>> {
    let mut model = Database::open(":memory:")?.connect()?;
    prepare(&mut model)?;
    let tables = sql("SELECT T.name, group_concat(C.name)
         FROM sqlite_master T, pragma_table_info(T.name) C
         WHERE T.name GLOB 'BATCH_*' AND T.name NOT GLOB '*_SEQ' GROUP BY T.name ORDER BY T.rowid");
    Ok(tables.load(&mut model)?)
}

pub(super) fn prepare(connection: &mut Connection) -> Result<()> {
    // Asking the catalog first would slow every launch. An error here is met again below.
    if recorded_version(connection).is_ok_and(|version| version == MIGRATIONS.len())
        || version(connection)? == MIGRATIONS.len()
    {
        return Ok(());
    }
    // MySQL commits each definition by itself. There, first users go through the statements side
    // by side, as does whoever comes after one that died, and each passes over what is there.
    let dialect = connection.dialect();
    match dialect {
        Dialect::Sqlite => connection.begin()?,
        Dialect::Postgres => {
            connection.begin()?;
            connection.batch_execute(
                "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
                 SET LOCAL idle_in_transaction_session_timeout = '5s';
                 SELECT pg_advisory_xact_lock(hashtext('BATCH_SCHEMA'))",
            )?;
        }
        Dialect::Mysql => {}
    }
    // Another process may have done it while this one waited for the lock.
    for statement in [definitions(dialect, version(connection)?), rows(dialect)].concat() {
        match connection.batch_execute(&statement) {
            Err(error) if dialect == Dialect::Mysql && is_already_there(&error) => {}
            made => made.context(
                "cannot create its tables; if another account is to make them, see `schema print` \
                 and `schema adopt`",
            )?,
        }
    }
    if dialect != Dialect::Mysql {
        connection.commit()?;
    }
    Ok(())
}

fn is_already_there(error: &diesel::result::Error) -> bool {
    let diesel::result::Error::DatabaseError(_, info) = error else { return false };
    info.sqlstate().is_some_and(|state| state.as_str() == "42S01")
        || info.message().starts_with("Duplicate key name")
}

pub(super) fn create_checkpoint_table(connection: &mut Connection) -> Result<()> {
    if !connection.has_table("BATCH_CHECKPOINT")? {
        let created =
            connection.batch_execute(&in_dialect(CHECKPOINT_TABLE, connection.dialect())[0]);
        // Another step may have been quicker.
        if !connection.has_table("BATCH_CHECKPOINT")? {
            created?;
        }
    }
    Ok(())
}

fn version(connection: &mut Connection) -> Result<usize> {
    // In this order, since another process may be making them in the other.
    let has_instances = connection.has_table("BATCH_JOB_INSTANCE")?;
    if !connection.has_table("BATCH_SCHEMA")? {
        ensure!(
            !has_instances,
            "it has Spring Batch tables that another program made, and sharing them could run a \
             finished job again; use another database or schema"
        );
        return Ok(0);
    }
    let version = recorded_version(connection)?;
    ensure!(
        version <= MIGRATIONS.len(),
        "a later release wrote it (schema version {version}; this one knows {})",
        MIGRATIONS.len()
    );
    Ok(version)
}

fn recorded_version(connection: &mut Connection) -> Result<usize> {
    let version: Option<i64> = sql("SELECT VERSION FROM BATCH_SCHEMA").first(connection)?;
    Ok(usize::try_from(version.unwrap_or(0))?)
}

/// The statements that bring the tables up from a version.
fn definitions(dialect: Dialect, from: usize) -> Vec<String> {
    let mut scripts = Vec::new();
    if from == 0 {
        scripts.push(VERSION_TABLE.to_owned());
        scripts.extend(Sequence::ALL.map(|sequence| sequence.definition(dialect)));
        // A step may have made it before this database became a repository.
        scripts.push(CHECKPOINT_TABLE.replace("CREATE TABLE", "CREATE TABLE IF NOT EXISTS"));
    }
    scripts.extend(MIGRATIONS[from..].iter().map(|&script| script.to_owned()));
    in_dialect(&scripts.concat(), dialect)
}

/// The statements that add the rows that are missing, and last of all record the version.
fn rows(dialect: Dialect) -> Vec<String> {
    let latest = MIGRATIONS.len();
    let conflict = match dialect {
        Dialect::Mysql => "ON DUPLICATE KEY UPDATE",
        Dialect::Sqlite | Dialect::Postgres => "ON CONFLICT (ID) DO UPDATE SET",
    };
    let version =
        format!("INSERT INTO BATCH_SCHEMA VALUES (1, {latest}) {conflict} VERSION = {latest}");
    Sequence::ALL.iter().filter_map(|sequence| sequence.seed(dialect)).chain([version]).collect()
}

/// A script's statements, with the dialect's types.
fn in_dialect(script: &str, dialect: Dialect) -> Vec<String> {
    const KEY: &str = "BIGINT NOT NULL PRIMARY KEY";
    let types = match dialect {
        Dialect::Sqlite => {
            ["INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT", "INTEGER", "TIMESTAMP", "TEXT", "TEXT"]
        }
        Dialect::Postgres => [KEY, "BIGINT", "TIMESTAMP", "TEXT", "TEXT"],
        Dialect::Mysql => [KEY, "BIGINT", "DATETIME(6)", "LONGTEXT", "CHAR"],
    };
    let names = ["{id}", "{integer}", "{time}", "{text}", "{as_text}"].into_iter().zip(types);
    let script = names.fold(script.to_owned(), |script, (name, kind)| script.replace(name, kind));
    let statements = script.split(';').map(str::trim).filter(|statement| !statement.is_empty());
    let with_options = |statement: &str| match dialect {
        // The default collation would take `a` for `A`.
        Dialect::Mysql if statement.contains("CREATE TABLE") => {
            format!("{statement} ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin")
        }
        _ => statement.to_owned(),
    };
    statements.map(with_options).collect()
}
