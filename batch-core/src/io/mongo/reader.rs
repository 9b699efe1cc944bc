//! Reads a collection in the order of its `_id`.

use std::collections::VecDeque;
use std::marker::PhantomData;

use mongodb::Collection;
use mongodb::bson::{self, Bson, Document, RawDocumentBuf, doc};
use mongodb::options::Hint;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::connect;
use crate::artifact::{ItemReader, Origin, Progress, block_on};
use crate::{Artifact, Context, Fatal, MalformedRecord, Result, StepContext, ensure};

const PAGE_DOCUMENTS: u32 = 10_000;
/// A page ends at this size, however few documents it has.
const PAGE_BYTES: usize = 8 << 20;

/// Reads a collection a page at a time, by `_id`, and resumes after the last one committed.
///
/// Ids of different types are all read. Documents may change meanwhile: none that stays is
/// missed or read twice.
///
/// ```
/// use batch_core::io::{MongoReader, MongoWriter};
/// use batch_core::prelude::*;
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Order { number: i64, state: String }
///
/// job! {
///     job Archive(url: String) {
///         step copy {
///             reader: MongoReader<Order> { url, collection: "orders", filter: r#"{"state": "paid"}"# },
///             writer: MongoWriter<Order> { url, collection: "archive", upsert_by: ["number"] },
///         }
///     }
/// }
/// assert_eq!(Archive::definition().name, "archive");
/// ```
#[derive(Artifact)]
pub struct MongoReader<T> {
    /// The server and database, as in `mongodb://host/NAME`.
    #[property]
    url: String,
    /// The collection.
    #[property]
    collection: String,
    /// A query, as a `Document` or in extended JSON.
    #[property(default)]
    filter: Document,
    /// Documents in a page. Default: 10,000.
    #[property(default = PAGE_DOCUMENTS)]
    page_size: u32,
    source: Option<Collection<RawDocumentBuf>>,
    page: VecDeque<RawDocumentBuf>,
    last: Option<Bson>,
    bytes: u64,
    item: PhantomData<fn() -> T>,
}

impl<T> MongoReader<T> {
    /// Reads all of a collection.
    pub fn new(url: impl Into<String>, collection: impl Into<String>) -> Self {
        let (url, collection) = (url.into(), collection.into());
        let (filter, source, page, last, item) = Default::default();
        Self {
            url,
            collection,
            filter,
            page_size: PAGE_DOCUMENTS,
            source,
            page,
            last,
            bytes: 0,
            item,
        }
    }

    /// Sets the number of documents in a page.
    #[must_use]
    pub fn page_size(self, page_size: u32) -> Self {
        Self { page_size, ..self }
    }

    async fn next_page(&self) -> Result<VecDeque<RawDocumentBuf>> {
        let source = self.source.as_ref().context("the reader is not open")?;
        let by_id = doc! { "_id": 1 };
        let mut filter = self.filter.clone();
        if let Some(last) = &self.last {
            let is_another = doc! { "$ne": ["$_id", { "$literal": last }] };
            filter = doc! { "$and": [filter, { "$expr": is_another }] };
        }
        let mut find = source.find(filter).sort(by_id.clone()).hint(Hint::Keys(by_id));
        // `$gt` sees only ids of one type. A bound on the index sees them all.
        if let Some(last) = &self.last {
            find = find.min(doc! { "_id": last });
        }
        let mut cursor = find.limit(self.page_size.into()).batch_size(self.page_size).await?;
        let (mut page, mut bytes) = (VecDeque::new(), 0);
        while bytes < PAGE_BYTES && cursor.advance().await? {
            bytes += cursor.current().as_bytes().len();
            page.push_back(cursor.current().to_owned());
        }
        Ok(page)
    }

    fn place(&self) -> String {
        let id = self.last.as_ref().map_or_default(Bson::to_string);
        format!("collection {}, _id {id}", self.collection)
    }
}

impl<T: DeserializeOwned + 'static> ItemReader for MongoReader<T> {
    type Item = T;
    /// The last `_id`, in canonical extended JSON, in a list so that a null one counts.
    type Checkpoint = Vec<Value>;

    fn open(&mut self, from: Option<Vec<Value>>, _step: &StepContext) -> Result<()> {
        ensure!(self.page_size > 0, "`page_size` must be at least 1");
        self.last = from.into_iter().flatten().next().map(Bson::try_from).transpose()?;
        self.page.clear();
        let source = block_on(async {
            let source = connect(&self.url, &self.collection).await?;
            let database = source.client().database(&source.namespace().db);
            let found =
                database.list_collection_names().filter(doc! { "name": source.name() }).await?;
            ensure!(!found.is_empty(), "there is no collection `{}`", self.collection);
            Ok(source)
        });
        self.source = Some(source?);
        Ok(())
    }

    fn read(&mut self, _step: &StepContext) -> Result<Option<T>> {
        if self.page.is_empty() {
            let failed = || format!("cannot read the collection `{}`", self.collection);
            self.page = block_on(self.next_page()).with_context(failed).map_err(Fatal::wrap)?;
        }
        let Some(document) = self.page.pop_front() else { return Ok(None) };
        let id = || {
            Ok::<_, crate::Error>(
                document.get("_id")?.context("a document has no `_id`")?.try_into()?,
            )
        };
        self.last = Some(id().map_err(Fatal::wrap)?);
        self.bytes += document.as_bytes().len() as u64;
        let item = bson::deserialize_from_slice(document.as_bytes());
        Ok(Some(item.map_err(|error| MalformedRecord::new(self.place(), error))?))
    }

    fn checkpoint(&mut self) -> Result<Vec<Value>> {
        Ok(self.last.iter().cloned().map(Bson::into_canonical_extjson).collect())
    }

    fn origin(&self) -> Origin {
        Origin { place: Some(self.place()), record: None }
    }

    fn progress(&self) -> Progress {
        Progress { bytes: self.bytes, fraction: None }
    }
}
