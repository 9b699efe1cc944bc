//! A job that loads numbers into a table, and lets a test act in the middle of a write.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use batch_core::operator::{ExecutionFilter, OperatorBuilder};
use batch_core::prelude::*;
use batch_core::{Counts, JobExecution};
use batch_tests::TestDatabase;
use diesel::connection::SimpleConnection;

pub(crate) const LAST: i64 = 50;
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Bad(pub(crate) String);

job! {
    pub(crate) job Load(
        name: String,
        #[non_identifying] target: Option<String>,
        #[non_identifying] retries: u64,
        #[non_identifying] skips: u64,
    ) {
        step load {
            reader: Numbers,
            writer: Insert,
            database: target,
            chunk: 10,
            skip: { on: [AnyError], limit: skips },
            retry: { on: [Deadlock, ConnectionLost], limit: retries, backoff: Duration::ZERO },
        }
    }
}

pub(crate) fn load() -> Load {
    Load { name: "daily".into(), target: None, retries: 0, skips: 0 }
}

#[item_reader]
pub(crate) fn numbers() -> Vec<i64> {
    (1..=LAST).collect()
}

#[item_writer]
pub(crate) fn insert(
    items: &[i64],
    step: &StepContext,
    #[tx] connection: &mut Connection,
    #[resource] hooks: &Hooks,
) -> Result<()> {
    for &item in items {
        connection.batch_execute(&format!("INSERT INTO items VALUES ({item})"))?;
        hooks.call(item, connection, step)?;
    }
    Ok(())
}

type Hook = Arc<dyn Fn(&mut Connection, &StepContext) -> Result<()> + Send + Sync>;

/// What happens once an item has been inserted: the item, whether only once, and the hook.
#[derive(Default)]
pub(crate) struct Hooks(Mutex<Vec<(i64, bool, Hook)>>);

impl Hooks {
    pub(crate) fn once(
        self,
        item: i64,
        hook: impl Fn(&mut Connection, &StepContext) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.0.lock().unwrap().push((item, true, Arc::new(hook)));
        self
    }

    /// Fails each write of `item`.
    pub(crate) fn bad(self, item: i64, message: impl Into<String>) -> Self {
        let message = message.into();
        let hook: Hook = Arc::new(move |_, _| Err(Bad(message.clone()).into()));
        self.0.lock().unwrap().push((item, false, hook));
        self
    }

    /// Holds the step at `item`, inside its transaction, until the pause is dropped.
    pub(crate) fn pause(self, item: i64) -> (Self, Pause) {
        let ((arrive, arrived), (release, released)) = (channel(), channel());
        let released = Mutex::new(released);
        let hooks = self.once(item, move |_, _| {
            arrive.send(())?;
            released.lock().unwrap().recv().unwrap_or_default();
            Ok(())
        });
        (hooks, Pause { arrived, _release: release })
    }

    fn call(&self, item: i64, connection: &mut Connection, step: &StepContext) -> Result<()> {
        let mut hooks = self.0.lock().unwrap();
        let Some(index) = hooks.iter().position(|hook| hook.0 == item) else { return Ok(()) };
        let hook = if hooks[index].1 { hooks.remove(index).2 } else { hooks[index].2.clone() };
        drop(hooks);
        hook(connection, step)
    }
}

pub(crate) struct Pause {
    arrived: Receiver<()>,
    _release: Sender<()>,
}

impl Pause {
    pub(crate) fn reached(&self) {
        self.arrived.recv_timeout(PATIENCE).expect("the step never got there");
    }
}

/// An error that is neither skipped nor retried.
pub(crate) fn hitch() -> Result<()> {
    Err(Fatal::wrap(anyhow!("a hitch")))
}

pub(crate) fn hooks() -> Hooks {
    Hooks::default()
}

pub(crate) fn builder(url: &str, hooks: Hooks) -> OperatorBuilder {
    Operator::builder().database(url).job::<Load>().resource(hooks)
}

/// Each stands for a process of its own.
pub(crate) fn operator(url: &str, hooks: Hooks) -> Operator {
    builder(url, hooks).build().unwrap()
}

/// Makes the table. It has no key, so an item that is written twice shows.
pub(crate) fn create_items(database: &TestDatabase) {
    database.execute("CREATE TABLE items (n BIGINT)");
}

pub(crate) fn items(database: &TestDatabase) -> Vec<i64> {
    database.numbers("SELECT n FROM items ORDER BY n")
}

pub(crate) fn all_but(left_out: &[i64]) -> Vec<i64> {
    (1..=LAST).filter(|item| !left_out.contains(item)).collect()
}

/// The counts of all executions, summed, and the items that they skipped.
pub(crate) fn totals(operator: &Operator) -> (Counts, Vec<u64>) {
    let (mut counts, mut skipped) = (Counts::default(), Vec::new());
    for execution in operator.executions(ExecutionFilter::default()).unwrap().iter().rev() {
        operator.steps(execution.id).unwrap().iter().for_each(|step| counts += step.counts);
        skipped.extend(operator.skips(execution.id, 0, 100).unwrap().iter().map(|skip| skip.item));
    }
    (counts, skipped)
}

#[track_caller]
pub(crate) fn assert_completes(execution: &JobExecution) {
    assert_eq!(execution.status, BatchStatus::Completed, "{:?}", execution.error);
}

#[track_caller]
pub(crate) fn assert_fails_with(execution: &JobExecution, text: &str) {
    assert_eq!(execution.status, BatchStatus::Failed, "{execution:?}");
    assert_has(execution.error.as_deref().unwrap_or_default(), text);
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{:?} lacks {part:?}", &text[..text.floor_char_boundary(2000)]);
}

/// An error and its causes.
#[track_caller]
pub(crate) fn message<T>(result: Result<T, impl Into<Error>>) -> String {
    format!("{:#}", result.err().expect("it succeeded").into())
}
