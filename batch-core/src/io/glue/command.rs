//! A batchlet that runs another program.

use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::artifact::Batchlet;
use crate::{Artifact, Context, Result, StepContext, bail};

/// How long a program has to end by itself, once it has been asked to.
const GRACE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
const LINE_BYTES: u64 = 8 << 10;

/// Runs a program with its arguments, never through a shell, and logs what it prints.
///
/// The step fails unless the exit code is 0 or in `accept`. A stop, or the timeout, sends SIGTERM
/// to the program and its children, and SIGKILL ten seconds later. A restart runs it again.
///
/// ```
/// use batch_core::io::RunCommand;
/// use batch_core::prelude::*;
///
/// job! {
///     job Compare(left: String, right: String) {
///         step compare {
///             batchlet: RunCommand { program: "test", args: [left, "=".into(), right], accept: [1] },
///             on "1" => end("DIFFERENT"),
///         }
///     }
/// }
///
/// let job = Compare { left: "a".into(), right: "b; rm x".into() };
/// let execution = batch_core::testing::JobTest::new().run(job)?;
/// assert_eq!(execution.exit_status.as_deref(), Some("DIFFERENT"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Artifact)]
pub struct RunCommand {
    /// The program: a path, or a name to find on `PATH`.
    #[property]
    pub program: PathBuf,
    /// Its arguments.
    #[property(default)]
    pub args: Vec<String>,
    /// The folder that it runs in.
    #[property]
    pub folder: Option<PathBuf>,
    /// The step fails if the program takes longer.
    #[property]
    pub timeout: Option<Duration>,
    /// Other exit codes than 0 that are no failure. Such a code becomes the step's exit status.
    #[property(default)]
    pub accept: Vec<i32>,
}

impl Batchlet for RunCommand {
    type Outcome = Option<String>;

    fn process(&mut self, step: &StepContext) -> Result<Option<String>> {
        let program = self.program.display();
        // The program holds this lock as its empty input, even if it outlives this process.
        let running = std::env::temp_dir().join(format!("batch-{}.lock", step.token()));
        let lock = File::options().read(true).append(true).create(true).open(&running)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!(
                "{program} is still running from an earlier execution; restart when it has ended"
            );
        }
        let outcome = self.run(lock, step);
        std::fs::remove_file(running).unwrap_or_default();
        outcome
    }
}

impl RunCommand {
    fn run(&self, stdin: File, step: &StepContext) -> Result<Option<String>> {
        let program = self.program.display();
        let (output, input) = std::io::pipe()?;
        let mut command = Command::new(&self.program);
        command.args(&self.args).stdin(stdin).stdout(input.try_clone()?).stderr(input);
        self.folder.iter().for_each(|folder| _ = command.current_dir(folder));
        // A group of its own is spared the terminal's Ctrl-C, and can be ended as a whole.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);

        let last_line = Arc::new(Mutex::new(String::new()));
        let (last, (alive, logged)) = (last_line.clone(), std::sync::mpsc::channel::<()>());
        crate::threads::spawn("batch-command", move || {
            log_lines(output, &last);
            drop(alive);
        })?;
        let mut child = command.spawn().with_context(|| format!("cannot run {program}"))?;
        drop(command);

        let Some(status) = wait(&mut child, self.timeout, |pause| step.stop().sleep(pause))? else {
            end(&mut child)?;
            match self.timeout.filter(|_| !step.stop().is_requested()) {
                Some(timeout) => bail!("{program} did not end within {timeout:?}"),
                None => return Ok(None),
            }
        };
        // A child that it left running may keep the pipe open for ever.
        logged.recv_timeout(Duration::from_secs(1)).unwrap_or_default();
        match (status.code(), last_line.lock().as_str()) {
            (Some(0), _) => Ok(None),
            (Some(code), _) if self.accept.contains(&code) => Ok(Some(code.to_string())),
            (_, "") => bail!("{program} failed ({status})"),
            (_, last) => bail!("{program} failed ({status}): {last}"),
        }
    }
}

fn log_lines(output: impl Read, last: &Mutex<String>) {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    while output.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
        let text = String::from_utf8_lossy(line.trim_ascii_end());
        if !text.is_empty() {
            tracing::info!("{text}");
            *last.lock() = text.into_owned();
        }
        line.clear();
    }
}

/// Gives `None` if the time runs out or `sleep` is cut short.
fn wait(
    child: &mut Child,
    limit: Option<Duration>,
    sleep: impl Fn(Duration) -> bool,
) -> Result<Option<ExitStatus>> {
    let began = Instant::now();
    loop {
        let (status, taken) = (child.try_wait()?, began.elapsed());
        let pause = (taken / 8).clamp(Duration::from_millis(1), LONGEST_PAUSE);
        if status.is_some() || limit.is_some_and(|limit| taken >= limit) || !sleep(pause) {
            return Ok(status);
        }
    }
}

fn end(child: &mut Child) -> Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
        let group = Pid::from_child(child);
        kill_process_group(group, Signal::TERM).unwrap_or_default();
        let began = Instant::now();
        while child.try_wait()?.is_none() || test_kill_process_group(group).is_ok() {
            if began.elapsed() >= GRACE {
                kill_process_group(group, Signal::KILL).unwrap_or_default();
                break;
            }
            std::thread::sleep(LONGEST_PAUSE);
        }
    }
    child.kill()?;
    child.wait()?;
    Ok(())
}
