//! Batchlets that wait for a file, and move one.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::artifact::Batchlet;
use crate::io::file::{hidden, matching_files, sync_folder};
use crate::{Artifact, Context, Repeat, Result, StepContext, bail, ensure};

/// Waits until a file is there and has stopped changing.
///
/// A sender that pauses for longer than `every` looks finished. If yours can, have it write under
/// another name and rename the file.
///
/// ```
/// use std::path::PathBuf;
///
/// use batch_core::io::{MoveFile, WaitForFile};
/// use batch_core::prelude::*;
///
/// job! {
///     job Fetch(inbox: PathBuf) {
///         step wait -> take {
///             batchlet: WaitForFile { path: inbox.join("day.csv"), timeout: "1h", every: "10ms" }
///         }
///         step take { batchlet: MoveFile { from: inbox.join("day.csv"), to: inbox.join("taken.csv") } }
///     }
/// }
///
/// # let inbox = std::env::temp_dir().join(format!("inbox-{}", std::process::id()));
/// # std::fs::create_dir_all(&inbox)?;
/// std::fs::write(inbox.join("day.csv"), "id\n")?;
/// batch_core::testing::JobTest::new().run(Fetch { inbox: inbox.clone() })?;
/// assert!(inbox.join("taken.csv").exists());
/// # std::fs::remove_dir_all(inbox)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Artifact)]
pub struct WaitForFile {
    /// The file.
    #[property]
    pub path: PathBuf,
    /// Whether `path` is a pattern, which at least one file must match.
    #[property(default)]
    pub glob: bool,
    /// The step fails if no file has come by then. By default it waits until it is stopped.
    #[property]
    pub timeout: Option<Duration>,
    /// The time between looks, for which the file must stay unchanged.
    #[property(default = Duration::from_secs(1))]
    pub every: Duration,
}

impl WaitForFile {
    fn look(&self) -> Result<Vec<(PathBuf, u64, SystemTime)>> {
        let paths =
            if self.glob { matching_files(&self.path, true)? } else { vec![self.path.clone()] };
        let mut found = Vec::new();
        for path in paths {
            match fs::metadata(&path) {
                Ok(file) => found.push((path, file.len(), file.modified()?)),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => {
                    return Err(error).context(format!("cannot look at {}", path.display()));
                }
            }
        }
        Ok(found)
    }
}

impl Batchlet for WaitForFile {
    type Outcome = ();

    fn process(&mut self, step: &StepContext) -> Result<()> {
        let (began, mut before) = (Instant::now(), self.look()?);
        while step.stop().sleep(self.every) {
            let now = self.look()?;
            if !now.is_empty() && now == before {
                break;
            }
            if let Some(timeout) =
                self.timeout.filter(|&limit| now.is_empty() && began.elapsed() >= limit)
            {
                bail!("{} did not come within {timeout:?}", self.path.display());
            }
            before = now;
        }
        Ok(())
    }
}

/// Moves a file, to another file system too. A restart finishes a move that a crash cut short.
///
/// [`WaitForFile`] has an example.
#[derive(Artifact)]
pub struct MoveFile {
    /// The file.
    #[property]
    pub from: PathBuf,
    /// Its new name, or a folder that exists.
    #[property]
    pub to: PathBuf,
    /// Whether to replace a different file of that name.
    #[property(default)]
    pub overwrite: bool,
}

impl MoveFile {
    fn advance(&self, to: &Path, step: &StepContext) -> Result<Repeat> {
        // Without this record, a missing file and an old one at `to` would look like a finished move.
        let begun = step.data::<String>()?.is_some_and(|token| token == step.token());
        if begun && !self.from.try_exists()? && to.try_exists()? {
            return Ok(Repeat::Done);
        }
        ensure!(fs::metadata(&self.from)?.is_file(), "it is not a regular file");
        if to.try_exists()? {
            ensure!(!same_file::is_same_file(&self.from, to)?, "they are the same file");
            ensure!(
                self.overwrite || digest(&self.from)? == digest(to)?,
                "a different file is there; set `overwrite` to replace it"
            );
        }
        if !begun {
            return step.set_data(step.token()).map(|()| Repeat::Again);
        }
        match fs::rename(&self.from, to) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                let copy = hidden(to, &format!("{}.tmp", step.token()));
                fs::copy(&self.from, &copy)?;
                File::open(&copy)?.sync_all()?;
                fs::rename(&copy, to)?;
                sync_folder(to)?;
                fs::remove_file(&self.from)?;
            }
            renamed => renamed.and_then(|()| sync_folder(to))?,
        }
        sync_folder(&std::path::absolute(&self.from)?)?;
        Ok(Repeat::Done)
    }
}

impl Batchlet for MoveFile {
    type Outcome = Repeat;

    fn process(&mut self, step: &StepContext) -> Result<Repeat> {
        let mut to = std::path::absolute(&self.to)?;
        if to.is_dir() {
            to.extend(self.from.file_name());
        }
        let failed = || format!("cannot move {} to {}", self.from.display(), to.display());
        self.advance(&to, step).with_context(failed)
    }
}

fn digest(path: &Path) -> io::Result<md5::Digest> {
    let mut digest = md5::Context::new();
    io::copy(&mut File::open(path)?, &mut digest)?;
    Ok(digest.finalize())
}
