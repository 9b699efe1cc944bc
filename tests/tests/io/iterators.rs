//! Readers that are functions, over a source that changes.

use std::collections::HashMap;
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

type Stock = HashMap<u32, u32>;

#[item_reader]
fn stocks(#[resource] counts: &Mutex<Vec<u32>>) -> Vec<Stock> {
    let counts = counts.lock().unwrap();
    (0..4).map(|_| (0..).zip(counts.iter().copied()).collect()).collect()
}

job! { job Counting { step count { reader: Stocks, writer: CollectingWriter<Stock>, chunk: 2 } } }

#[test]
fn a_map_counts_by_its_entries_in_any_order() -> Result<()> {
    let counts = Arc::new(Mutex::new(Vec::from_iter(0..20_u32)));
    let test = JobTest::new().shared_resource(counts.clone()).fail_once_at(3);
    test.run(Counting {})?;
    counts.lock().unwrap().swap(0, 1);
    assert!(test.restart()?.error.unwrap_or_default().contains("are not those"));
    counts.lock().unwrap().swap(0, 1);
    assert_eq!(test.restart()?.status, BatchStatus::Completed);
    Ok(())
}
