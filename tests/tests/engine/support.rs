//! Artifacts whose faults a test scripts.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex};

use batch_core::prelude::*;
use batch_core::testing::JobTest;
use diesel::RunQueryDsl;
use diesel::sql_types::BigInt;

#[derive(Debug, thiserror::Error)]
#[error("item {0} is bad")]
pub(crate) struct Bad(pub(crate) i64);

#[derive(Debug, thiserror::Error)]
#[error("the service is busy")]
pub(crate) struct Busy;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum At {
    Read,
    Process,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// Every time.
    Bad,
    /// This many times.
    Busy(u32),
    /// Once each.
    Crash,
    Panic,
    Deadlock,
    Stop,
}

/// The faults that are to come, and the calls that have been made.
#[derive(Default)]
pub(crate) struct Script {
    faults: Mutex<HashMap<(At, i64), Fault>>,
    calls: Mutex<Vec<(At, i64)>>,
    pub(crate) operator: Mutex<Option<Operator>>,
}

impl Script {
    pub(crate) fn of(faults: impl IntoIterator<Item = (At, i64, Fault)>) -> Arc<Self> {
        let faults = faults.into_iter().map(|(at, item, fault)| ((at, item), fault)).collect();
        Arc::new(Self { faults: Mutex::new(faults), ..Self::default() })
    }

    /// A test with this script, and with `1..=items` for a `VecReader`.
    pub(crate) fn test(self: &Arc<Self>, items: i64) -> JobTest {
        let test = JobTest::new().items(1..=items).shared_resource(self.clone());
        *self.operator.lock().unwrap() = Some(test.operator().unwrap().clone());
        test
    }

    pub(crate) fn calls(&self, wanted: At) -> Vec<i64> {
        let calls = self.calls.lock().unwrap();
        calls.iter().filter(|(at, _)| *at == wanted).map(|(_, item)| *item).collect()
    }

    pub(crate) fn meet(&self, at: At, item: i64, step: &StepContext) -> Result<()> {
        self.calls.lock().unwrap().push((at, item));
        let mut faults = self.faults.lock().unwrap();
        let Some(fault) = faults.remove(&(at, item)) else { return Ok(()) };
        match fault {
            Fault::Bad => faults.insert((at, item), fault),
            Fault::Busy(times @ 2..) => faults.insert((at, item), Fault::Busy(times - 1)),
            _ => None,
        };
        drop(faults);
        match fault {
            Fault::Bad => Err(Bad(item).into()),
            Fault::Busy(_) => Err(Busy.into()),
            Fault::Crash => bail!("it crashed"),
            Fault::Panic => panic!("item {item} is too much"),
            Fault::Deadlock => Err(Deadlock.into()),
            Fault::Stop => {
                // The step may hold the lock that `stop` needs to record its request.
                let operator = self.operator.lock().unwrap().clone().unwrap();
                std::thread::spawn(move || operator.shutdown());
                while step.stop().sleep(std::time::Duration::from_secs(60)) {}
                Ok(())
            }
        }
    }
}

/// Reads `first..=last`. It moves past a bad record, and stays at one that fails otherwise.
#[derive(Artifact)]
pub(crate) struct Numbers {
    #[property(default = 1)]
    first: i64,
    #[property]
    last: i64,
    #[resource]
    script: Arc<Script>,
    next: i64,
}

#[item_reader]
impl Numbers {
    fn open(&mut self, from: Option<i64>) {
        self.next = from.unwrap_or(self.first);
    }

    fn read(&mut self, step: &StepContext) -> Result<Option<i64>> {
        let item = self.next;
        if item > self.last {
            return Ok(None);
        }
        let met = self.script.meet(At::Read, item, step);
        self.next += i64::from(met.as_ref().err().is_none_or(|error| error.is::<Bad>()));
        met.map(|()| Some(item))
    }

    fn checkpoint(&self) -> i64 {
        self.next
    }
}

/// Filters the multiples of 7.
#[item_processor]
pub(crate) fn sift(
    item: i64,
    step: &StepContext,
    #[resource] script: &Script,
) -> Result<Option<i64>> {
    script.meet(At::Process, item, step)?;
    Ok((item % 7 != 0).then_some(item))
}

/// Inserts items one by one, so that a failed write has left some in the transaction.
#[item_writer]
pub(crate) fn insert(
    items: &[i64],
    step: &StepContext,
    #[tx] connection: &mut Connection,
    #[resource] script: &Script,
) -> Result<()> {
    for &item in items {
        add_row(connection, item)?;
        script.meet(At::Write, item, step)?;
    }
    Ok(())
}

pub(crate) fn add_row(connection: &mut Connection, item: i64) -> Result<()> {
    diesel::sql_query("CREATE TABLE IF NOT EXISTS items (n INTEGER)").execute(connection)?;
    diesel::sql_query(format!("INSERT INTO items VALUES ({item})")).execute(connection)?;
    Ok(())
}

/// The committed rows of the table `items`.
pub(crate) fn rows(operator: &Operator) -> Vec<i64> {
    #[derive(diesel::QueryableByName)]
    struct Row {
        #[diesel(sql_type = BigInt)]
        n: i64,
    }
    let connection = &mut *operator.database().connect().unwrap();
    diesel::sql_query("CREATE TABLE IF NOT EXISTS items (n INTEGER)").execute(connection).unwrap();
    let rows: Vec<Row> =
        diesel::sql_query("SELECT n FROM items ORDER BY rowid").load(connection).unwrap();
    rows.into_iter().map(|row| row.n).collect()
}

/// Lets threads meet: each `pass` waits until enough have come.
#[derive(Default)]
pub(crate) struct Turnstile {
    arrived: Mutex<usize>,
    changed: Condvar,
}

impl Turnstile {
    pub(crate) fn pass(&self, needed: usize) {
        let mut arrived = self.arrived.lock().unwrap();
        *arrived += 1;
        self.changed.notify_all();
        let patience = std::time::Duration::from_secs(60);
        let waited = self.changed.wait_timeout_while(arrived, patience, |n| *n < needed).unwrap().1;
        assert!(!waited.timed_out(), "{needed} threads never met");
    }
}

#[track_caller]
pub(crate) fn assert_fails_with(execution: &batch_core::JobExecution, text: &str) {
    assert_eq!(execution.status, BatchStatus::Failed, "{execution:?}");
    let error = execution.error.as_deref().unwrap_or_default();
    assert!(error.contains(text), "{error:?} lacks {text:?}");
}

#[track_caller]
pub(crate) fn assert_completes(execution: &batch_core::JobExecution) {
    assert_eq!(execution.status, BatchStatus::Completed, "{:?}", execution.error);
}
