//! A reader and a writer for MongoDB, on the official driver.
//!
//! MongoDB is outside the step's transaction. The writer makes up for that: writing a chunk a
//! second time changes nothing.

mod reader;
mod writer;

pub use bson;
use mongodb::bson::{RawDocumentBuf, doc};
use mongodb::options::{ClientOptions, ServerAddress, TlsOptions, WriteConcern};
use mongodb::{Client, Collection};

pub use self::reader::MongoReader;
pub use self::writer::{MongoWriter, RefusedDocument};
use crate::database::{is_loopback, mask_passwords};
use crate::{Context, Result};

const TLS_ADVICE: &str = "a server on another machine must offer verified TLS; name its authority \
    with `tlsCAFile=FILE` in the URL, or do without by `tls=false`";

/// The collection `name` of the database that `url` names.
async fn connect(url: &str, name: &str) -> Result<Collection<RawDocumentBuf>> {
    let failed = || format!("cannot use {}", mask_passwords(url));
    let mut options = ClientOptions::parse(url).await.with_context(failed)?;
    let is_remote =
        |host: &_| matches!(host, ServerAddress::Tcp { host, .. } if !is_loopback(host));
    let adds_tls = options.tls.is_none() && options.hosts.iter().any(is_remote);
    if adds_tls {
        options.tls = Some(TlsOptions::default().into());
    }
    // A checkpoint must not cover writes that the server could still lose.
    let concern = options.write_concern.get_or_insert_with(WriteConcern::majority);
    concern.journal.get_or_insert(true);
    let database = Client::with_options(options).with_context(failed)?.default_database();
    let database = database.context("the URL names no database, as in `mongodb://host/NAME`");
    let database = database.with_context(failed)?;
    if adds_tls {
        let answer = database.run_command(doc! { "ping": 1 }).await;
        answer.with_context(|| format!("{}: {TLS_ADVICE}", failed()))?;
    }
    Ok(database.collection(name))
}
