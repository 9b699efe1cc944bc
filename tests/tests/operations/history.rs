//! Filters of the history.

use batch_core::operator::ExecutionFilter;
use batch_core::prelude::*;
use batch_tests::{TestDatabase, on_each_database};
use jiff::Timestamp;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{Billing, Sweep, backdate, ids, operator};

on_each_database!(any_filter_gives_what_a_look_at_every_execution_gives);

fn any_filter_gives_what_a_look_at_every_execution_gives(database: &TestDatabase) {
    let operator = operator(database);
    for id in 1..=24 {
        let fails = id % 5 < 2;
        let launch = if id % 3 == 0 {
            Launch::from(Sweep { fails })
        } else {
            Billing { day: id, fails }.into()
        };
        operator.start(launch).unwrap().wait().unwrap();
        // Not in the order of the ids, as when machines' clocks differ.
        backdate(database, id, &format!("2026-05-{:02} 00:00:00", id + id * 7 % 4));
    }
    operator.abandon(5).unwrap();
    let all = operator.executions(ExecutionFilter::default()).unwrap();
    assert_eq!(all.len(), 24);

    let day = || {
        option::of(
            (1..31)
                .prop_map(|day| format!("2026-05-{day:02}T00:00Z").parse::<Timestamp>().unwrap()),
        )
    };
    let filters = (
        option::of(select(vec!["billing", "sweep", "tidy-up", "other"])),
        subsequence(BatchStatus::ALL.to_vec(), 0..=5),
        (day(), day()),
        option::of(0..27_i64),
        1..30_usize,
    );
    let config = Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let checked =
        TestRunner::new(config).run(&filters, |(job, statuses, (since, until), before, limit)| {
            let expected = all.iter().filter(|it| {
                job.is_none_or(|job| job == it.job_name || job == it.launch_name)
                    && (statuses.is_empty() || statuses.contains(&it.status))
                    && since.is_none_or(|since| it.created_at >= since)
                    && until.is_none_or(|until| it.created_at < until)
                    && before.is_none_or(|before| it.id < before)
            });
            let expected: Vec<_> = expected.map(|it| it.id).take(limit).collect();

            let mut filter = ExecutionFilter::default().statuses(statuses).limit(limit as u64);
            filter = job.into_iter().fold(filter, ExecutionFilter::job);
            filter = since.into_iter().fold(filter, ExecutionFilter::since);
            filter = until.into_iter().fold(filter, ExecutionFilter::until);
            filter = before.into_iter().fold(filter, ExecutionFilter::before);
            prop_assert_eq!(ids(&operator, filter), expected);
            Ok(())
        });
    checked.unwrap();
}
