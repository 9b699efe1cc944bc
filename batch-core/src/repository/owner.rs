//! Who runs an execution, and whether they are still alive.
//!
//! On SQLite an owner holds a lock on a file beside the database. The operating system drops the
//! lock with the process, so its death is known at once. On a server it renews a lease.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Context;
use parking_lot::Mutex;

use super::job::OWNER_DIED;
use super::{Repository, StepState, lease};
use crate::Result;
use crate::artifact::StopSignal;
use crate::database::{Connection, Database, Location, PooledConnection, aborts_transaction, sql};

/// How often an owner looks for a stop that another process asked for.
const WATCH_EVERY: Duration = Duration::from_millis(200);
/// How long it waits at its end for a look, which a server that has gone silent may never answer.
const LAST_LOOK: Duration = Duration::from_secs(1);

pub(super) struct Owners {
    /// The folder of lock files. A database in memory has no other processes to tell.
    folder: Option<PathBuf>,
    /// Makes that folder, for those who may use the database.
    builder: fs::DirBuilder,
    /// On a server, the length of this process's leases.
    lease: Option<Duration>,
    /// The name and the stop of each owner in this process.
    here: Mutex<HashMap<i64, (String, StopSignal)>>,
}

impl Owners {
    pub(super) fn new(database: &Database, lease: Duration) -> Result<Self> {
        let mut builder = fs::DirBuilder::new();
        builder.recursive(true);
        let (folder, lease) = match database.location() {
            Location::Memory(_) => (None, None),
            Location::Server(..) => (None, Some(lease)),
            Location::File(path) | Location::Source(path) => {
                let mut folder = fs::canonicalize(path)?.into_os_string();
                folder.push("-locks");
                #[cfg(unix)]
                {
                    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
                    let mode = fs::metadata(path)?.mode();
                    builder.mode(mode & 0o666 | (mode & 0o444) >> 2);
                }
                (Some(folder.into()), None)
            }
        };
        Ok(Self { folder, builder, lease, here: Mutex::default() })
    }

    fn file(&self, execution: i64, extension: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{execution}.{extension}")))
    }

    /// Becomes the owner. Do it in the transaction that creates the execution.
    pub(super) fn take(
        self: &Arc<Self>,
        connection: &mut Connection,
        execution: i64,
    ) -> Result<Owner> {
        let name = StepState::random_token();
        if let Some(length) = self.lease {
            lease::take(connection, execution, &name, length)?;
        }
        let stop = StopSignal::default();
        self.here.lock().insert(execution, (name.clone(), stop.clone()));
        let (owners, _lock, watch, watcher) = (self.clone(), None, None, None);
        let mut owner = Owner { execution, name, stop, owners, _lock, watch, watcher };
        let lock = self.file(execution, "lock").map(|path| {
            self.forget(execution);
            let lock = || {
                path.parent().map_or(Ok(()), |folder| self.builder.create(folder))?;
                let file = File::create(&path)?;
                file.lock().map(|()| file)
            };
            lock().with_context(|| format!("cannot lock {}", path.display()))
        });
        owner._lock = lock.transpose()?;
        Ok(owner)
    }

    /// Waits until `is_gone` can tell a live owner from one that has only just died.
    pub(super) fn await_verdict(&self, database: &Database, execution: i64) -> Result<()> {
        let elsewhere = self.lease.is_some() && !self.here.lock().contains_key(&execution);
        if elsewhere { lease::watch(database, execution) } else { Ok(()) }
    }

    /// Whether the execution has no owner. If so, it never has one again.
    pub(super) fn is_gone(&self, database: &Database, execution: i64) -> Result<bool> {
        if self.here.lock().contains_key(&execution) {
            return Ok(false);
        }
        match self.lease {
            Some(_) => database.write(|connection| lease::revoke_if_lapsed(connection, execution)),
            None => Ok(!self.is_locked(execution)?),
        }
    }

    /// The same without revoking a lease, so an owner that was only paused may yet come back.
    pub(super) fn seems_gone(&self, database: &Database, execution: i64) -> Result<bool> {
        if self.lease.is_none() {
            return self.is_gone(database, execution);
        }
        let expiry = lease::expiry(&mut *database.connect()?, execution)?;
        Ok(expiry.is_none_or(|(expires, now)| expires < now))
    }

    fn is_locked(&self, execution: i64) -> Result<bool> {
        let Some(path) = self.file(execution, "lock") else { return Ok(false) };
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
            (Some((_, stop)), _) => stop.request(),
            (None, Some(path)) if self.is_locked(execution)? => {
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
    /// Random, as process ids repeat in containers.
    pub(super) name: String,
    pub(super) stop: StopSignal,
    owners: Arc<Owners>,
    _lock: Option<File>,
    /// Tells the watching thread of the end.
    watch: Option<mpsc::Sender<()>>,
    /// That thread, and a channel that closes when it is done.
    watcher: Option<(std::thread::JoinHandle<()>, Mutex<mpsc::Receiver<()>>)>,
}

impl Owner {
    /// Starts to renew the lease, and to look for stops from other processes.
    pub(super) fn watch(&mut self, repository: &Repository) -> Result<()> {
        let (marker, lease) = (self.owners.file(self.execution, "stop"), self.owners.lease);
        if marker.is_none() && lease.is_none() {
            return Ok(());
        }
        let (alive, ended) = mpsc::channel();
        let (repository, execution, stop) = (repository.clone(), self.execution, self.stop.clone());
        let watch = Watch {
            repository,
            execution,
            marker,
            lease,
            renewed: Instant::now(),
            connection: None,
        };
        let (busy, done) = mpsc::channel();
        let thread = std::thread::Builder::new().name("batch-owner".into()).spawn(move || {
            watch.run(&ended, stop);
            drop(busy);
        })?;
        self.watcher = Some((thread, Mutex::new(done)));
        self.watch = Some(alive);
        Ok(())
    }

    /// Says that the execution's end is stored.
    pub(super) fn ended(&self) {
        self.watch.iter().for_each(|watch| watch.send(()).unwrap_or_default());
    }
}

/// The owner's own thread, which no chunk can hold up.
struct Watch {
    repository: Repository,
    execution: i64,
    marker: Option<PathBuf>,
    lease: Option<Duration>,
    renewed: Instant,
    connection: Option<PooledConnection>,
}

impl Watch {
    fn run(mut self, ended: &mpsc::Receiver<()>, stop: StopSignal) {
        let mut stop = Some(stop);
        loop {
            match ended.recv_timeout(WATCH_EVERY) {
                Ok(()) => return,
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {}
            }
            let wanted =
                self.look().unwrap_or(false) || self.marker.as_ref().is_some_and(|m| m.exists());
            if let Some(stop) = stop.take_if(|_| wanted) {
                // A step's hook may block, and the lease must go on being renewed.
                let request = stop.clone();
                if std::thread::Builder::new().spawn(move || request.request()).is_err() {
                    stop.request();
                }
            }
        }
        // The job gave up on the repository. Its row must not say STARTED once that is back.
        let fail = || self.repository.fail(self.execution, OWNER_DIED);
        while self.lease.is_some() && fail().is_err_and(|error| aborts_transaction(&error)) {
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    /// Renews the lease if it is due, and returns whether the job should stop.
    fn look(&mut self) -> Result<bool> {
        let connect = || self.repository.database.connect();
        let mut connection = self.connection.take().map_or_else(connect, Ok)?;
        let mut held = true;
        if let Some(length) = self.lease.filter(|&l| self.renewed.elapsed() >= lease::renewal(l)) {
            held = lease::renew(&mut connection, self.execution, length)?;
            self.renewed = Instant::now();
        }
        let status = sql("SELECT STATUS FROM BATCH_JOB_EXECUTION WHERE JOB_EXECUTION_ID = ?");
        let status: Option<String> = status.bind(self.execution).first(&mut connection)?;
        self.connection = Some(connection);
        Ok(!held || !matches!(status.as_deref(), Some("STARTING" | "STARTED")))
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let mut here = self.owners.here.lock();
        // If its launch was rolled back, another may have been given the same id since.
        if here.get(&self.execution).is_some_and(|(name, _)| *name == self.name) {
            here.remove(&self.execution);
            // That may be another process, with its own lock file, unless this owner has started.
            if self.watch.is_some() {
                self.owners.forget(self.execution);
            }
        }
        drop(here);
        self.watch = None;
        // If the process exits while that thread is in a database's client library, it may crash.
        if let Some((thread, done)) = self.watcher.take()
            && done.into_inner().recv_timeout(LAST_LOOK) == Err(RecvTimeoutError::Disconnected)
        {
            drop(thread.join());
        }
    }
}
