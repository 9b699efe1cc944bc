use std::sync::Arc;

use batch_core::artifact::Origin;
use batch_core::prelude::*;

use crate::support::*;

#[item_processor]
fn fail_once(number: &u32, #[property] at: u32, #[resource] log: &Log) -> Result<u32> {
    ensure!(*number != at || !log.first("failure"), "not this time");
    Ok(*number)
}

#[test]
fn a_function_reader_resumes_by_count_and_a_processor_from_its_checkpoint() {
    #[item_reader]
    fn parsed(
        #[property] text: &str,
    ) -> Result<impl Iterator<Item = Result<u32, std::num::ParseIntError>>> {
        Ok(Vec::from_iter(text.split(' ').map(str::parse)).into_iter())
    }

    #[derive(Artifact)]
    struct RunningTotal(u32);

    #[item_processor]
    impl RunningTotal {
        fn open(&mut self, from: Option<u32>) {
            self.0 = from.unwrap_or(0);
        }

        fn process(&mut self, number: u32) -> u32 {
            self.0 += number;
            self.0
        }

        fn checkpoint(&self) -> u32 {
            self.0
        }
    }

    job! {
        job Totals(#[non_identifying] text: String, day: u8) {
            step a {
                reader: Parsed { text },
                processor: (FailOnce { at: 4 }, RunningTotal),
                writer: Show<u32>,
                chunk: 3,
                skip: { on: [std::num::ParseIntError], limit: 1 },
            }
        }
    }
    let bench = Bench::of::<Totals>();
    let run = |text: &str| bench.run(Totals { text: text.into(), day: 1 });

    assert_eq!(run("1 x 2 3 4").status, BatchStatus::Failed);
    assert!(run("1 x").error.unwrap().contains("the reader now has 2 items, but 3 were committed"));
    assert_eq!(run("1 x 2 3 4").status, BatchStatus::Completed);
    assert_eq!(bench.log(), ["[1, 3]", "failure", "[6, 10]"]);
}

#[test]
fn a_reader_says_where_a_skipped_record_lay() {
    #[derive(Artifact)]
    struct Lines(u32);

    #[item_reader]
    impl Lines {
        fn read(&mut self) -> Result<Option<u32>> {
            self.0 += 1;
            ensure!(self.0 != 2, "smudged");
            Ok((self.0 < 4).then_some(self.0))
        }

        fn origin(&self) -> Origin {
            Origin { place: Some(format!("line {}", self.0)), record: None }
        }
    }

    job! {
        job Reading { step a { reader: Lines, writer: Show<u32>, skip: { on: [AnyError], limit: 1 } } }
    }
    let bench = Bench::of::<Reading>();
    let skips = bench.operator.skips(bench.run(Reading).id, 0, 10).unwrap();
    assert_eq!(skips[0].place.as_deref(), Some("line 2"));
}

#[test]
fn a_writer_finishes_and_then_publishes() {
    #[derive(Artifact)]
    struct Staged {
        count: usize,
        #[resource]
        log: Arc<Log>,
    }

    #[item_writer]
    impl Staged {
        async fn write(&mut self, numbers: &[u32]) -> std::io::Result<()> {
            tokio::task::yield_now().await;
            self.count += numbers.len();
            Ok(())
        }

        fn open(&mut self, from: Option<usize>) {
            self.count = from.unwrap_or(0);
        }

        fn checkpoint(&self) -> usize {
            self.count
        }

        fn finish(&self) {
            self.log.note("finish");
        }

        fn close(&self, step: &StepContext) {
            self.log.note(format!("close {}", step.name()));
        }

        fn publish(&self, count: usize) {
            self.log.note(format!("publish {count}"));
        }
    }

    job! {
        job Publishing { step a { reader: Numbers { to: 3 }, writer: Staged } }
    }
    assert_eq!(log_of(Publishing), ["finish", "close a", "publish 3"]);
}

#[test]
fn a_route_gives_each_item_to_the_first_writer_that_wants_it() {
    job! {
        job Routed(small: u32) {
            step a {
                reader: Numbers { to: 6 },
                writer: route {
                    |number| *number < small => Show<u32> { label: "small " },
                    |number| number % 2 == 0 => (Show<u32> { label: "even " }, Show<u32> { label: "copy " }),
                    _ => Show<u32> { label: "odd " },
                },
                chunk: 6,
            }
        }
    }
    assert_eq!(
        log_of(Routed { small: 3 }),
        ["small [0, 1, 2]", "odd [3]", "even [4]", "copy [4]", "odd [5]"]
    );
}

#[test]
fn a_hook_gets_the_arguments_that_it_asks_for_in_any_order() {
    #[derive(Artifact)]
    struct Watch {
        #[resource]
        log: Arc<Log>,
    }

    #[listener]
    impl Watch {
        fn before_job(&self, job: &JobContext) {
            self.log.note(job.name());
        }

        fn after_read(&self, number: Option<&u32>) {
            self.log.note(format!("read {number:?}"));
        }

        fn on_retry_process(&self, step: &StepContext, error: &Error, number: &u32) {
            self.log.note(format!("{} retries {number}: {error}", step.name()));
        }

        fn after_process(&self, output: Option<&impl std::fmt::Debug>, number: &u32) {
            self.log.note(format!("{number} gave {output:?}"));
        }
    }

    #[listener(after_read)]
    fn each(number: &u32, #[resource] log: &Log) {
        log.note(format!("each {number}"));
    }

    job! {
        job Watched {
            listeners: [Watch],
            step a {
                reader: Numbers { to: 1 },
                processor: FailOnce { at: 0 },
                writer: Show<u32>,
                retry: { on: [AnyError], backoff: 0 },
                listeners: [Watch, Each],
            }
        }
    }
    let expected = [
        "watched",
        "read Some(0)",
        "each 0",
        "failure",
        "a retries 0: not this time",
        "0 gave Some(0)",
        "read None",
        "[0]",
    ];
    assert_eq!(log_of(Watched), expected);
}

#[test]
fn a_resource_can_be_a_trait_object_or_optional() {
    trait Clock: Send + Sync {
        fn hour(&self) -> u8;
    }

    impl Clock for u8 {
        fn hour(&self) -> u8 {
            *self
        }
    }

    #[batchlet]
    fn tell(
        #[resource] clock: &dyn Clock,
        #[resource] log: Option<&Log>,
        #[property] zone: Option<&str>,
        job: &JobContext,
    ) {
        job.set_exit_status(format!("{} {zone:?} {}", clock.hour(), log.is_some()));
    }

    job! {
        job Telling { step a { batchlet: Tell { zone: "UTC" } } }
    }
    let operator = Operator::builder()
        .database(":memory:")
        .shared_resource::<dyn Clock>(Arc::new(9))
        .build()
        .unwrap();
    assert_eq!(operator.run(Telling).unwrap().exit_status.unwrap(), r#"9 Some("UTC") false"#);
}

#[deny(ambiguous_glob_imports)]
mod beside_diesel {
    use batch_core::prelude::*;
    use diesel::prelude::*;

    #[batchlet]
    fn create(#[tx] connection: &mut Connection) -> Result<String> {
        diesel::sql_query("CREATE TABLE notes (id INTEGER)").execute(connection)?;
        Ok(diesel::sql_query("INSERT INTO notes VALUES (1)").execute(connection)?.to_string())
    }

    #[test]
    fn a_transaction_needs_no_import_of_its_own() -> Result<()> {
        job! { job Creating { step create { batchlet: Create } } }
        let step = batch_core::testing::JobTest::new().run_step(Creating {}, "create")?;
        assert_eq!(step.exit_status.as_deref(), Some("1"));
        Ok(())
    }
}
