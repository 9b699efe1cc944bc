//! A batchlet that moves a file.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::artifact::Batchlet;
use crate::io::file::{sync_folder, temporary};
use crate::{Artifact, Context, Repeat, Result, StepContext, ensure};

/// Moves a file, to another file system too. A restart finishes a move that a crash cut short.
///
/// [`WaitForFile`](super::WaitForFile) has an example.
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
                let copy = temporary(to, step.token());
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
