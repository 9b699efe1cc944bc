//! A reader and a writer for MongoDB, on the official driver.
//!
//! MongoDB is outside the step's transaction. The writer makes up for that: writing a chunk a
//! second time changes nothing.

mod reader;
mod writer;

pub use bson;
use mongodb::bson::RawDocumentBuf;
use mongodb::options::{ClientOptions, WriteConcern};
use mongodb::{Client, Collection};

pub use self::reader::MongoReader;
pub use self::writer::{MongoWriter, RefusedDocument};
use crate::database::mask_passwords;
use crate::{Context, Result};

/// The collection `name` of the database that `url` names.
async fn connect(url: &str, name: &str) -> Result<Collection<RawDocumentBuf>> {
    let failed = || format!("cannot use {}", mask_passwords(url));
    let mut options = ClientOptions::parse(url).await.with_context(failed)?;
    // A checkpoint must not cover writes that the server could still lose.
    let concern = options.write_concern.get_or_insert_with(WriteConcern::majority);
    concern.journal.get_or_insert(true);
    let database = Client::with_options(options).with_context(failed)?.default_database();
    let database = database.context("the URL names no database, as in `mongodb://host/NAME`");
    Ok(database.with_context(failed)?.collection(name))
}
