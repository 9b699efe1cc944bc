//! Inserts or upserts documents in bulk, so that a repeated chunk does no harm.

use std::collections::HashSet;
use std::marker::PhantomData;

use mongodb::Collection;
use mongodb::bson::oid::ObjectId;
use mongodb::bson::raw::{CStr, cstr};
use mongodb::bson::{self, Bson, Document, RawArrayBuf, RawBsonRef, RawDocumentBuf, doc};
use serde::Serialize;

use super::connect;
use crate::artifact::{ItemWriter, Undo, block_on};
use crate::{Artifact, Context, Result, StepContext, bail};

/// A command is one document, of at most 16 MiB.
const COMMAND_BYTES: usize = 8 << 20;
const COMMAND_STATEMENTS: usize = 10_000;
const DUPLICATE_KEY: i32 = 11000;

/// A document that the collection does not take. `skip` can name it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the collection `{collection}` refuses a document: {reason}")]
#[non_exhaustive]
pub struct RefusedDocument {
    /// The collection.
    pub collection: String,
    /// The server's reason.
    pub reason: String,
}

/// Inserts documents, or with `upsert_by` replaces them.
///
/// An item without an `_id` gets one made from the step's token and its place in the output, so
/// it has the same one when it is written again. An insert that finds the very same document is
/// done; one that finds a different one is a [`RefusedDocument`]. [`MongoReader`](super::MongoReader)
/// has an example.
#[derive(Artifact)]
pub struct MongoWriter<T> {
    /// The server and database, as in `mongodb://host/NAME`.
    #[property]
    url: String,
    /// The collection.
    #[property]
    collection: String,
    /// The fields that find the document to replace. They should have an index.
    #[property(default)]
    upsert_by: Vec<String>,
    target: Option<Collection<RawDocumentBuf>>,
    written: u64,
    item: PhantomData<fn(&T)>,
}

impl<T> MongoWriter<T> {
    /// Inserts into a collection.
    pub fn new(url: impl Into<String>, collection: impl Into<String>) -> Self {
        let (url, collection) = (url.into(), collection.into());
        Self { url, collection, upsert_by: Vec::new(), target: None, written: 0, item: PhantomData }
    }

    fn refusal(&self, reason: impl ToString) -> crate::Error {
        RefusedDocument { collection: self.collection.clone(), reason: reason.to_string() }.into()
    }

    /// Runs `insert` or `update` in order, and gives the code and text of the error that ended it.
    async fn command(
        &self,
        verb: &str,
        list: &CStr,
        statements: &[RawDocumentBuf],
    ) -> Result<Option<(i32, String)>> {
        let target = self.target.as_ref().context("the writer is not open")?;
        let database = target.client().database(&target.namespace().db);
        let concern = bson::serialize_to_bson(&target.write_concern())?;
        let mut command =
            RawDocumentBuf::try_from(&doc! { verb: target.name(), "writeConcern": concern })?;
        command.append(
            list,
            RawArrayBuf::from_iter(statements.iter().map(|it| RawBsonRef::Document(it))),
        );
        let reply = database.run_raw_command(command).await?;
        if let Ok(unsure) = reply.get_document("writeConcernError") {
            bail!("the write was not confirmed: {}", unsure.get_str("errmsg")?);
        }
        let first = reply.get_array("writeErrors").ok().and_then(|all| all.first()?.as_document());
        first
            .map(|error| Ok((error.get_i32("code")?, error.get_str("errmsg")?.to_owned())))
            .transpose()
    }

    async fn insert(&self, documents: &[RawDocumentBuf]) -> Result<()> {
        let mut failure = self.command("insert", cstr!("documents"), documents).await?;
        if let Some((DUPLICATE_KEY, _)) = failure {
            let missing = self.missing(documents).await?;
            failure = if missing.is_empty() {
                None
            } else {
                self.command("insert", cstr!("documents"), &missing).await?
            };
        }
        failure.map_or(Ok(()), |(_, reason)| Err(self.refusal(reason)))
    }

    /// Those that the collection does not have, byte for byte, each once.
    async fn missing(&self, documents: &[RawDocumentBuf]) -> Result<Vec<RawDocumentBuf>> {
        let target = self.target.as_ref().context("the writer is not open")?;
        let ids = documents.iter().filter_map(|document| document.get("_id").transpose());
        let ids = ids.map(|id| Bson::try_from(id?)).collect::<Result<Vec<_>, _>>()?;
        let mut cursor = target.find(doc! { "_id": { "$in": ids } }).await?;
        let (mut there, mut missing) = (HashSet::new(), Vec::new());
        while cursor.advance().await? {
            there.insert(cursor.current().as_bytes().to_vec());
        }
        for document in documents {
            missing.extend(there.insert(document.as_bytes().to_vec()).then(|| document.clone()));
        }
        Ok(missing)
    }

    async fn upsert(&self, statements: &[RawDocumentBuf]) -> Result<()> {
        let failure = self.command("update", cstr!("updates"), statements).await?;
        failure.map_or(Ok(()), |(_, reason)| Err(self.refusal(reason)))
    }

    /// The statement that upserts a document.
    fn replacement(&self, mut document: Document) -> Result<RawDocumentBuf> {
        if let Some(operator) = document.keys().find(|name| name.starts_with('$')) {
            return Err(
                self.refusal(format!("the field `{operator}` would be taken as an operator"))
            );
        }
        let mut query = Document::new();
        for field in &self.upsert_by {
            let value = document.get(field).filter(|value| **value != Bson::Null);
            let value =
                value.ok_or_else(|| self.refusal(format!("it has no `{field}` to upsert by")))?;
            query.insert(field, doc! { "$eq": value });
        }
        if document.get("_id") == Some(&Bson::Null) {
            document.remove("_id");
        }
        Ok((&doc! { "q": query, "u": document, "upsert": true }).try_into()?)
    }

    async fn send(&self, statements: &[RawDocumentBuf]) -> Result<()> {
        if self.upsert_by.is_empty() {
            self.insert(statements).await
        } else {
            self.upsert(statements).await
        }
    }
}

/// The server puts the id first, and `missing` compares bytes.
fn with_id(item: &RawDocumentBuf, make: impl FnOnce() -> ObjectId) -> Result<RawDocumentBuf> {
    let id = item.get("_id")?.filter(|id| *id != RawBsonRef::Null);
    let mut document = RawDocumentBuf::new();
    document.append(cstr!("_id"), id.unwrap_or_else(|| RawBsonRef::ObjectId(make())));
    for field in item.iter() {
        let (name, value) = field?;
        if name.as_str() != "_id" {
            document.append(name, value);
        }
    }
    Ok(document)
}

/// Seven bytes for the step and five for the count, so that a step's documents keep their order.
fn own_id(token: md5::Digest, number: u64) -> ObjectId {
    let mut bytes = [0; 12];
    bytes[..7].copy_from_slice(&token[..7]);
    bytes[7..].copy_from_slice(&number.to_be_bytes()[3..]);
    ObjectId::from_bytes(bytes)
}

impl<T: Serialize + 'static> ItemWriter for MongoWriter<T> {
    type Item = T;
    /// The number of items written.
    type Checkpoint = u64;

    fn open(&mut self, from: Option<u64>, _step: &StepContext) -> Result<()> {
        self.written = from.unwrap_or(0);
        self.target = Some(block_on(connect(&self.url, &self.collection))?);
        Ok(())
    }

    fn write(&mut self, items: &[T], step: &StepContext) -> Result<()> {
        let (mut statements, mut bytes, prefix) = (Vec::new(), 0, md5::compute(step.token()));
        for (number, item) in (self.written..).zip(items) {
            let raw =
                bson::serialize_to_raw_document_buf(item).map_err(|error| self.refusal(error))?;
            bytes += raw.as_bytes().len();
            if !statements.is_empty()
                && (bytes > COMMAND_BYTES || statements.len() == COMMAND_STATEMENTS)
            {
                block_on(self.send(&std::mem::take(&mut statements)))?;
                bytes = raw.as_bytes().len();
            }
            statements.push(match self.upsert_by.is_empty() {
                true => with_id(&raw, || own_id(prefix, number))?,
                false => self.replacement(raw.try_into()?)?,
            });
        }
        if !statements.is_empty() {
            block_on(self.send(&statements))?;
        }
        self.written += items.len() as u64;
        Ok(())
    }

    fn checkpoint(&mut self) -> Result<u64> {
        Ok(self.written)
    }

    /// A failed write leaves only good items, which writing again does not change.
    fn undoes(&self) -> Undo {
        Undo::Atomic
    }
}
