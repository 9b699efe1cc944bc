//! Decides which instance a launch or restart runs, and starts it.
//!
//! The job is bound first, so a wrong parameter is refused before anything is stored.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::anyhow;
use parking_lot::Mutex;

use super::handle::Permit;
use super::paths::Places;
use super::request::{Mode, Wanted};
use super::{JobHandle, Launch, Operator, OperatorError, Restart, Result, check, secrets};
use crate::artifact::JobInfo;
use crate::definition::{Bound, JobDefinition};
use crate::engine::{Run, StepPreview, Workers, preview, run_job};
use crate::repository::{Identity, JobRecord, JobState, Launching, NewExecution};
use crate::{BatchStatus, JobContext, JobExecution, Parameter};

/// A bound job that has no execution yet.
pub(super) struct Prepared {
    job: JobDefinition,
    bound: Bound,
    /// The parameters as they are stored.
    masked: Vec<Parameter>,
    /// Its identity by the text of those.
    pub(super) written: Identity,
    places: Places,
    /// Its identities by where its paths lead, if it has any: resolved, then unresolved.
    placed: Vec<Identity>,
    /// Whether a restart has given again every path that goes through a link.
    confirms_links: bool,
    redo: BTreeSet<String>,
    permit: Permit,
    workers: Option<Arc<dyn Workers>>,
}

/// A new execution, and what the one before it left.
type Created = (JobRecord, JobState);

impl Operator {
    pub(super) fn launch_instance(&self, launch: Launch) -> Result<JobHandle> {
        let job = match launch.job {
            Wanted::Named(name) => self.job(&name)?,
            Wanted::Unfit(error) => return Err(OperatorError::Invalid(error)),
            Wanted::Typed(job) => {
                self.0.jobs.write().insert(job.launch_name, (*job).clone());
                *job
            }
        };
        let prepared = self.prepare(job, launch.parameters)?;
        let created = match self.create_for(&prepared, launch.mode) {
            // Its process may have died, which can take as long as a lease to learn.
            Err(OperatorError::AlreadyRunning { execution }) => {
                self.repository().recover(execution)?;
                self.create_for(&prepared, launch.mode)
            }
            created => created,
        }?;
        self.spawn(prepared, created)
    }

    fn create_for(&self, prepared: &Prepared, mode: Mode) -> Result<Created> {
        self.repository().launch(|launching| {
            let identity = prepared.identity(launching)?;
            let last = if mode == Mode::Always { None } else { launching.newest(identity)? };
            // A purged instance hides older ones, as it did while it was there.
            let is_newest = |instance| last.as_ref().is_none_or(|it| it.instance_id < instance);
            let purged = launching.purged(identity)?.filter(|it| is_newest(it.instance));
            match (last, purged) {
                (Some(JobExecution { id, status, .. }), _) if status.is_running() => {
                    return Ok(Err(OperatorError::AlreadyRunning { execution: id }));
                }
                (_, Some(purged)) if mode == Mode::IfNoneToResume && identity.has_parameters() => {
                    let execution = purged.execution;
                    return Ok(Err(match purged.status {
                        BatchStatus::Abandoned => OperatorError::Abandoned { execution },
                        _ => OperatorError::AlreadyComplete { execution },
                    }));
                }
                (Some(last), None) if mode == Mode::IfNoneToResume => {
                    if identity.has_parameters() {
                        let is_same = prepared.placed.contains(identity);
                        return match prepared.places.doubt(last.id, |_| is_same) {
                            Some(doubt) => Ok(Err(prepared.refusal(&last).unwrap_or(doubt))),
                            None => prepared.resume(launching, &last),
                        };
                    }
                    if prepared.refusal(&last).is_none()
                        && launching.has_committed_work(last.instance_id)?
                    {
                        return Ok(Err(OperatorError::Unfinished { execution: last.id }));
                    }
                }
                // Resuming it after this one has run would do its work twice.
                (Some(last), None) if refusal_by_status(&last).is_none() => {
                    launching.abandon(last.id)?;
                }
                _ => {}
            }
            let instance = launching.create_instance(&prepared.written)?;
            prepared.create(launching, instance, JobState::default()).map(Ok)
        })?
    }

    pub(super) fn restart_execution(&self, restart: Restart) -> Result<JobHandle> {
        let earlier = self.settled(self.execution(restart.execution)?)?;
        let prepared = self.prepare_restart(&earlier, restart)?;
        let created = self.repository().launch(|launching| {
            let newest = launching.newest_of(earlier.instance_id)?;
            let newest = newest.ok_or(OperatorError::NoSuchExecution { execution: earlier.id })?;
            match superseded(&earlier, newest.id) {
                Some(refusal) => Ok(Err(refusal)),
                None => prepared.resume(launching, &newest),
            }
        })??;
        self.spawn(prepared, created)
    }

    pub(super) fn preview_execution(&self, restart: Restart) -> Result<Vec<StepPreview>> {
        let mut earlier = self.execution(restart.execution)?;
        if self.has_lost_its_process(&earlier)? {
            earlier.status = BatchStatus::Failed;
        }
        let prepared = self.prepare_restart(&earlier, restart)?;
        prepared.refusal(&earlier).map_or(Ok(()), Err)?;
        let (repository, plan) = (self.repository(), &prepared.bound.plan);
        let run = Run::new(repository.clone(), plan.rules, prepared.redo.clone(), Vec::new());
        let state = repository.job_state(earlier.id)?;
        Ok(preview(&run, plan, earlier.instance_id, begin_at(&run, &state.restart_at))?)
    }

    pub(super) fn prepare(
        &self,
        job: JobDefinition,
        parameters: BTreeMap<String, String>,
    ) -> Result<Prepared> {
        let permit = self.0.running.permit()?;
        let mut bound =
            check::bind(&job, parameters, &self.0.system_properties, &self.0.resources)?;
        if let Some(adjust) = &self.0.adjust {
            adjust(&mut bound.plan).map_err(OperatorError::Invalid)?;
        }
        let masked: Vec<_> =
            bound.parameters.iter().map(|parameter| secrets::mask(&job, parameter)).collect();
        #[cfg(feature = "temporal")]
        let workers = self.workers_for(&job, &bound.plan)?;
        #[cfg(not(feature = "temporal"))]
        let workers = None;
        let places = Places::new(&bound.paths, self.database());
        let (written, placed) =
            (Identity::new(job.name, &masked), places.identities(job.name, &masked));
        Ok(Prepared {
            job,
            bound,
            masked,
            written,
            places,
            placed,
            confirms_links: false,
            redo: BTreeSet::new(),
            permit,
            workers,
        })
    }

    fn prepare_restart(&self, earlier: &JobExecution, restart: Restart) -> Result<Prepared> {
        let newest = self.executions_of(earlier.instance_id)?.first().map_or(earlier.id, |e| e.id);
        if let Some(refusal) = superseded(earlier, newest).or(refusal_by_status(earlier)) {
            return Err(refusal);
        }
        let job = self.job(&earlier.launch_name)?;
        let mut parameters = restart.parameters.clone();
        for Parameter { name, value, .. } in
            earlier.parameters.iter().filter(|_| restart.keeps_parameters)
        {
            if !parameters.contains_key(name) {
                let value = secrets::reveal(&job, name, value).map_err(OperatorError::Invalid)?;
                parameters.insert(name.clone(), value);
            }
        }
        let prepared = self.prepare(job, parameters.clone())?;
        let confirms_links = prepared.places.linked().all(|it| restart.parameters.contains_key(it));
        let prepared = Prepared { redo: restart.redo, confirms_links, ..prepared };

        // A default that the job has gained since is no change.
        let mut stated = prepared.masked.clone();
        stated.retain(|new| {
            parameters.contains_key(&new.name) || earlier.parameter(&new.name).is_some()
        });
        let is_same = self.leads_to(&prepared.places, &stated, earlier)?;
        if !is_same
            && Identity::new(&earlier.job_name, &stated)
                != Identity::new(&earlier.job_name, &earlier.parameters)
        {
            return Err(OperatorError::Invalid(anyhow!(
                "a restart cannot change an identifying parameter, since that names another \
                 instance; launch that one instead"
            )));
        }
        let confirmed = |name: &str| {
            is_same || restart.parameters.contains_key(name) || earlier.parameter(name).is_none()
        };
        prepared.places.doubt(earlier.id, confirmed).map_or(Ok(()), Err)?;
        for step in &prepared.redo {
            prepared.bound.plan.check_step(step).map_err(OperatorError::Invalid)?;
        }
        Ok(prepared)
    }

    /// Whether these parameters have paths, which lead where those of the execution did.
    pub(super) fn leads_to(
        &self,
        places: &Places,
        parameters: &[Parameter],
        execution: &JobExecution,
    ) -> crate::Result<bool> {
        for placed in places.identities(&execution.job_name, parameters) {
            if self.repository().look(|it| it.names(&placed, execution.instance_id))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn spawn(&self, prepared: Prepared, (record, state): Created) -> Result<JobHandle> {
        let Prepared { job, bound: Bound { plan, parameters, .. }, redo, permit, workers, .. } =
            prepared;
        permit.stops_with(record.stop());
        let run = Run::new(
            self.repository().clone(),
            plan.rules,
            redo,
            secrets::hidden(&job, &parameters),
        )
        .with_workers(workers);
        let context = JobContext::new(JobInfo {
            name: job.name.to_owned(),
            instance_id: record.instance_id,
            execution_id: record.id,
            parameters: parameters.into_iter().map(|p| (p.name, p.value)).collect(),
            properties: plan.properties.clone(),
            resources: self.0.resources.clone(),
            stop: record.stop().clone(),
            values: Mutex::new(state.values),
            ending: Mutex::default(),
            is_remote: false,
        });
        let (operator, id) = (self.clone(), record.id);
        JobHandle::spawn(id, permit, move || {
            run_job(&run, &plan, &context, record, begin_at(&run, &state.restart_at))?;
            operator.execution(id)
        })
    }
}

impl Prepared {
    /// The identity that decides: that of its places if an instance has had it, else its text's.
    fn identity(&self, launching: &mut Launching) -> crate::Result<&Identity> {
        // Without a link the two are the same.
        for it in self.placed.chunk_by(|a, b| a == b).map(|same| &same[0]) {
            if launching.newest_instance(it)?.is_some() || launching.purged(it)?.is_some() {
                return Ok(it);
            }
        }
        Ok(&self.written)
    }

    fn refusal(&self, last: &JobExecution) -> Option<OperatorError> {
        let fixed = !self.bound.plan.restartable;
        refusal_by_status(last)
            .or(fixed.then_some(OperatorError::NotRestartable { execution: last.id }))
    }

    pub(super) fn resume(
        &self,
        launching: &mut Launching,
        last: &JobExecution,
    ) -> crate::Result<Result<Created>> {
        if let Some(refusal) = self.refusal(last) {
            return Ok(Err(refusal));
        }
        let state = launching.state_of(last.id)?;
        // A link may have moved on to another instance's file, whose place this one must not take.
        let placed = self.placed.iter().skip(usize::from(!self.confirms_links));
        self.create_at(placed, launching, last.instance_id, state).map(Ok)
    }

    pub(super) fn create(
        &self,
        launching: &mut Launching,
        instance: i64,
        left: JobState,
    ) -> crate::Result<Created> {
        self.create_at(self.placed.iter(), launching, instance, left)
    }

    fn create_at<'a>(
        &'a self,
        placed: impl Iterator<Item = &'a Identity>,
        launching: &mut Launching,
        instance: i64,
        left: JobState,
    ) -> crate::Result<Created> {
        let state = JobState { values: left.values.clone(), restart_at: None };
        let mut identities =
            Vec::from_iter(placed.chain(self.placed.first().map(|_| &self.written)));
        identities.dedup();
        let (launch_name, parameters) = (self.job.launch_name, &self.masked);
        let new = NewExecution { launch_name, parameters, identities, state };
        Ok((launching.create_execution(instance, &new)?, left))
    }
}

/// The element that a `stop` named, unless a step to redo may lie before it.
fn begin_at<'a>(run: &Run, restart_at: &'a Option<String>) -> Option<&'a str> {
    restart_at.as_deref().filter(|_| !run.redoes_steps())
}

fn superseded(execution: &JobExecution, newest: i64) -> Option<OperatorError> {
    (execution.id != newest)
        .then_some(OperatorError::NotMostRecent { execution: execution.id, newest })
}

fn refusal_by_status(last: &JobExecution) -> Option<OperatorError> {
    let execution = last.id;
    match last.status {
        BatchStatus::Failed | BatchStatus::Stopped => None,
        BatchStatus::Completed => Some(OperatorError::AlreadyComplete { execution }),
        BatchStatus::Abandoned => Some(OperatorError::Abandoned { execution }),
        BatchStatus::Starting | BatchStatus::Started | BatchStatus::Stopping => {
            Some(OperatorError::AlreadyRunning { execution })
        }
    }
}
