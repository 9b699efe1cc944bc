//! What artifacts know of the step that runs them.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::values::{Transient, per_partition_name};
use super::{Fatal, JobContext, Key, Saved, StopSignal};
use crate::database::{Connection, Database, Session, Undone};
use crate::{BatchStatus, Counts, Error, Result};

/// The running step, or one partition of it.
pub struct StepContext {
    pub(crate) info: Arc<StepInfo>,
    pub(crate) counts: Cell<Counts>,
    pub(crate) position: Cell<u64>,
    pub(crate) ending: Cell<Option<BatchStatus>>,
    pub(crate) error: RefCell<Option<Rc<Error>>>,
    pub(crate) data: RefCell<StepData>,
    pub(crate) session: RefCell<Session>,
    guarding: Cell<bool>,
    /// The data as it was before the guarded call that has changed it.
    before_call: RefCell<Option<StepData>>,
    /// On a worker's thread nothing can be committed, so nothing may be stored.
    on_worker: bool,
}

/// What a step shares with its workers.
pub(crate) struct StepInfo {
    pub(crate) job: JobContext,
    pub(crate) name: String,
    pub(crate) execution_id: i64,
    pub(crate) token: String,
    pub(crate) turn: i64,
    pub(crate) properties: BTreeMap<String, String>,
    pub(crate) partition: Option<(usize, Saved)>,
    pub(crate) database: Database,
    pub(crate) stop: StopSignal,
    pub(crate) own: Own,
    pub(crate) discarded: DiscardedTokens,
}

pub(crate) type DiscardedTokens =
    Box<dyn Fn(&StepContext) -> Result<HashSet<String>> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Own {
    pub(crate) exit_status: Mutex<Option<String>>,
    transient: Transient,
}

/// What user code stores, with the step's next commit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StepData {
    #[serde(rename = "data", skip_serializing_if = "Saved::is_empty")]
    pub(crate) user: Saved,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) values: BTreeMap<String, Saved>,
    /// What a partition replaces when it succeeds.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) outputs: BTreeSet<String>,
}

/// The step's connection, on loan for one call.
pub type StepConnection<'a> = RefMut<'a, Connection>;

impl StepContext {
    pub(crate) fn new(info: Arc<StepInfo>, data: StepData) -> Self {
        Self {
            session: RefCell::new(Session::new(info.database.clone())),
            info,
            counts: Cell::default(),
            position: Cell::default(),
            ending: Cell::default(),
            error: RefCell::default(),
            data: RefCell::new(data),
            guarding: Cell::new(false),
            before_call: RefCell::default(),
            on_worker: false,
        }
    }

    pub(crate) fn for_worker(info: Arc<StepInfo>, data: StepData) -> Self {
        Self { on_worker: true, ..Self::new(info, data) }
    }

    /// The job that the step belongs to.
    pub fn job(&self) -> &JobContext {
        &self.info.job
    }

    /// The step's name, which its partitions share.
    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// The id of the step execution, which its partitions share.
    pub fn execution_id(&self) -> i64 {
        self.info.execution_id
    }

    /// Random hexadecimal digits that name this step's, or partition's, work. Restarts keep
    /// them; starting afresh does not. They suit temporary names and idempotency keys.
    pub fn token(&self) -> &str {
        &self.info.token
    }

    /// The [tokens](Self::token) of unfinished steps that nothing can restart, since their instance
    /// was abandoned or has completed. What is named after one can be deleted. This searches the
    /// repository, so ask only once you have found such a thing.
    pub fn discarded_tokens(&self) -> Result<HashSet<String>> {
        (self.info.discarded)(self)
    }

    /// A number that is greater for each later owner of this work: a restart, or a worker that
    /// takes a partition over. What keeps the greatest that it has seen can refuse a former owner.
    pub fn turn(&self) -> i64 {
        self.info.turn
    }

    /// The step's own `properties`.
    pub fn properties(&self) -> &BTreeMap<String, String> {
        &self.info.properties
    }

    /// Which partition this is, from 0.
    pub fn partition_index(&self) -> Option<usize> {
        self.info.partition.as_ref().map(|(index, _)| *index)
    }

    /// What the plan gave to this partition.
    pub fn partition<P: DeserializeOwned>(&self) -> Result<P> {
        self.info.partition.as_ref().context("this code does not run in a partition")?.1.read()
    }

    /// Where the step stands; in `after_step`, how it is about to end.
    pub fn status(&self) -> BatchStatus {
        self.ending.get().unwrap_or_else(|| self.job().status())
    }

    /// How many records of the input are committed, by this execution and those that it restarts.
    /// In `finish` and `close` after blocks, that includes a last chunk which is about to be stored.
    pub fn position(&self) -> u64 {
        self.position.get()
    }

    /// The counters of this execution alone, as of the last commit. For an earlier step's, see
    /// [`JobContext::totals`].
    pub fn counts(&self) -> Counts {
        self.counts.get()
    }

    /// The error that failed the step, as its artifact returned it.
    pub fn error(&self) -> Option<Rc<Error>> {
        self.error.borrow().clone()
    }

    /// The request to stop the job.
    pub fn stop(&self) -> &StopSignal {
        &self.info.stop
    }

    /// The step's exit status, if one has been set.
    pub fn exit_status(&self) -> Option<String> {
        self.info.own.exit_status.lock().clone()
    }

    /// Sets the step's exit status, which wins over a batchlet's result.
    pub fn set_exit_status(&self, status: impl Into<String>) {
        *self.info.own.exit_status.lock() = Some(status.into());
    }

    /// The step's persistent user data, from this execution or one that it restarts.
    pub fn data<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.data.borrow().user.get()
    }

    /// Sets the persistent user data. It commits, and rolls back, with the checkpoint.
    pub fn set_data<T: Serialize + ?Sized>(&self, data: &T) -> Result<()> {
        let data = Saved::of(data)?;
        self.change_data("store user data")?.user = data;
        Ok(())
    }

    /// A job value, as this step or an earlier one last set it.
    pub fn get<T: DeserializeOwned>(&self, key: Key<T>) -> Result<Option<T>> {
        match self.data.borrow().values.get(key.name) {
            Some(value) => value.read().map(Some),
            None => self.job().get(key),
        }
    }

    /// Sets a job value for later steps. It commits, and rolls back, with the checkpoint.
    ///
    /// Each partition has its own, which [`per_partition`](Self::per_partition) gathers.
    pub fn set<T: Serialize>(&self, key: Key<T>, value: &T) -> Result<()> {
        let value = Saved::of(value)?;
        self.change_data("set a job value")?.values.insert(key.name.to_owned(), value);
        Ok(())
    }

    /// What the partitions of this step, or of an earlier one, each set `key` to, in their order.
    ///
    /// It covers partitions that completed before a restart, which collectors do not.
    pub fn per_partition<T: DeserializeOwned>(&self, key: Key<T>) -> Result<Vec<T>> {
        match self.data.borrow().values.get(&per_partition_name(key.name)) {
            Some(values) => values.read(),
            None => self.job().per_partition(key),
        }
    }

    /// Works on the step's one `T`, which starts as the default and is not stored.
    pub fn transient<T: Default + Send + 'static, R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        self.info.own.transient.with(f)
    }

    /// Says that this partition replaces `output`. If another one does too, the step fails, since
    /// only the work of one would be left.
    pub fn declare_output(&self, output: impl ToString) {
        if self.info.partition.is_some() {
            self.data.borrow_mut().outputs.insert(output.to_string());
        }
    }

    /// The step's database: its `database`, or else the repository's.
    pub fn database(&self) -> &Database {
        &self.info.database
    }

    /// The chunk's transaction, begun if need be. It commits with the checkpoint.
    pub fn transaction(&self) -> Result<StepConnection<'_>> {
        self.check_on_own_thread("use the transaction")?;
        self.lend(Session::transaction)
    }

    /// The step's connection, for reading. It is inside the chunk's transaction if that has begun.
    pub fn connection(&self) -> Result<StepConnection<'_>> {
        self.lend(Session::connection)
    }

    /// Runs `call` so that a failure leaves nothing in the transaction, nor, if `with_data`, in
    /// the step's data.
    #[inline]
    pub(crate) fn guarded<T>(
        &self,
        with_data: bool,
        call: impl FnOnce() -> Result<T>,
    ) -> Result<T, Undone> {
        self.session.borrow_mut().guard();
        self.guarding.set(true);
        let result = call().and_then(|value| self.session.borrow_mut().keep().map(|()| value));
        self.guarding.set(false);
        let before = self.before_call.take();
        result.map_err(|error| {
            if let Some(before) = before.filter(|_| with_data) {
                self.data.replace(before);
            }
            self.session.borrow_mut().undo(error)
        })
    }

    fn change_data(&self, action: &str) -> Result<RefMut<'_, StepData>> {
        self.check_on_own_thread(action)?;
        let data = self.data.borrow_mut();
        if self.guarding.get() {
            self.before_call.borrow_mut().get_or_insert_with(|| data.clone());
        }
        Ok(data)
    }

    fn lend(&self, get: fn(&mut Session) -> Result<&mut Connection>) -> Result<StepConnection<'_>> {
        let mut session = self.session.try_borrow_mut().map_err(|_| {
            Fatal::wrap(anyhow!("the step's connection is already in use by this call"))
        })?;
        get(&mut session)?;
        let lent = RefMut::filter_map(session, Session::connected);
        lent.ok().context("the step has no connection")
    }

    fn check_on_own_thread(&self, action: &str) -> Result<()> {
        if self.on_worker {
            let refusal = anyhow!("a processor that runs on several threads cannot {action}");
            return Err(Fatal::wrap(refusal));
        }
        Ok(())
    }
}
