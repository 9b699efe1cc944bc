//! The grouping reader, streams, and the batchlets for files and commands.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use batch_core::io::{GroupKey, Grouped, MoveFile, RunCommand, WaitForFile};
use batch_core::prelude::*;
use batch_core::testing::{CollectingWriter, Contract, JobTest};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
struct Line {
    order: u32,
    cents: u32,
}

impl GroupKey for Line {
    fn same_group(&self, next: &Self) -> bool {
        self.order == next.order
    }
}

fn groups(all: &[&[(u32, u32)]]) -> Vec<Vec<Line>> {
    all.iter()
        .map(|lines| lines.iter().map(|&(order, cents)| Line { order, cents }).collect())
        .collect()
}

#[test]
fn groups_resume_from_every_checkpoint() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("lines.csv");
    fs::write(&path, "order,cents\n1,5\n1,6\n2,7\n3,8\n3,9\n1,1\n")?;
    let expected = groups(&[&[(1, 5), (1, 6)], &[(2, 7)], &[(3, 8), (3, 9)], &[(1, 1)]]);
    Contract::new()?.reader(|| Grouped::new(CsvReader::<Line>::new(&path)), &expected)
}

#[test]
fn a_bad_record_is_not_skipped_out_of_its_group() -> Result<()> {
    job! {
        job Grouping(path: PathBuf, chunk: usize) {
            step group {
                reader: Grouped<CsvReader<Line>> { path },
                writer: CollectingWriter<Vec<Line>>,
                chunk: chunk,
                skip: { on: [AnyError], limit: 10 },
            }
        }
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("lines.csv");
    let lines = "order,cents\n1,5\n2,6\n2,7\n2,8\n3,9\n";
    for (chunk, bad) in [(1, "6"), (1, "7"), (1, "8"), (2, "7"), (9, "7")] {
        fs::write(&path, lines.replace(bad, "x"))?;
        let test = JobTest::new();
        let error = test.run(Grouping { path: path.clone(), chunk })?.error.unwrap_or_default();
        assert!(error.contains("`cents`") && error.contains("cannot be skipped"), "{error}");
        assert_eq!(test.step("group")?.counts.read_skip, 0);

        fs::write(&path, lines)?;
        assert_eq!(test.restart()?.status, BatchStatus::Completed);
        let whole = groups(&[&[(1, 5)], &[(2, 6), (2, 7), (2, 8)], &[(3, 9)]]);
        assert_eq!(test.written::<Vec<Line>>(), whole);
    }
    Ok(())
}

#[test]
fn a_read_that_is_retried_leaves_its_group_whole() -> Result<()> {
    #[item_reader]
    fn flaky(#[resource] failed: &AtomicBool) -> Vec<Result<Line>> {
        let line = |cents| match cents == 2 && !failed.swap(true, Ordering::Relaxed) {
            true => bail!("the link is down"),
            false => Ok(Line { order: 1, cents }),
        };
        (1..=3).map(line).collect()
    }
    job! {
        job Retrying {
            step group {
                reader: Grouped<Flaky>,
                writer: CollectingWriter<Vec<Line>>,
                retry: { on: [AnyError], backoff: Duration::ZERO },
            }
        }
    }
    let test = JobTest::new().resource(AtomicBool::new(false));
    assert_eq!(test.run(Retrying {})?.status, BatchStatus::Completed);
    assert_eq!(test.written::<Vec<Line>>(), groups(&[&[(1, 1), (1, 2), (1, 3)]]));
    Ok(())
}

#[item_reader]
async fn ticks() -> impl futures_util::Stream<Item = Result<u32>> {
    futures_util::StreamExt::then(futures_util::stream::iter(1..=5), |tick| async move {
        tokio::time::sleep(Duration::from_millis(1)).await;
        Ok(tick)
    })
}

#[test]
fn a_stream_resumes_by_count() -> Result<()> {
    job! { job Ticking { step tick { reader: Ticks, writer: CollectingWriter<u32>, chunk: 2 } } }
    let test = JobTest::new().fail_once_at(4);

    test.run(Ticking {})?;
    assert_eq!(test.written::<u32>(), [1, 2]);
    test.restart()?;
    assert_eq!(test.written::<u32>(), [1, 2, 3, 4, 5]);
    Ok(())
}

#[test]
fn waiting_ends_with_the_file_the_timeout_or_a_stop() -> Result<()> {
    job! {
        job Waiting(path: PathBuf, timeout: Option<Duration>) {
            step wait { batchlet: WaitForFile { path, timeout, glob: true, every: "5ms" } }
        }
    }
    let folder = tempfile::tempdir()?;
    let (test, path) = (JobTest::new(), folder.path().join("*.csv"));
    let waiting = |timeout| Waiting { path: path.clone(), timeout };

    let error = test.run(waiting(Some(Duration::from_millis(1))))?.error.unwrap_or_default();
    assert!(error.ends_with("*.csv did not come within 1ms"), "{error}");

    let job = test.operator()?.launch(waiting(None))?;
    assert!(!job.ends_within(Duration::from_millis(30)));
    test.operator()?.stop(job.id())?;
    assert_eq!(job.wait()?.status, BatchStatus::Stopped);

    let job = test.operator()?.launch(waiting(None))?;
    fs::write(folder.path().join("day.csv"), "id\n")?;
    assert_eq!(job.wait()?.status, BatchStatus::Completed);
    Ok(())
}

#[listener(after_step)]
fn crash_if(#[property] crash: bool) -> Result<()> {
    ensure!(!crash, "it crashed");
    Ok(())
}

job! {
    job Moving(from: PathBuf, to: PathBuf, #[non_identifying] overwrite: bool, #[non_identifying] crash: bool) {
        step shift { batchlet: MoveFile { from, to, overwrite }, listeners: [CrashIf { crash }] }
    }
}

#[test]
fn a_move_loses_no_file_and_a_restart_finishes_it() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (from, archive) = (folder.path().join("day.csv"), folder.path().join("archive"));
    fs::create_dir(&archive)?;
    fs::write(archive.join("day.csv"), "old")?;
    let test = JobTest::new();
    let error = |overwrite, crash| -> Result<String> {
        let moving = Moving { from: from.clone(), to: archive.clone(), overwrite, crash };
        Ok(test.run(moving)?.error.unwrap_or_default())
    };

    assert!(error(false, false)?.contains("No such file"));
    fs::write(&from, "new")?;
    assert!(error(false, false)?.contains("a different file is there"));
    assert!(error(true, true)?.contains("it crashed"));
    assert_eq!(error(true, false)?, "");
    assert_eq!(fs::read_to_string(archive.join("day.csv"))?, "new");
    assert!(!from.exists());
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn a_move_crosses_file_systems() -> Result<()> {
    let (disk, memory) = (tempfile::tempdir()?, tempfile::tempdir_in("/dev/shm")?);
    let from = disk.path().join("day.csv");
    fs::write(&from, "rows")?;

    JobTest::new().run(Moving {
        from,
        to: memory.path().into(),
        overwrite: false,
        crash: false,
    })?;
    assert_eq!(fs::read_to_string(memory.path().join("day.csv"))?, "rows");
    assert_eq!((fs::read_dir(&disk)?.count(), fs::read_dir(&memory)?.count()), (0, 1));
    Ok(())
}

job! {
    job Running(program: String, args: Vec<String>, folder: Option<PathBuf>, timeout: Option<Duration>) {
        step run { batchlet: RunCommand { program, args, folder, timeout } }
    }
}

fn running(program: &str, args: &[&str]) -> Running {
    let args = args.iter().map(|&arg| arg.into()).collect();
    Running { program: program.into(), args, folder: None, timeout: None }
}

#[test]
#[cfg(unix)]
fn arguments_reach_the_program_as_they_are() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let name = "a b, c; $HOME *";

    JobTest::new()
        .run(Running { folder: Some(folder.path().into()), ..running("touch", &[name]) })?;
    assert!(folder.path().join(name).exists());
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_program_that_fails_or_overruns_fails_its_step_with_the_reason() -> Result<()> {
    let slow = Running { timeout: Some(Duration::from_millis(10)), ..running("sleep", &["600"]) };
    for (job, reason) in [
        (
            running("sh", &["-c", "echo no ledger >&2; exit 3"]),
            "sh failed (exit status: 3): no ledger",
        ),
        (running("no-such-program", &[]), "cannot run no-such-program"),
        (slow, "sleep did not end within 10ms"),
    ] {
        let error = JobTest::new().run(job)?.error.unwrap_or_default();
        assert!(error.contains(reason), "{error}");
    }
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_stop_asks_the_program_to_end() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let script = "trap 'touch asked; exit' TERM; touch began; while :; do sleep 0.1; done";
    let test = JobTest::new();
    let job = Running { folder: Some(folder.path().into()), ..running("sh", &["-c", script]) };
    let job = test.operator()?.launch(job)?;
    while !folder.path().join("began").exists() {
        assert!(!job.ends_within(Duration::from_millis(2)));
    }

    test.operator()?.stop(job.id())?;
    assert_eq!(job.wait()?.status, BatchStatus::Stopped);
    assert!(folder.path().join("asked").exists());
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_program_is_not_started_beside_the_one_that_an_earlier_execution_left() -> Result<()> {
    let step = Contract::new()?.step();
    let (program, accept) = ("true".into(), Vec::new());
    let mut command = RunCommand { program, args: Vec::new(), folder: None, timeout: None, accept };
    let left = fs::File::create(std::env::temp_dir().join(format!("batch-{}.lock", step.token())))?;
    left.lock()?;

    assert!(command.process(&step).unwrap_err().to_string().contains("still running"));
    left.unlock()?;
    assert_eq!(command.process(&step)?, None);
    Ok(())
}
