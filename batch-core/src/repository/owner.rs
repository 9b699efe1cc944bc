//! Who runs an execution, and whether they are still alive.
//!
//! On SQLite an owner holds a lock on a file beside the database. The operating system drops the
//! lock with the process, so its death is known at once.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Context;
use parking_lot::Mutex;

use super::Repository;
use crate::artifact::StopSignal;
use crate::database::{Database, Location};
use crate::{BatchStatus, Result};

/// How often an owner looks for a stop that another process asked for.
const WATCH_EVERY: Duration = Duration::from_millis(200);

pub(super) struct Owners {
    /// The folder of lock files. A database in memory has no other processes to tell.
    folder: Option<PathBuf>,
    here: Mutex<HashMap<i64, StopSignal>>,
}

impl Owners {
    pub(super) fn new(database: &Database) -> Result<Self> {
        let folder = match database.location() {
            Location::Memory(_) | Location::Server(..) => None,
            Location::File(path) => {
                let mut folder = fs::canonicalize(path)?.into_os_string();
                folder.push("-locks");
                Some(folder.into())
            }
        };
        Ok(Self { folder, here: Mutex::default() })
    }

    fn file(&self, execution: i64, extension: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{execution}.{extension}")))
    }

    /// Becomes the owner. Do it before the execution's row is visible.
    pub(super) fn take(self: &Arc<Self>, execution: i64) -> Result<Owner> {
        let lock = self.file(execution, "lock").map(|path| {
            self.forget(execution);
            let lock = || {
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                let file = File::create(&path)?;
                file.lock().map(|()| file)
            };
            lock().with_context(|| format!("cannot lock {}", path.display()))
        });
        let (lock, stop) = (lock.transpose()?, StopSignal::default());
        self.here.lock().insert(execution, stop.clone());
        Ok(Owner { execution, stop, owners: self.clone(), _lock: lock, _watch: None })
    }

    pub(super) fn is_alive(&self, execution: i64) -> Result<bool> {
        let Some(path) = self.file(execution, "lock") else {
            return Ok(self.here.lock().contains_key(&execution));
        };
        match File::open(&path).map_err(TryLockError::Error).and_then(|f| f.try_lock_shared()) {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(TryLockError::Error(error)) => {
                Err(error).with_context(|| format!("cannot test the lock {}", path.display()))
            }
        }
    }

    /// Tells the owner to stop without the database, whose one write lock its step may hold.
    /// Returns whether there was an owner to tell.
    pub(super) fn signal_stop(&self, execution: i64) -> Result<bool> {
        let here = self.here.lock().get(&execution).cloned();
        match (here, self.file(execution, "stop")) {
            (Some(stop), _) => stop.request(),
            (None, Some(path)) if self.is_alive(execution)? => {
                fs::write(&path, "").with_context(|| format!("cannot write {}", path.display()))?;
            }
            (None, _) => return Ok(false),
        }
        Ok(true)
    }

    /// Removes an execution's files. One that stays does no harm.
    pub(super) fn forget(&self, execution: i64) {
        for path in ["lock", "stop"].into_iter().filter_map(|kind| self.file(execution, kind)) {
            drop(fs::remove_file(path));
        }
    }
}

/// The right to run one execution. When it is dropped, the execution counts as dead.
pub(super) struct Owner {
    execution: i64,
    pub(super) stop: StopSignal,
    owners: Arc<Owners>,
    _lock: Option<File>,
    /// Dropping it ends the watching thread.
    _watch: Option<mpsc::Sender<()>>,
}

impl Owner {
    /// Starts to look for stops from other processes.
    pub(super) fn watch(&mut self, repository: &Repository) -> Result<()> {
        let Some(marker) = self.owners.file(self.execution, "stop") else { return Ok(()) };
        let (alive, ended) = mpsc::channel();
        let (repository, execution, stop) = (repository.clone(), self.execution, self.stop.clone());
        std::thread::Builder::new().name("batch-owner".into()).spawn(move || {
            while ended.recv_timeout(WATCH_EVERY) == Err(RecvTimeoutError::Timeout) {
                let status = repository.status(execution).ok().flatten();
                if marker.exists() || status.is_some_and(|status| status != BatchStatus::Started) {
                    stop.request();
                }
            }
        })?;
        self._watch = Some(alive);
        Ok(())
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.owners.here.lock().remove(&self.execution);
        self.owners.forget(self.execution);
    }
}
