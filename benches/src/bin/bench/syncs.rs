//! Counts the syncs that a program causes, so that a loop can be made to sync as often.

use std::path::Path;

use anyhow::Result;
use batch_benches::plain::tables;
use diesel::RunQueryDsl;
use diesel::dsl::sql;
use diesel::sql_types::BigInt;

/// The words before a command that list its syncs in the file `.syncs`.
pub const TRACE: [&str; 7] =
    ["strace", "-f", "--seccomp-bpf", "-e", "trace=fsync,fdatasync", "-o", ".syncs"];

/// Those that a traced command made in `folder`.
pub fn traced(folder: &Path) -> Result<i64> {
    Ok(std::fs::read_to_string(folder.join(".syncs"))?.matches("sync(").count() as i64)
}

/// Those that a database server has made so far; 0 for anything else.
pub fn of_server(url: &str) -> Result<i64> {
    let count = match url.split_once("://") {
        Some(("postgres", _)) => "(SELECT wal_sync FROM pg_stat_wal)",
        Some(("mysql", _)) => {
            "(SELECT CAST(VARIABLE_VALUE AS SIGNED) FROM information_schema.GLOBAL_STATUS
              WHERE VARIABLE_NAME = 'INNODB_DATA_FSYNCS')"
        }
        _ => return Ok(0),
    };
    Ok(diesel::select(sql::<BigInt>(count)).get_result(&mut tables::connect(url)?)?)
}
