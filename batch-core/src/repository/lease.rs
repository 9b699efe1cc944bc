//! An execution's lease on a server, in that server's time.
//!
//! It only tells when a takeover may begin. What keeps a displaced owner from committing is the
//! version of its step's row.

use std::time::Duration;

use crate::Result;
use crate::database::{Connection, Database, patiently, sql};

/// How often a lease is renewed, which is also how long a second launch waits to be refused.
pub(super) fn renewal(length: Duration) -> Duration {
    (length / 6).min(Duration::from_secs(1))
}

fn millis(length: Duration) -> u64 {
    u64::try_from(length.as_millis()).unwrap_or(u64::MAX)
}

pub(super) fn take(
    connection: &mut Connection,
    execution: i64,
    owner: &str,
    length: Duration,
) -> Result<()> {
    let now = connection.dialect().now_millis();
    sql(format!(
        "INSERT INTO BATCH_LEASE (JOB_EXECUTION_ID, OWNER, EXPIRES) VALUES (?, ?, {now} + ?)"
    ))
    .bind(execution)
    .bind(owner)
    .bind(millis(length))
    .execute(connection)?;
    Ok(())
}

pub(super) fn is_held_by(connection: &mut Connection, execution: i64, owner: &str) -> Result<bool> {
    let holder = sql("SELECT OWNER FROM BATCH_LEASE WHERE JOB_EXECUTION_ID = ?").bind(execution);
    Ok(holder.first::<String>(connection)?.is_some_and(|holder| holder == owner))
}

/// Returns false if the lease has been revoked.
pub(super) fn renew(connection: &mut Connection, execution: i64, length: Duration) -> Result<bool> {
    let now = connection.dialect().now_millis();
    let renew =
        sql(format!("UPDATE BATCH_LEASE SET EXPIRES = {now} + ? WHERE JOB_EXECUTION_ID = ?"));
    Ok(renew.bind(millis(length)).bind(execution).execute(connection)? == 1)
}

/// When the lease ends, and the present.
pub(super) fn expiry(connection: &mut Connection, execution: i64) -> Result<Option<(i64, i64)>> {
    let now = connection.dialect().now_millis();
    let expiry = sql(format!("SELECT EXPIRES, {now} FROM BATCH_LEASE WHERE JOB_EXECUTION_ID = ?"));
    Ok(expiry.bind(execution).first(connection)?)
}

/// Returns when the lease has been renewed, has lapsed or is gone.
pub(super) fn watch(database: &Database, execution: i64) -> Result<()> {
    let (mut first, mut told) = (None, false);
    while let Some((expires, now)) = patiently(|| expiry(&mut *database.connect()?, execution))? {
        let (first_expiry, since) = *first.get_or_insert((expires, now));
        if expires != first_expiry || expires < now {
            break;
        }
        if now - since > 2000 && !std::mem::replace(&mut told, true) {
            let left = (expires - now) / 1000 + 1;
            tracing::warn!(
                "execution {execution} shows no sign of life; its lease ends in {left} s"
            );
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

/// Returns whether the execution is now without a lease.
pub(super) fn revoke_if_lapsed(connection: &mut Connection, execution: i64) -> Result<bool> {
    let now = connection.dialect().now_millis();
    sql(format!("DELETE FROM BATCH_LEASE WHERE JOB_EXECUTION_ID = ? AND EXPIRES < {now}"))
        .bind(execution)
        .execute(connection)?;
    Ok(expiry(connection, execution)?.is_none())
}
