//! Marks a step's transactions on a server, so that its successor can end one that is left open.
//!
//! An owner that is frozen, or cut off, keeps the locks on the rows that it was writing, and its
//! successor needs those very rows. Nothing depends on this for safety: where a label is lost,
//! or the account may not end the session, the successor's wait for the lock runs out instead.

use diesel::QueryResult;
use diesel::connection::SimpleConnection;

use super::connection::BOUND_POSTGRES_LOCK_WAIT;
use super::{Connection, Database, Dialect, PooledConnection, sql};
use crate::Result;

/// It holds only letters, digits and spaces, so it can stand in SQL text.
pub(crate) struct Label(String);

impl Label {
    pub(crate) fn new(step_execution: i64, token: &str) -> Self {
        let token: String = token.chars().filter(char::is_ascii_alphanumeric).take(16).collect();
        Self(format!("batch step {step_execution} {token}"))
    }

    /// Begins a transaction that bears this label.
    pub(super) fn begin(&self, connection: &mut PooledConnection) -> QueryResult<()> {
        let label = &self.0;
        match connection.dialect() {
            Dialect::Postgres => connection.begin_with(&format!(
                "BEGIN; SET LOCAL application_name = '{label}'; {BOUND_POSTGRES_LOCK_WAIT}"
            )),
            // Named locks are all that one session can see of another. Nobody waits for this one.
            Dialect::Mysql if connection.reset.is_none() => {
                let name = format!("CONCAT('{label} ', CONNECTION_ID())");
                connection.reset = Some(format!("DO RELEASE_LOCK({name})"));
                connection.begin_with(&format!("DO GET_LOCK({name}, 0); BEGIN"))
            }
            Dialect::Sqlite | Dialect::Mysql => connection.begin(),
        }
    }

    /// Ends the sessions that bear this label, which rolls their transactions back.
    pub(crate) fn evict(&self, database: &Database) {
        let evicted = database.connect().and_then(|mut connection| self.end(&mut connection));
        if let Err(error) = evicted {
            tracing::debug!("cannot end the sessions of `{}`: {error:#}", self.0);
        }
    }

    fn end(&self, connection: &mut Connection) -> Result<()> {
        let label = &self.0;
        match connection.dialect() {
            Dialect::Sqlite => {}
            Dialect::Postgres => connection.batch_execute(&format!(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                 WHERE application_name = '{label}' AND datname = current_database()"
            ))?,
            Dialect::Mysql => {
                let sessions = sql(format!(
                    "SELECT CAST(ID AS SIGNED) FROM information_schema.PROCESSLIST
                     WHERE DB = DATABASE() AND IS_USED_LOCK(CONCAT('{label} ', ID)) = ID"
                ));
                for session in sessions.load::<i64>(connection)? {
                    connection.batch_execute(&format!("KILL {session}"))?;
                }
            }
        }
        Ok(())
    }
}
