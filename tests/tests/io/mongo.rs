//! The MongoDB reader and writer, against a real server.

use batch_core::io::bson::{Bson, Document, doc};
use batch_core::io::{MongoReader, MongoWriter, RefusedDocument};
use batch_core::prelude::*;
use batch_core::testing::{CollectingWriter, Contract, JobTest, VecReader};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Order {
    number: i64,
    state: String,
}

/// The URL of a database that nothing else uses.
fn fresh() -> Result<String> {
    Ok(format!(
        "{}/test{}",
        std::env::var("BATCH_TEST_MONGODB_URL")?,
        Contract::new()?.step().token()
    ))
}

job! {
    job Storing(url: String, upsert_by: Vec<String>) {
        step store {
            reader: VecReader<Document>,
            writer: MongoWriter<Document> { url, collection: "orders", upsert_by },
            skip: { on: [RefusedDocument], limit: 1 },
        }
    }

    job Fetching(url: String, filter: Option<String>) {
        step fetch {
            reader: MongoReader<Order> { url, collection: "orders", filter: "#{jobParameters['filter']}", page_size: 2 },
            writer: CollectingWriter<Order>,
            chunk: 1,
            skip: { on: [MalformedRecord], limit: 1 },
        }
    }
}

/// Returns the number of documents that were skipped.
fn store(
    url: &str,
    upsert_by: &[&str],
    documents: impl IntoIterator<Item = Document>,
) -> Result<u64> {
    let test = JobTest::new().items(documents);
    let upsert_by = upsert_by.iter().map(|&field| field.into()).collect();
    assert_eq!(test.run(Storing { url: url.into(), upsert_by })?.error, None);
    Ok(test.step("store")?.counts.write_skip)
}

fn fetch(url: &str, filter: Option<&str>) -> Result<Vec<(i64, String)>> {
    let test = JobTest::new().fail_once_at(2);
    let first = test.run(Fetching { url: url.into(), filter: filter.map(Into::into) })?;
    let last = if first.status == BatchStatus::Failed { test.restart()? } else { first };
    ensure!(last.error.is_none(), "{:?}", last.error);
    Ok(test.written::<Order>().into_iter().map(|order| (order.number, order.state)).collect())
}

#[test]
#[ignore = "needs BATCH_TEST_MONGODB_URL, from scripts/servers"]
fn both_keep_the_contract() -> Result<()> {
    let url = fresh()?;
    let orders = Vec::from_iter((0..5).map(|number| Order { number, state: "注文".into() }));
    Contract::new()?.round_trip(
        &orders,
        |run| MongoWriter::new(&url, format!("run{run}")),
        |run| MongoReader::<Order>::new(&url, format!("run{run}")).page_size(2),
    )
}

#[test]
#[ignore = "needs BATCH_TEST_MONGODB_URL, from scripts/servers"]
fn pages_cross_ids_of_every_type_and_pass_a_malformed_document() -> Result<()> {
    let url = fresh()?;
    let ids: [Bson; 5] = [1.into(), 2.5.into(), "$a".into(), doc! { "k": 1 }.into(), true.into()];
    let good =
        (1_i64..).zip(ids).map(|(number, id)| doc! { "_id": id, "number": number, "state": "new" });
    store(&url, &[], good.chain([doc! { "_id": 2, "number": "two" }]))?;

    let numbers =
        |filter| Ok::<_, Error>(Vec::from_iter(fetch(&url, filter)?.iter().map(|order| order.0)));
    assert_eq!(numbers(None)?, [1, 2, 3, 4, 5]);
    assert_eq!(numbers(Some(r#"{"number": {"$gt": 2}}"#))?, [3, 4, 5]);
    Ok(())
}

#[test]
#[ignore = "needs BATCH_TEST_MONGODB_URL, from scripts/servers"]
fn an_insert_accepts_the_same_document_again_and_refuses_another() -> Result<()> {
    let url = fresh()?;
    let order = |id: i64, state| doc! { "number": id, "state": state, "_id": id };

    assert_eq!(store(&url, &[], [order(1, "a"), order(2, "a")])?, 0);
    assert_eq!(store(&url, &[], [order(1, "a"), order(2, "b"), order(3, "b")])?, 1);
    assert_eq!(fetch(&url, None)?, [(1, "a".into()), (2, "a".into()), (3, "b".into())]);
    Ok(())
}

#[test]
#[ignore = "needs BATCH_TEST_MONGODB_URL, from scripts/servers"]
fn an_upsert_replaces_by_key_and_takes_no_item_as_an_operator() -> Result<()> {
    let url = fresh()?;
    let order = |number: i64, state| doc! { "number": number, "state": state };
    store(&url, &["number"], [order(1, "new"), order(2, "new")])?;

    let query = doc! { "number": { "$gt": 0 }, "state": "lost" };
    let update = doc! { "$set": { "state": "lost" }, "number": 1 };
    assert_eq!(store(&url, &["number"], [order(2, "paid"), query, update])?, 1);
    assert_eq!(fetch(&url, None)?, [(1, "new".into()), (2, "paid".into())]);
    Ok(())
}

#[test]
#[ignore = "needs BATCH_TEST_MONGODB_URL, from scripts/servers"]
fn a_misspelt_collection_is_not_an_empty_one() -> Result<()> {
    let error = fetch(&fresh()?, None).unwrap_err().to_string();
    assert!(error.contains("there is no collection `orders`"), "{error}");
    Ok(())
}

#[test]
#[ignore = "needs BATCH_TEST_MONGODB_URL, from scripts/servers"]
fn a_server_that_is_not_on_loopback_must_offer_tls_unless_the_url_does_without() -> Result<()> {
    // The same server, which has no TLS, by an address that is not loopback.
    let url = fresh()?.replace("127.0.0.1", "0.0.0.0");
    let plain = format!("{url}?tls=false");
    store(&plain, &[], [doc! { "number": 1, "state": "new" }])?;
    assert_eq!(fetch(&plain, None)?, [(1, "new".into())]);

    let error = fetch(&format!("{url}?serverSelectionTimeoutMS=500"), None).unwrap_err();
    assert!(error.to_string().contains("or do without by `tls=false`"), "{error}");
    Ok(())
}
