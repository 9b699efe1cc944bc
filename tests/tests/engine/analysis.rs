//! Collectors and analyzers, across restarts.

use batch_core::prelude::*;

use crate::support::*;

#[item_writer]
fn hold(items: &[i64], step: &StepContext) -> Result<()> {
    step.set_data(&(step.data()?.unwrap_or(0) + items.iter().sum::<i64>()))
}

#[partition_collector]
fn hand_over(step: &StepContext) -> Result<i64> {
    let held = step.data()?.unwrap_or(0);
    step.set_data(&0).map(|()| held)
}

/// Keeps the sum of what it has heard, and how many partitions have completed.
#[derive(Artifact)]
struct Total {
    #[resource]
    script: std::sync::Arc<Script>,
}

#[partition_analyzer]
impl Total {
    fn analyze_data(&mut self, part: i64, step: &StepContext) -> Result<()> {
        let (sum, completed): (i64, u8) = step.data()?.unwrap_or_default();
        step.set_data(&(sum + part, completed))?;
        add_row(&mut *step.transaction()?, part)?;
        self.script.meet(At::Write, part, step)
    }

    fn analyze_status(&mut self, status: BatchStatus, step: &StepContext) -> Result<()> {
        let (sum, completed): (i64, u8) = step.data()?.unwrap_or_default();
        step.set_data(&(sum, completed + u8::from(status == BatchStatus::Completed)))
    }
}

job! {
    job Summed {
        step sum -> count {
            partition: {
                mapper: RangePartitions { first: 1, last: 12, partitions: 3 },
                collector: HandOver,
                analyzer: Total,
            },
            reader: Numbers { first: partition.first, last: partition.last },
            writer: Hold,
            chunk: 2,
        }
        step count { batchlet: CountRead }
    }

    job InRounds {
        step sum { partition: { partitions: 1, collector: HandOver, analyzer: Total }, batchlet: HoldTens }
    }
}

#[batchlet]
fn count_read(job: &JobContext) -> Result<String> {
    Ok(job.totals("sum")?.read.to_string())
}

#[batchlet]
fn hold_tens(step: &StepContext, #[resource] script: &Script) -> Result<Repeat> {
    const ROUND: Key<i64> = Key::new("round");
    let round = step.get(ROUND)?.unwrap_or(0) + 1;
    step.set(ROUND, &round)?;
    step.set_data(&(step.data()?.unwrap_or(0) + 10))?;
    script.meet(At::Process, round, step)?;
    Ok(if round < 3 { Repeat::Again } else { Repeat::Done })
}

#[test]
fn a_failed_batchlet_hands_over_its_committed_rounds_once() -> Result<()> {
    let test = Script::of([(At::Process, 2, Fault::Crash)]).test(0);
    assert_fails_with(&test.run(InRounds {})?, "it crashed");
    assert_completes(&test.restart()?);
    assert_eq!(test.step("sum")?.data()?, Some((30, 1)));
    Ok(())
}

#[test]
fn an_analyzer_counts_each_message_and_each_completion_once_whatever_fails() -> Result<()> {
    // The analyzer fails at the sums of the chunks (1, 2), (5, 6) and (11, 12).
    for (at, item) in [(At::Write, 3), (At::Write, 11), (At::Write, 23), (At::Read, 7)] {
        let test = Script::of([(at, item, Fault::Crash)]).test(0);
        assert_fails_with(&test.run(Summed {})?, "it crashed");
        assert_completes(&test.restart()?);
        assert_eq!(test.step("sum")?.data()?, Some((78, 3)), "{at:?} {item}");
        assert_eq!(rows(test.operator()?).iter().sum::<i64>(), 78);
        assert_eq!(test.step("count")?.exit_status.as_deref(), Some("12"));
    }
    Ok(())
}
