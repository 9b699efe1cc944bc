//! A batchlet that waits for a file.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use crate::artifact::Batchlet;
use crate::io::file::matching_files;
use crate::{Artifact, Context, Result, StepContext, bail};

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
