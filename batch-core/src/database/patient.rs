//! Our own short transactions, which outlast conflicts, lost connections and server restarts.

use std::time::{Duration, Instant};

use super::connection::BOUND_POSTGRES_LOCK_WAIT;
use super::failure::classify;
use super::{Connection, ConnectionLost, Database, Dialect, PooledConnection, aborts_transaction};
use crate::{Error, Result};

/// How long a server that has gone away is waited for.
const PATIENCE: Duration = Duration::from_secs(60);

/// After this many idle seconds the server ends a short transaction, so that a process that
/// freezes in one does not hold up the others.
const IDLE_SECONDS: u32 = 5;

/// The server has been waited for already, so whatever else needs it fails at once.
#[derive(Debug, thiserror::Error)]
#[error("it has not answered for a minute")]
struct LongGone;

/// The attempts to connect that have failed in a row: when the first was, and the last.
#[derive(Default)]
pub(super) struct Outage(Option<(Instant, Instant)>);

impl Outage {
    /// Notes another, and marks its error.
    pub(super) fn lasts(&mut self, error: Error) -> Error {
        let now = Instant::now();
        let unbroken = self.0.filter(|(_, last)| now - *last < PATIENCE / 2);
        let (first, _) = *self.0.insert((unbroken.map_or(now, |(first, _)| first), now));
        let error = error.context(ConnectionLost);
        if now - first < PATIENCE { error } else { error.context(LongGone) }
    }
}

/// Calls `attempt` again after a conflict or a lost connection, for up to a minute.
pub(crate) fn patiently<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let (began, mut pause) = (Instant::now(), 5);
    loop {
        match attempt().map_err(classify) {
            Err(error) if error.is::<LongGone>() => return Err(error),
            Err(error) if aborts_transaction(&error) && began.elapsed() < PATIENCE => {
                if pause == 160 {
                    tracing::warn!("waiting for the database: {error:#}");
                }
            }
            result => return result,
        }
        std::thread::sleep(Duration::from_millis(fastrand::u64(pause / 2..=pause)));
        pause = (pause * 2).min(1000);
    }
}

impl Database {
    /// Makes, in one transaction, changes that do no harm if they are made twice.
    pub(crate) fn write<T>(&self, change: impl FnMut(&mut Connection) -> Result<T>) -> Result<T> {
        self.write_once(change, |_, _| Ok(false))
    }

    /// Makes changes in one transaction, once. When a commit has had no answer, `landed` finds out
    /// whether it was made; it must first lock a row that `change` locked.
    pub(crate) fn write_once<T>(
        &self,
        mut change: impl FnMut(&mut Connection) -> Result<T>,
        mut landed: impl FnMut(&mut Connection, &T) -> Result<bool>,
    ) -> Result<T> {
        if let Some(queue) = self.queue() {
            return patiently(|| queue.write(self, &mut change));
        }
        let mut in_doubt = None;
        patiently(|| {
            let mut connection = self.begin_short()?;
            if let Some(value) = &in_doubt
                && landed(&mut connection, value)?
                && let Some(value) = in_doubt.take()
            {
                return Ok(value);
            }
            in_doubt = None;
            let value = change(&mut connection)?;
            match connection.commit() {
                Ok(()) => Ok(value),
                Err(error) => {
                    in_doubt = Some(value);
                    Err(error.into())
                }
            }
        })
    }

    /// Waits for a server that is restarting. Whoever uses it next reports one that stays away.
    pub(crate) fn await_return(&self) {
        drop(patiently(|| self.connect()));
    }

    /// Each statement sees all that has been committed, whatever the server's default is.
    fn begin_short(&self) -> Result<PooledConnection> {
        let is_mysql = self.dialect() == Dialect::Mysql;
        let begin = match is_mysql {
            true => format!("SET wait_timeout = {IDLE_SECONDS}; BEGIN"),
            false => format!(
                "BEGIN ISOLATION LEVEL READ COMMITTED;
                 SET LOCAL idle_in_transaction_session_timeout = '{IDLE_SECONDS}s';
                 {BOUND_POSTGRES_LOCK_WAIT}"
            ),
        };
        let mut connection = self.connect_and(|connection| connection.begin_with(&begin))?;
        connection.reset = is_mysql.then(|| "SET wait_timeout = DEFAULT".to_owned());
        Ok(connection)
    }
}
