//! Partitioned steps.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use batch_core::artifact::PartitionMapper;
use batch_core::prelude::*;
use batch_core::testing::{Contract, JobTest};

use crate::support::*;

const SUM: Key<i64> = Key::new("sum");

/// Live data: the ranges that the mapper finds when it looks.
type Ranges = Mutex<Vec<(i64, i64)>>;

#[partition_mapper]
fn live_ranges(
    #[property] start_over: bool,
    #[resource] ranges: &Ranges,
) -> PartitionPlan<(i64, i64)> {
    PartitionPlan { start_over, ..ranges.lock().unwrap().clone().into() }
}

#[item_writer]
fn add_up(items: &[i64], step: &StepContext) -> Result<()> {
    step.set(SUM, &(step.get(SUM)?.unwrap_or(0) + items.iter().sum::<i64>()))
}

#[batchlet]
fn report_sums(step: &StepContext) -> Result<String> {
    Ok(format!("{:?}", step.per_partition(SUM)?))
}

job! {
    job Ranged(#[non_identifying] start_over: bool = false) {
        step load -> report {
            partition: { mapper: LiveRanges { start_over }, threads: 1 },
            reader: Numbers { first: partition.0, last: partition.1 },
            writer: (Insert, AddUp),
            chunk: 2,
        }
        step report { batchlet: ReportSums }
    }
}

/// Fails in the second of three partitions; then the data changes.
fn failed_once(fault: Fault) -> Result<(JobTest, i64)> {
    let ranges = Arc::new(Mutex::new(vec![(1_i64, 4_i64), (5, 8), (9, 10)]));
    let script = Script::of([(At::Read, 7, fault)]);
    let test = JobTest::new().shared_resource(ranges.clone()).shared_resource(script);
    let failed = test.run(Ranged { start_over: false })?;
    assert_fails_with(&failed, "1 of 3 partitions failed\ncaused by: partition 1: ");
    assert_eq!(rows(test.operator()?), [1, 2, 3, 4, 5, 6, 9, 10]);
    assert_eq!(test.step("load")?.counts.write, 8);
    *ranges.lock().unwrap() = vec![(20, 21)];
    Ok((test, failed.id))
}

#[test]
fn a_restart_runs_the_unfinished_partitions_of_the_saved_plan() -> Result<()> {
    for fault in [Fault::Crash, Fault::Panic] {
        let (test, _) = failed_once(fault)?;

        let restarted = test.restart()?;
        let steps = test.operator()?.steps_and_partitions(restarted.id)?;
        assert_eq!(
            Vec::from_iter(steps.iter().map(|step| &step.name)),
            ["load", "load:partition1", "report"]
        );
        assert_eq!(rows(test.operator()?), [1, 2, 3, 4, 5, 6, 9, 10, 7, 8]);
        assert_eq!(test.step("report")?.exit_status.as_deref(), Some("[10, 26, 19]"));
    }
    Ok(())
}

#[test]
fn a_later_step_sees_the_totals_of_every_restart_and_partition() -> Result<()> {
    #[batchlet]
    fn summarize(job: &JobContext) -> Result<String> {
        ensure!(job.totals("summarize").is_err() && job.totals("lod").is_err());
        Ok(format!("{} {}", job.totals("whole")?.write, job.totals("parted")?.write))
    }
    job! {
        job Counted {
            step whole -> parted { reader: Numbers { first: 1, last: 5 }, writer: AddUp, chunk: 2 }
            step parted -> summarize {
                partition: { mapper: RangePartitions { first: 11, last: 22, partitions: 3 }, threads: 1 },
                reader: Numbers { first: partition.first, last: partition.last },
                writer: AddUp,
                chunk: 2,
            }
            step summarize { batchlet: Summarize }
        }
    }
    let script = Script::of([(At::Read, 4, Fault::Crash), (At::Read, 18, Fault::Crash)]);
    let test = JobTest::new().shared_resource(script);
    assert_eq!(test.run(Counted {})?.status, BatchStatus::Failed);
    assert_eq!(test.restart()?.status, BatchStatus::Failed);
    assert_completes(&test.restart()?);
    assert_eq!(test.step("summarize")?.exit_status.as_deref(), Some("5 12"));
    Ok(())
}

#[test]
fn a_mapper_can_start_over() -> Result<()> {
    let (test, failed) = failed_once(Fault::Crash)?;

    test.operator()?.restart(Restart::of(failed).parameter("start_over", true))?.wait()?;
    assert_eq!(rows(test.operator()?)[8..], [20, 21]);
    assert_eq!(test.step("report")?.exit_status.as_deref(), Some("[41]"));
    Ok(())
}

#[batchlet]
fn meet(#[resource] turnstile: &Turnstile) {
    turnstile.pass(3);
}

#[test]
fn partitions_run_at_once() -> Result<()> {
    job! { job Meeting { step meet { partition: { partitions: 3, threads: 3 }, batchlet: Meet } } }
    assert_completes(&JobTest::new().resource(Turnstile::default()).run(Meeting {})?);
    Ok(())
}

#[test]
fn partitions_that_replace_one_anothers_file_fail_the_step() -> Result<()> {
    job! {
        job Clashing(path: PathBuf) {
            step write {
                partition: { partitions: 2, threads: 1 },
                reader: Numbers { last: 3 },
                writer: LineWriter<i64> { path },
            }
        }
    }
    let folder = tempfile::tempdir()?;
    let test = Script::of([]).test(0);

    let clash = "partitions 0 and 1 both write";
    assert_fails_with(&test.run(Clashing { path: folder.path().join("out.txt") })?, clash);
    assert_fails_with(&test.restart()?, clash);
    Ok(())
}

#[test]
fn ranges_cover_every_integer_once() -> Result<()> {
    let step = Contract::new()?.step();
    let ranges = |first, last, partitions| -> Result<Vec<(i64, i64)>> {
        let partitions = NonZeroUsize::new(partitions).unwrap();
        let plan = RangePartitions { first, last, partitions }.map(&step)?;
        Ok(plan.partitions.iter().map(|range| (range.first, range.last)).collect())
    };
    assert_eq!(ranges(1, 10, 3)?, [(1, 3), (4, 6), (7, 10)]);
    assert_eq!(ranges(-1, 0, 5)?, [(-1, -1), (0, 0)]);
    assert_eq!(ranges(5, 1, 2)?, []);
    assert_eq!(ranges(i64::MIN, i64::MAX, 2)?, [(i64::MIN, -1), (0, i64::MAX)]);
    Ok(())
}

#[test]
fn no_two_files_of_a_glob_get_the_same_name() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for file in ["east/a.csv", "east/b.csv", "west/a.csv"].map(|file| folder.path().join(file)) {
        fs::create_dir_all(file.parent().unwrap())?;
        fs::write(file, "")?;
    }
    let step = Contract::new()?.step();
    let names = |glob| -> Result<Vec<String>> {
        let plan =
            FilePartitions { glob: folder.path().join(glob), allow_empty: false }.map(&step)?;
        Ok(plan.partitions.iter().map(|file| file.name.display().to_string()).collect())
    };
    assert_eq!(names("east/*.csv")?, ["a.csv", "b.csv"]);
    assert_eq!(names("*/a.csv")?, ["east/a.csv", "west/a.csv"]);
    assert!(names("*.csv").unwrap_err().to_string().starts_with("no file matches"));
    Ok(())
}
