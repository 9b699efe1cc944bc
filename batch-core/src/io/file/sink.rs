//! The one byte sink: a temporary file that knows its length and checksum.

use std::fs::{self, File, Permissions};
use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::claim::try_lock;
use super::hidden::remove_if_present;
use super::window::Digest;
use crate::text::AFRESH;
use crate::{Context, Result, ensure};

/// How many bytes are worth a sync ahead of the checkpoint.
const EARLY_SYNC: u64 = 4 << 20;

pub(super) struct Sink {
    file: Arc<File>,
    written: Digest,
    synced: u64,
    gzip: bool,
    /// The gzip member being written. One ends at each sync, so the file is whole there.
    member: Option<GzEncoder<Vec<u8>>>,
    /// A sync on another thread, which leaves the next checkpoint less to wait for.
    early_sync: Option<JoinHandle<io::Result<()>>>,
    /// The length when the last sync of either kind began.
    sync_begun: u64,
}

impl Sink {
    /// An empty file, with the permissions of the output that it is to replace, if there is one.
    pub(super) fn create(
        path: &Path,
        permissions: Option<Permissions>,
        gzip: bool,
    ) -> Result<Self> {
        let file = create(path, permissions)?;
        sync_folder(path)?;
        Ok(Self::new(file, Digest::default(), gzip))
    }

    /// The file cut back to `committed`, once those bytes are verified.
    pub(super) fn resume(path: &Path, committed: Digest, gzip: bool) -> Result<Self> {
        let lost = || {
            format!("the unfinished output {} is missing or has changed; {AFRESH}", path.display())
        };
        let mut file = File::options().read(true).append(true).open(path).with_context(lost)?;
        let is_free = try_lock(&file)?;
        ensure!(digest_of((&file).take(committed.length))? == committed, lost());
        if is_free {
            file.set_len(committed.length)?;
            // Nothing may be written after the cut, and then no later sync would cover it.
            file.sync_data()?;
        } else {
            // A frozen former owner may yet write to this file, so a copy takes its name.
            let beside = path.with_extension("copy");
            let mut copy = create(&beside, Some(file.metadata()?.permissions()))?;
            io::copy(&mut File::open(path)?.take(committed.length), &mut copy)?;
            copy.sync_data()?;
            fs::rename(&beside, path)?;
            sync_folder(path)?;
            file = copy;
        }
        Ok(Self::new(file, committed, gzip))
    }

    fn new(file: File, written: Digest, gzip: bool) -> Self {
        let synced = written.length;
        Self {
            file: Arc::new(file),
            written,
            synced,
            gzip,
            member: None,
            early_sync: None,
            sync_begun: synced,
        }
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if !self.gzip {
            return self.put(bytes);
        }
        let member =
            self.member.get_or_insert_with(|| GzEncoder::new(Vec::new(), Compression::default()));
        member.write_all(bytes)?;
        let compressed = std::mem::take(member.get_mut());
        self.put(&compressed)
    }

    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.written.update(bytes);
        self.file.write_all(bytes)?;
        if self.written.length - self.sync_begun >= EARLY_SYNC
            && self.early_sync.as_ref().is_none_or(JoinHandle::is_finished)
        {
            self.join_early_sync()?;
            let file = self.file.clone();
            self.early_sync = Some(thread::Builder::new().spawn(move || file.sync_data())?);
            self.sync_begun = self.written.length;
        }
        Ok(())
    }

    /// The kernel reports a failure once, so it must be learnt from the sync that met it.
    fn join_early_sync(&mut self) -> io::Result<()> {
        let joined = self.early_sync.take().map(JoinHandle::join).transpose();
        joined.map_err(|_| io::Error::other("a sync panicked"))?.unwrap_or(Ok(()))
    }

    /// Makes all that is written durable.
    pub(super) fn sync(&mut self) -> io::Result<Digest> {
        if let Some(member) = self.member.take() {
            self.put(&member.finish()?)?;
        }
        if self.synced != self.written.length {
            self.join_early_sync()?;
            self.file.sync_data()?;
            (self.synced, self.sync_begun) = (self.written.length, self.written.length);
        }
        Ok(self.written)
    }

    /// Whether no checkpoint can refer to the file.
    pub(super) fn is_unsynced(&self) -> bool {
        self.synced == 0
    }
}

/// A new file at `path`, which no former owner can have open.
fn create(path: &Path, permissions: Option<Permissions>) -> io::Result<File> {
    remove_if_present(path)?;
    let file = File::options().append(true).create_new(true).open(path)?;
    try_lock(&file)?;
    if let Some(permissions) = permissions {
        file.set_permissions(writable(permissions))?;
    }
    Ok(file)
}

/// A restart has to open the file again, even if the output that it replaces is read-only.
fn writable(mut permissions: Permissions) -> Permissions {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        permissions.set_mode(permissions.mode() & 0o777 | 0o600);
    }
    #[cfg(not(unix))]
    permissions.set_readonly(false);
    permissions
}

pub(super) fn digest_of(bytes: impl Read) -> io::Result<Digest> {
    let mut digest = Digest::default();
    io::copy(&mut BufReader::with_capacity(256 << 10, bytes), &mut digest)?;
    Ok(digest)
}

/// Makes the names in the folder of `path` durable.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(folder) if cfg!(unix) => File::open(folder)?.sync_all(),
        _ => Ok(()),
    }
}
