//! Does most of a large SQLite commit's waiting for the disk on another thread.
//!
//! The commit still syncs its log. It finds less left to sync, and seldom has to move the log
//! into the database's file.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use diesel::QueryResult;
use diesel::connection::SimpleConnection;
use parking_lot::Mutex;

use super::{Database, Location, PooledConnection, sql};
use crate::threads::spawn;

/// A transaction this long may have written enough to be worth a thread.
const LONG: Duration = Duration::from_millis(100);
/// The log starts over only when a commit has moved the last of it, so at this size one does.
const LOG_BYTES: i64 = 48 << 20;
const USUAL_LOG: &str = "PRAGMA wal_autocheckpoint = 1000";
const SYNC_EVERY: Duration = Duration::from_millis(25);
/// A commit writes most of the transaction's pages, faster than a disk takes them.
const IN_A_COMMIT_EVERY: Duration = Duration::from_micros(300);
/// Only Linux tells a failed sync to every handle of the file, and so to the commit too.
const SYNCS_AHEAD: usize = if cfg!(target_os = "linux") { 10 } else { 0 };

#[derive(Default)]
pub(super) struct Checkpointer {
    /// The thread, and the way to tell it of a commit.
    helper: Option<(Sender<Commit>, JoinHandle<()>)>,
    /// A commit that found the thread at work would leave the log to grow.
    turn: Arc<Mutex<()>>,
}

#[derive(Clone, Copy)]
enum Commit {
    Begins,
    Ended,
}

impl Checkpointer {
    /// Commits a transaction that has been open for `age`.
    pub(super) fn commit(
        &mut self,
        connection: &mut PooledConnection,
        database: &Database,
        age: Duration,
    ) -> QueryResult<()> {
        let path = match database.location() {
            Location::File(path) if age >= LONG => path,
            _ => return connection.commit(),
        };
        if connection.reset.as_deref() != Some(USUAL_LOG) {
            let page = sql("PRAGMA page_size").first::<i64>(connection)?.unwrap_or(LOG_BYTES);
            connection.reset = Some(USUAL_LOG.to_owned());
            connection
                .batch_execute(&format!("PRAGMA wal_autocheckpoint = {}", LOG_BYTES / page))?;
        }
        if self.helper.is_none() {
            let (database, log, turn) = (database.clone(), log_of(path), self.turn.clone());
            let (tell, commits) = channel();
            let help = move || help(&database, &log, &commits, &turn);
            self.helper = spawn("batch-sqlite", help).ok().map(|thread| (tell, thread));
        }
        let tell = |news| self.helper.iter().for_each(|it| it.0.send(news).unwrap_or_default());
        tell(Commit::Begins);
        let turn = self.turn.lock();
        connection.commit()?;
        drop(turn);
        tell(Commit::Ended);
        Ok(())
    }
}

impl Drop for Checkpointer {
    fn drop(&mut self) {
        if let Some((tell, thread)) = self.helper.take() {
            drop(tell);
            drop(thread.join());
        }
    }
}

fn log_of(database: &Path) -> PathBuf {
    let mut name = database.canonicalize().unwrap_or_default().into_os_string();
    name.push("-wal");
    name.into()
}

/// Whatever fails here is left for a commit to do.
fn help(database: &Database, log: &Path, commits: &Receiver<Commit>, turn: &Mutex<()>) {
    let (Ok(mut connection), Ok(log)) = (database.connect(), File::open(log)) else { return };
    let (mut syncs_left, mut pause) = (0, SYNC_EVERY);
    loop {
        match commits.recv_timeout(if syncs_left > 0 { pause } else { Duration::MAX }) {
            Ok(Commit::Begins) => (syncs_left, pause) = (SYNCS_AHEAD, IN_A_COMMIT_EVERY),
            Ok(Commit::Ended) => {
                let _turn = turn.lock();
                drop(connection.batch_execute("PRAGMA wal_checkpoint(PASSIVE)"));
                (syncs_left, pause) = (SYNCS_AHEAD, SYNC_EVERY);
            }
            Err(RecvTimeoutError::Timeout) => {
                drop(log.sync_data());
                syncs_left -= 1;
            }
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}
