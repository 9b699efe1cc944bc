//! Rows in memory, which know the position of each in their source.

use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::decode::{Decoder, Misfit};
use crate::artifact::{ItemReader, Origin, Progress};
use crate::io::sql::value::{Rows, Value};
use crate::{Fatal, MalformedRecord, Result, StepContext, anyhow};

/// Where an SQL reader stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RowCheckpoint {
    /// How many rows have been read.
    pub(super) rows: u64,
    /// The last row's key, with each column's name and direction.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) key: Vec<(String, Value<'static>)>,
    /// Of the rows that have been read, for a reader that resumes by count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) checksum: Option<u32>,
}

pub(super) struct Layout {
    /// The source, for messages.
    pub shown: String,
    pub decoder: Decoder,
    pub resume: Resume,
}

pub(super) enum Resume {
    After {
        names: Vec<String>,
        places: Vec<usize>,
    },
    /// By count, if the values at these places are as they were.
    Count {
        places: Vec<usize>,
    },
}

pub(super) struct Run<T> {
    layout: Arc<Layout>,
    decoder: Decoder,
    rows: Rows,
    next: usize,
    start: RowCheckpoint,
    /// The last checkpoint made, from which a checksum goes on.
    latest: RowCheckpoint,
    bytes_before: u64,
    item: PhantomData<fn() -> T>,
}

impl<T> Run<T> {
    pub(super) fn new(layout: Arc<Layout>, start: RowCheckpoint) -> Self {
        Self {
            decoder: layout.decoder.clone(),
            layout,
            rows: Rows::default(),
            next: 0,
            latest: start.clone(),
            start,
            bytes_before: 0,
            item: PhantomData,
        }
    }

    pub(super) fn left(&self) -> usize {
        self.rows.len() - self.next
    }

    /// The size of the next `rows`.
    pub(super) fn bytes(&self, rows: usize) -> usize {
        self.rows.offset(self.next + rows) - self.rows.offset(self.next)
    }

    /// Drops the rows that have been read, and adds a page after the others.
    pub(super) fn refill(&mut self, page: Rows) {
        let bytes_before = self.bytes_before + self.rows.offset(self.next) as u64;
        let mut rest = self.split_off(self.left());
        match rest.left() {
            0 => rest.rows = page,
            _ => rest.rows.extend(&page, 0..page.len()),
        }
        *self = Self { bytes_before, ..rest };
    }

    /// Moves past the next `rows`, and returns them.
    pub(super) fn split_off(&mut self, rows: usize) -> Self {
        let mut front = Self::new(self.layout.clone(), self.position());
        front.rows.extend(&self.rows, self.next..self.next + rows);
        self.next += rows;
        front
    }

    pub(super) fn position(&mut self) -> RowCheckpoint {
        let counted = (self.latest.rows - self.start.rows) as usize;
        if counted < self.next {
            self.latest.rows = self.start.rows + self.next as u64;
            match &self.layout.resume {
                Resume::After { names, places } => {
                    let key = self.rows.pick(self.next - 1, places).map(Value::into_owned);
                    self.latest.key = names.iter().cloned().zip(key).collect();
                }
                Resume::Count { places } => {
                    let (mut packed, mut values) = (Vec::new(), Vec::new());
                    for row in counted..self.next {
                        values.splice(.., self.rows.row(row));
                        places.iter().for_each(|&place| values[place].pack(&mut packed));
                    }
                    let mut sum =
                        crc32fast::Hasher::new_with_initial(self.latest.checksum.unwrap_or(0));
                    sum.update(&packed);
                    self.latest.checksum = Some(sum.finalize());
                }
            }
        }
        self.latest.clone()
    }

    /// Where the last row lies.
    fn place(&self) -> String {
        let place = format!("{} row {}", self.layout.shown, self.start.rows + self.next as u64);
        match (&self.layout.resume, self.next.checked_sub(1)) {
            (Resume::After { places, .. }, Some(row)) => {
                let key: Vec<_> = self.rows.pick(row, places).map(|it| it.to_string()).collect();
                format!("{place} (key {})", key.join(", "))
            }
            _ => place,
        }
    }

    #[cold]
    fn explain(&self, misfit: &Misfit) -> crate::Error {
        match misfit.column {
            _ if misfit.always => Fatal::wrap(anyhow!("{}: {misfit}", self.layout.shown)),
            Some(column) => {
                let problem = format!("`{}`: {misfit}", self.decoder.names[column]);
                MalformedRecord::new(self.place(), problem).into()
            }
            None => MalformedRecord::new(self.place(), misfit).into(),
        }
    }
}

impl<T: DeserializeOwned + 'static> ItemReader for Run<T> {
    type Item = T;
    type Checkpoint = RowCheckpoint;

    fn open(&mut self, _: Option<RowCheckpoint>, _: &StepContext) -> Result<()> {
        (self.next, self.latest) = (0, self.start.clone());
        Ok(())
    }

    #[inline]
    fn read(&mut self, _: &StepContext) -> Result<Option<T>> {
        if self.left() == 0 {
            return Ok(None);
        }
        self.next += 1;
        let item = self.decoder.decode(&self.rows.row(self.next - 1));
        item.map(Some).map_err(|misfit| self.explain(&misfit))
    }

    fn checkpoint(&mut self) -> Result<RowCheckpoint> {
        Ok(self.position())
    }

    fn repeats_failed_read(&self) -> bool {
        false
    }

    fn origin(&self) -> Origin {
        let record = self.next.checked_sub(1).map(|row| {
            let pairs = self.decoder.names.iter().zip(self.rows.row(row));
            serde_json::to_string(&pairs.collect::<std::collections::BTreeMap<_, _>>())
        });
        Origin { place: Some(self.place()), record: record.and_then(Result::ok) }
    }

    fn progress(&self) -> Progress {
        Progress { bytes: self.bytes_before + self.rows.offset(self.next) as u64, fraction: None }
    }
}
