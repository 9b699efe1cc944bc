//! A repository with a long history stays quick, and can be cleaned by people's own scripts.

use std::collections::BTreeSet;
use std::sync::Mutex;

use batch_tests::{Dialect, TestDatabase, on_each_database};
use diesel::connection::{InstrumentationEvent, set_default_instrumentation};
use diesel::sql_types::Text;
use diesel::{QueryableByName, RunQueryDsl};

use crate::support::*;

on_each_database!(pitfall_20_a_spring_batch_purge_script_takes_the_side_tables_with_it);

fn pitfall_20_a_spring_batch_purge_script_takes_the_side_tables_with_it(database: &TestDatabase) {
    create_items(database);
    let operator = operator(database.url(), hooks().bad(3, "wet"));
    assert_completes(&operator.run(Load { skips: 1, ..load() }).unwrap());
    for table in [
        "STEP_EXECUTION_CONTEXT",
        "STEP_EXECUTION",
        "JOB_EXECUTION_CONTEXT",
        "JOB_EXECUTION_PARAMS",
        "JOB_EXECUTION",
        "JOB_INSTANCE",
    ] {
        database.execute(&format!("DELETE FROM BATCH_{table}"));
    }
    for table in ["SKIP", "LEASE", "INSTANCE_IDENTITY"] {
        assert_eq!(database.numbers(&format!("SELECT COUNT(*) FROM BATCH_{table}")), [0]);
    }
    assert_eq!(operator.run(Load { skips: 1, ..load() }).unwrap().id, 2, "ids are never reused");
}

#[test]
fn pitfall_20_no_query_of_a_launch_or_a_restart_reads_a_whole_table() {
    static QUERIES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    set_default_instrumentation(|| {
        let mut watched = false;
        Some(Box::new(move |event: InstrumentationEvent<'_>| match event {
            InstrumentationEvent::StartEstablishConnection { url, .. } => {
                watched = url.ends_with("watched");
            }
            InstrumentationEvent::StartQuery { query, .. } if watched => {
                let query = query.to_string();
                QUERIES.lock().unwrap().insert(query.split(" -- binds").next().unwrap().to_owned());
            }
            _ => {}
        }))
    })
    .unwrap();
    let database = TestDatabase::new(Dialect::Sqlite);
    let operator =
        operator(&format!("{}-watched", database.url()), hooks().once(35, |_, _| hitch()));
    let connection = &mut *operator.database().connect().unwrap();
    diesel::sql_query("CREATE TABLE items (n BIGINT)").execute(connection).unwrap();
    QUERIES.lock().unwrap().clear();
    assert_fails_with(&operator.run(load()).unwrap(), "a hitch");
    assert_completes(&operator.run(load()).unwrap());

    #[derive(QueryableByName)]
    struct Plan {
        #[diesel(sql_type = Text)]
        detail: String,
    }
    let mut queries = QUERIES.lock().unwrap().clone();
    // These tables have one row.
    queries
        .retain(|sql| sql.contains("BATCH_") && !sql.contains("_SEQ") && !sql.contains("_SCHEMA"));
    assert!(queries.len() > 15, "{queries:?}");
    for query in queries.iter().map(|query| query.replace('?', "1")) {
        let plan =
            diesel::sql_query(format!("EXPLAIN QUERY PLAN {query}")).load::<Plan>(connection);
        let plan: Vec<_> = plan.unwrap().into_iter().map(|step| step.detail).collect();
        for scanned in plan.iter().filter_map(|step| step.strip_prefix("SCAN ")) {
            let made = ["CO-ROUTINE", "MATERIALIZE"].map(|how| format!("{how} {scanned}"));
            let is_subquery = made.iter().any(|step| plan.contains(step));
            assert!(is_subquery, "{query}: {plan:?}");
        }
    }
}
