//! A reader and a writer in memory, which restart as the real ones do.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::artifact::{ItemReader, ItemWriter, Undo};
use crate::{Artifact, Result, StepContext};

/// Reads the resource of type `Vec<T>`, which [`JobTest::items`](super::JobTest::items) gives.
#[derive(Artifact)]
pub struct VecReader<T: Send + Sync + 'static> {
    #[resource]
    items: Arc<Vec<T>>,
    next: usize,
}

impl<T: Clone + Send + Sync> ItemReader for VecReader<T> {
    type Item = T;
    type Checkpoint = usize;

    fn open(&mut self, from: Option<usize>, _step: &StepContext) -> Result<()> {
        self.next = from.unwrap_or(0);
        Ok(())
    }

    fn read(&mut self, _step: &StepContext) -> Result<Option<T>> {
        let item = self.items.get(self.next).cloned();
        self.next += usize::from(item.is_some());
        Ok(item)
    }

    fn checkpoint(&mut self) -> Result<usize> {
        Ok(self.next)
    }
}

/// Keeps the items that its step commits, for [`JobTest::written`](super::JobTest::written).
#[derive(Artifact)]
pub struct CollectingWriter<T> {
    #[resource]
    collected: Arc<Collected>,
    /// Its list in `collected`.
    list: usize,
    uncommitted: Vec<Box<dyn Any + Send>>,
    mark: usize,
    item: PhantomData<fn(T)>,
}

/// A list for each collecting writer.
#[derive(Default)]
pub(super) struct Collected(Mutex<Vec<Vec<Box<dyn Any + Send>>>>);

impl Collected {
    pub(super) fn all<T: Clone + 'static>(&self) -> Vec<T> {
        self.0.lock().iter().flatten().filter_map(|item| item.downcast_ref().cloned()).collect()
    }
}

impl<T: Clone + Send + 'static> ItemWriter for CollectingWriter<T> {
    type Item = T;
    /// Its list, and that list's length.
    type Checkpoint = (usize, usize);

    fn open(&mut self, from: Option<(usize, usize)>, _step: &StepContext) -> Result<()> {
        let mut lists = self.collected.0.lock();
        let (list, length) = from.unwrap_or((lists.len(), 0));
        let count = lists.len().max(list + 1);
        lists.resize_with(count, Vec::new);
        lists[list].truncate(length);
        self.list = list;
        self.uncommitted.clear();
        Ok(())
    }

    fn write(&mut self, items: &[T], _step: &StepContext) -> Result<()> {
        self.uncommitted.extend(items.iter().map(|item| Box::new(item.clone()) as _));
        Ok(())
    }

    fn checkpoint(&mut self) -> Result<(usize, usize)> {
        let list = &mut self.collected.0.lock()[self.list];
        list.append(&mut self.uncommitted);
        Ok((self.list, list.len()))
    }

    fn undoes(&self) -> Undo {
        Undo::Always
    }

    fn mark(&mut self) -> Result<()> {
        self.mark = self.uncommitted.len();
        Ok(())
    }

    fn undo(&mut self) -> Result<()> {
        self.uncommitted.truncate(self.mark);
        Ok(())
    }
}
