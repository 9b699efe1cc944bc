//! Readers that are functions, over a source that changes.

use std::sync::{Arc, Mutex};

use batch_core::prelude::*;
use batch_core::testing::{CollectingWriter, JobTest};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Debt {
    name: &'static str,
    euros: Option<f64>,
}

fn debts(names: &[&'static str]) -> Vec<Debt> {
    names.iter().map(|name| Debt { name, euros: Some(1.5) }).collect()
}

/// It does not know its length.
#[item_reader]
fn owed(#[resource] all: &Mutex<Vec<Debt>>) -> impl Iterator<Item = Debt> {
    all.lock().unwrap().clone().into_iter().filter(|_| true)
}

job! { job Collecting { step collect { reader: Owed, writer: CollectingWriter<Debt>, chunk: 2 } } }

#[test]
fn a_change_before_the_checkpoint_is_refused_and_one_after_it_is_read() -> Result<()> {
    let source = Arc::new(Mutex::new(debts(&["a", "b", "c", "d"])));
    let test = JobTest::new().shared_resource(source.clone()).fail_once_at(3);
    test.run(Collecting {})?;

    let with_first = |euros| [vec![Debt { name: "a", euros }], debts(&["b", "c", "d"])].concat();
    for changed in [
        debts(&["c", "d"]),
        debts(&["b", "a", "c", "d"]),
        debts(&["new", "a", "b", "c", "d"]),
        with_first(Some(2.5)),
        with_first(None),
    ] {
        *source.lock().unwrap() = changed;
        let error = test.restart()?.error.unwrap_or_default();
        assert!(error.contains("first 2 items are not those that were committed"), "{error}");
    }

    let grown = debts(&["a", "b", "d", "e"]);
    source.lock().unwrap().clone_from(&grown);
    assert_eq!(test.restart()?.status, BatchStatus::Completed);
    assert_eq!(test.written::<Debt>(), grown);
    Ok(())
}
