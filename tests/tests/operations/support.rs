//! The `trial` binary, and two jobs for an operator in this process.

use std::sync::Once;

use batch_core::logs::LogLayer;
use batch_core::operator::ExecutionFilter;
use batch_core::prelude::*;
use batch_tests::{Program, TestDatabase};
use tracing_subscriber::prelude::*;

pub(crate) fn trial() -> Program {
    Program::new(env!("CARGO_BIN_EXE_trial"))
}

#[batchlet]
fn obey(#[property] fails: bool) -> Result<()> {
    ensure!(!fails, "as asked");
    Ok(())
}

job! {
    pub(crate) job Billing(day: i64, #[non_identifying] fails: bool = false) {
        step bill { batchlet: Obey { fails } }
    }
}

job! {
    pub(crate) job Sweep as "tidy-up"(#[non_identifying] fails: bool = false) {
        step first -> second { batchlet: Obey { fails: false } }
        step second { batchlet: Obey { fails } }
    }
}

/// It stores logs. The layer is there before any job runs, since `tracing` remembers for good
/// that nobody wanted an event.
pub(crate) fn operator(database: &TestDatabase) -> Operator {
    static LAYER: Once = Once::new();
    LAYER.call_once(|| tracing_subscriber::registry().with(LogLayer::new()).init());
    Operator::builder().database(database.url()).job::<Billing>().job::<Sweep>().build().unwrap()
}

pub(crate) fn ids(operator: &Operator, filter: ExecutionFilter) -> Vec<i64> {
    operator.executions(filter).unwrap().iter().map(|execution| execution.id).collect()
}

/// Moves an execution to this time.
pub(crate) fn backdate(database: &TestDatabase, execution: i64, time: &str) {
    database.execute(&format!(
        "UPDATE BATCH_JOB_EXECUTION SET CREATE_TIME = '{time}', END_TIME = '{time}'
         WHERE JOB_EXECUTION_ID = {execution}"
    ));
}
