use batch_core::JobExecution;
use batch_core::database::Database;
use batch_core::prelude::*;
use batch_core::testing::{Contract, JobTest};
use batch_tests::TestDatabase;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Item {
    pub id: i64,
    pub name: Option<String>,
}

pub(crate) fn items(ids: impl IntoIterator<Item = i64>) -> Vec<Item> {
    ids.into_iter().map(|id| Item { id, name: Some(format!("n{id}")) }).collect()
}

pub(crate) fn create(database: &TestDatabase, table: &str) {
    database.execute(&format!("CREATE TABLE {table} (id BIGINT PRIMARY KEY, name VARCHAR(30))"));
}

/// Makes the table `items`, with these rows.
pub(crate) fn fill(database: &TestDatabase, ids: impl IntoIterator<Item = i64>) {
    create(database, "items");
    write(database, TableWriter::new("items"), &items(ids)).unwrap();
}

pub(crate) fn ids(database: &TestDatabase, table: &str) -> Vec<i64> {
    database.numbers(&format!("SELECT id FROM {table} ORDER BY id"))
}

pub(crate) fn contract(database: &TestDatabase) -> Contract {
    Contract::on(Database::open(database.url()).unwrap())
}

/// Runs jobs with the database as their repository.
pub(crate) fn jobs(database: &TestDatabase) -> JobTest {
    JobTest::with(Operator::builder().database(database.url()))
}

pub(crate) fn read<R: ItemReader>(database: &TestDatabase, mut reader: R) -> Result<Vec<R::Item>> {
    let step = contract(database).step();
    reader.open(None, &step)?;
    let items = std::iter::from_fn(|| reader.read(&step).transpose()).collect();
    reader.close(&step).and(items)
}

/// Writes and commits.
pub(crate) fn write<W: ItemWriter>(
    database: &TestDatabase,
    mut writer: W,
    items: &[W::Item],
) -> Result<()> {
    use diesel::connection::SimpleConnection;
    let step = contract(database).step();
    writer.open(None, &step)?;
    writer.write(items, &step)?;
    Ok(step.transaction()?.batch_execute("COMMIT")?)
}

#[track_caller]
pub(crate) fn assert_fails<T>(result: Result<T>, words: &str) {
    let message = format!("{:#}", result.err().expect("it should have failed"));
    assert!(message.contains(words), "`{words}` is not in: {message}");
}

#[track_caller]
pub(crate) fn assert_completes(result: Result<JobExecution>) {
    let execution = result.unwrap();
    assert_eq!(execution.status, BatchStatus::Completed, "{execution:?}");
}

/// The message of a job that failed.
#[track_caller]
pub(crate) fn failure(result: Result<JobExecution>) -> String {
    let execution = result.unwrap();
    assert_eq!(execution.status, BatchStatus::Failed);
    execution.error.unwrap()
}
