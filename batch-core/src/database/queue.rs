//! Queues a process's short transactions on SQLite, and lets those that queue share one commit.
//!
//! SQLite has one writer, and its own wait for that is by sleeps far longer than a transaction.
//! A change returns only once its commit is synced, whichever thread has made that.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{SyncSender, sync_channel};

use diesel::connection::SimpleConnection;
use parking_lot::Mutex;

use super::{Connection, Database, PooledConnection};
use crate::Result;

/// The first of them waits for all the others, and so does any other process.
const MOST_CHANGES: usize = 64;

#[derive(Default)]
pub(super) struct Queue {
    waiting: AtomicUsize,
    /// It is left open only for a thread that is waiting.
    open: Mutex<Option<Transaction>>,
}

struct Transaction {
    connection: PooledConnection,
    /// One for each change. It is told of the commit, and dropped if there is none.
    members: Vec<SyncSender<()>>,
}

impl Queue {
    /// A change that fails is undone alone. One that another thread fails to commit is made again.
    pub(super) fn write<T>(
        &self,
        database: &Database,
        mut change: impl FnMut(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        loop {
            self.waiting.fetch_add(1, Ordering::SeqCst);
            let mut open = self.open.lock();
            self.waiting.fetch_sub(1, Ordering::SeqCst);
            let (value, mut transaction) = match open.take() {
                Some(shared) => shared.join(&mut change)?,
                None => {
                    let mut connection = database.connect()?;
                    connection.begin()?;
                    (change(&mut connection)?, Transaction { connection, members: Vec::new() })
                }
            };
            let has_room = transaction.members.len() + 1 < MOST_CHANGES;
            if !has_room || self.waiting.load(Ordering::SeqCst) == 0 {
                return transaction.commit().map(|()| value);
            }
            let (tell, committed) = sync_channel(1);
            transaction.members.push(tell);
            *open = Some(transaction);
            drop(open);
            if committed.recv().is_ok() {
                return Ok(value);
            }
        }
    }
}

impl Transaction {
    /// After a failure it commits the earlier changes, unless SQLite has rolled them back too.
    fn join<T>(mut self, change: impl FnOnce(&mut Connection) -> Result<T>) -> Result<(T, Self)> {
        self.connection.batch_execute("SAVEPOINT batch_change")?;
        match change(&mut self.connection) {
            Ok(value) => {
                self.connection.batch_execute("RELEASE batch_change")?;
                Ok((value, self))
            }
            Err(error) => {
                if self.connection.batch_execute("ROLLBACK TO batch_change").is_ok() {
                    drop(self.commit());
                }
                Err(error)
            }
        }
    }

    fn commit(mut self) -> Result<()> {
        self.connection.commit()?;
        self.members.iter().for_each(|member| member.send(()).unwrap_or_default());
        Ok(())
    }
}
