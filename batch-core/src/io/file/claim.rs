//! Gives a destination to one running step at a time.
//!
//! The claim is a hidden file beside the destination, locked by the operating system, so it ends
//! with its process. A step's former owner may be frozen and still hold it: the successor then
//! puts a file of its own in its place, and the former owner finds that it has lost the claim.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use same_file::Handle;

use super::hidden::{hidden, remove_if_present};
use crate::{Result, StepContext, bail, ensure};

/// Locks `file`, unless something else has.
pub(super) fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

pub(super) struct Claim {
    path: PathBuf,
    file: Handle,
}

impl Claim {
    pub(super) fn take(destination: &Path, step: &StepContext) -> Result<Self> {
        static PROCESS: LazyLock<u64> = LazyLock::new(|| fastrand::u64(..));
        let owner = format!("{} {} {}", step.token(), step.turn(), *PROCESS);
        let path = hidden(destination, "lock");
        // Another try is needed only when another claim is being taken at this moment.
        for attempt in 0..10 {
            let file = File::options().write(true).create(true).truncate(false).open(&path)?;
            if !try_lock(&file)? {
                let holder = fs::read_to_string(&path).unwrap_or_default();
                ensure!(holder != owner, "this step already writes it");
                // A holder that has not yet written its name is about to, or is frozen.
                if holder.is_empty() && attempt < 5 {
                    std::thread::sleep(Duration::from_millis(100));
                    continue;
                }
                let is_mine = holder.is_empty() || succeeds(step, &holder);
                ensure!(is_mine, "another running step is writing it");
                remove_if_present(&path)?;
                continue;
            }
            let claim = Self { path: path.clone(), file: Handle::from_file(file)? };
            let mut file = claim.file.as_file();
            // On ext4, cutting even an empty file makes closing it wait for the disk.
            if file.metadata()?.len() > 0 {
                file.set_len(0)?;
            }
            file.write_all(owner.as_bytes())?;
            if claim.is_held() {
                return Ok(claim);
            }
        }
        bail!("another running step is writing it")
    }

    fn is_held(&self) -> bool {
        Handle::from_path(&self.path).is_ok_and(|named| named == self.file)
    }

    pub(super) fn check(&self) -> Result<()> {
        ensure!(self.is_held(), "a later execution of this step has taken it over");
        Ok(())
    }

    /// The same without opening a file, for each checkpoint. Over a network it may be late.
    pub(super) fn check_quickly(&self) -> Result<()> {
        #[cfg(unix)]
        if self
            .file
            .as_file()
            .metadata()
            .is_ok_and(|it| std::os::unix::fs::MetadataExt::nlink(&it) > 0)
        {
            return Ok(());
        }
        self.check()
    }
}

/// Whether `step` has taken over the work of the owner that wrote `holder`.
fn succeeds(step: &StepContext, holder: &str) -> bool {
    let mut words = holder.split(' ');
    words.next() == Some(step.token())
        && words.next().and_then(|id| id.parse().ok()).is_some_and(|id: i64| id <= step.turn())
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.is_held() {
            // One that is left behind is unlocked, and so in nobody's way.
            let _ = fs::remove_file(&self.path);
        }
    }
}
