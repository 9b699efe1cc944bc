//! Whose tables are used, and who makes them.

use batch_core::database::Database;
use batch_core::operator::{adopt_schema, schema_sql};
use batch_tests::{Dialect, TestDatabase, on_each_database, on_servers};

use crate::support::*;

on_each_database!(
    the_tables_of_a_java_application_are_refused_and_left_alone,
    the_tables_of_a_later_release_are_refused,
    printed_tables_are_adopted_even_without_their_rows,
    tables_that_differ_from_the_printed_ones_are_not_adopted,
    a_steps_database_can_become_a_repository,
);
on_servers!(an_account_that_may_not_create_tables_uses_those_made_for_it);

fn adopt(url: &str) -> batch_core::Result<()> {
    adopt_schema(&Database::open(url)?)
}

fn assert_works(database: &TestDatabase, url: &str) {
    assert_completes(&operator(url, hooks()).run(load()).unwrap());
    assert_eq!(items(database), all_but(&[]));
}

fn the_tables_of_a_java_application_are_refused_and_left_alone(database: &TestDatabase) {
    database.execute("CREATE TABLE BATCH_JOB_INSTANCE (JOB_INSTANCE_ID BIGINT PRIMARY KEY)");
    assert_has(&message(builder(database.url(), hooks()).build()), "another database or schema");
    assert_has(&message(adopt(database.url())), "another database or schema");
    database.execute("CREATE TABLE BATCH_SCHEMA (still_free INT)");
}

fn the_tables_of_a_later_release_are_refused(database: &TestDatabase) {
    operator(database.url(), hooks());
    database.execute("UPDATE BATCH_SCHEMA SET VERSION = 1000");
    assert_has(&message(builder(database.url(), hooks()).build()), "a later release");
    assert_has(&message(adopt(database.url())), "a later release");
}

fn printed_tables_are_adopted_even_without_their_rows(database: &TestDatabase) {
    let script = schema_sql(database.dialect());
    database.execute(script[..script.find("INSERT").unwrap()].trim());
    adopt(database.url()).unwrap();
    create_items(database);
    assert_works(database, database.url());
    adopt(database.url()).unwrap();
}

fn tables_that_differ_from_the_printed_ones_are_not_adopted(database: &TestDatabase) {
    database.execute(schema_sql(database.dialect()).replace("ROLLBACK_COUNT", "ROLLBACKS").trim());
    assert_has(&message(adopt(database.url())), "BATCH_STEP_EXECUTION is not as `schema print`");
}

fn a_steps_database_can_become_a_repository(database: &TestDatabase) {
    create_items(database);
    let job = Load { target: Some(database.url().into()), ..load() };
    assert_completes(&operator(":memory:", hooks()).run(job).unwrap());
    database.execute("DELETE FROM items");
    assert_works(database, database.url());
}

fn an_account_that_may_not_create_tables_uses_those_made_for_it(database: &TestDatabase) {
    let (server, name) = database.url().rsplit_once('@').unwrap().1.split_once('/').unwrap();
    // The password has all that people leave unescaped.
    let (password, rights) = ("p@ss/w#rd%", "SELECT, INSERT, UPDATE, DELETE");
    let [create, grant, remove] = match database.dialect() {
        Dialect::Mysql => [
            format!(
                "CREATE USER {name} IDENTIFIED BY '{password}'; GRANT {rights} ON {name}.* TO {name}"
            ),
            "DO 0".to_owned(),
            format!("DROP USER {name}"),
        ],
        _ => [
            format!(
                "CREATE USER {name} PASSWORD '{password}'; REVOKE CREATE ON SCHEMA public FROM PUBLIC"
            ),
            format!(
                "GRANT {rights} ON ALL TABLES IN SCHEMA public TO {name};
                 GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO {name}"
            ),
            format!("DROP OWNED BY {name}; DROP USER {name}"),
        ],
    };
    let url = format!("{}://{name}:{password}@{server}/{name}", database.dialect());
    database.execute(&create);
    assert_has(&message(builder(&url, hooks()).build()), "`schema print`");

    database.execute(schema_sql(database.dialect()).trim());
    create_items(database);
    database.execute(&grant);
    adopt(&url).unwrap();
    assert_works(database, &url);
    database.execute(&remove);
}

#[cfg(feature = "mysql")]
#[test]
#[ignore = "needs BATCH_TEST_MYSQL_URL, from scripts/servers"]
fn on_mysql_tables_that_a_crash_left_half_made_are_finished() {
    let script = schema_sql(Dialect::Mysql);
    let statements: Vec<_> = script.trim().split_inclusive(';').collect();
    for made in (1..statements.len()).step_by(5) {
        let database = TestDatabase::new(Dialect::Mysql);
        database.execute(&statements[..made].concat());
        create_items(&database);
        assert_works(&database, database.url());
    }
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs BATCH_TEST_POSTGRES_URL, from scripts/servers"]
fn on_postgres_a_schema_of_its_own_keeps_a_repository_apart_from_javas() {
    let database = TestDatabase::new(Dialect::Postgres);
    database.execute(
        "CREATE TABLE BATCH_JOB_INSTANCE (JOB_INSTANCE_ID BIGINT);
         CREATE SCHEMA ours;
         CREATE TABLE ours.items (n BIGINT)",
    );
    let url = format!("{}?options=-csearch_path%3Dours", database.url());
    assert_completes(&operator(&url, hooks()).run(load()).unwrap());
    assert_eq!(database.numbers("SELECT COUNT(*) FROM ours.BATCH_JOB_INSTANCE"), [1]);
}
