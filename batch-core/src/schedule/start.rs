//! Starts the fires that wait, and follows their jobs to the end.
//!
//! A fire is claimed in the transaction that creates its execution. If that execution dies before
//! its job has begun, the fire waits again, for any clock.

use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;

use super::due::PAST_DEADLINE;
use super::entry::is_paused;
use super::task::reveal;
use super::{Fire, Problem, Result, Scheduler, Tick};
use crate::artifact::StopSignal;
use crate::database::Connection;
use crate::operator::scheduling::{Attempt, FireRow, FireState, ScheduleRow};
use crate::operator::{Claim, JobHandle};
use crate::{BatchStatus, OperatorError};

type Job = (FireRow, JobHandle, StopSignal);

/// The jobs that this scheduler started, and that may still run.
#[derive(Default)]
pub(super) struct Started {
    jobs: Vec<Job>,
    closed: bool,
}

impl Started {
    fn count(&mut self) -> usize {
        self.jobs.retain(|(_, job, _)| !job.ends_within(Duration::ZERO));
        self.jobs.len()
    }
}

impl Scheduler {
    /// Fails the jobs whose processes have died, and decides what follows each job that has ended.
    pub(super) fn follow_running(&self, tick: &mut Tick) -> Result<()> {
        for FireRow { schedule, attempt, .. } in self.operator.read_schedules(FireRow::running)? {
            if let Some(Attempt { execution, .. }) = attempt
                && let Err(error) = self.operator.fail_if_dead(execution)
            {
                tick.problems.push(Problem::new(&schedule, error));
            }
        }
        let running = self
            .operator
            .read_schedules(|connection| FireRow::in_state(connection, FireState::Running))?;
        let ended = running.into_iter().filter_map(|fire| Some((after_job(&fire)?, fire)));
        self.change(ended.collect())?.into_iter().for_each(|fire| tick.note(fire));
        Ok(())
    }

    pub(super) fn start_waiting(&self, now: Timestamp, tick: &mut Tick) -> Result<()> {
        let _turn = self.here.starting.lock();
        let waiting = self
            .operator
            .read_schedules(|connection| FireRow::in_state(connection, FireState::Waiting))?;
        let (mut given_up, mut held_up) = (Vec::new(), HashSet::new());
        for fire in waiting {
            let too_late = fire.expires_at.is_some_and(|deadline| now > deadline);
            if too_late && fire.instance.is_none() {
                given_up.push((closed(&fire, FireState::Missed, PAST_DEADLINE), fire));
            } else if !self.has_room()? || fire.runs_alone && held_up.contains(&fire.key) {
                tick.waiting += 1;
            } else if !self.operator.read_schedules(|connection| is_wanted(connection, &fire))? {
                let reason = "its schedule was paused or removed while it waited";
                given_up.push((closed(&fire, FireState::Skipped, reason), fire));
            } else {
                held_up.insert(fire.key.clone());
                match self.launch(&fire) {
                    Ok(Some((job, stop))) => {
                        tick.started.push(Fire::started(fire.clone(), job.id()));
                        self.here.started.lock().jobs.push((fire, job, stop));
                    }
                    Ok(None) => tick.waiting += 1,
                    Err(error @ (OperatorError::Repository(_) | OperatorError::ShuttingDown)) => {
                        return Err(error);
                    }
                    Err(refusal) if refusal.is_refusal() => {
                        given_up
                            .push((closed(&fire, FireState::Ended, &refusal.to_string()), fire));
                    }
                    Err(error) => tick.problems.push(Problem::new(&fire.schedule, error)),
                }
            }
        }
        self.change(given_up)?.into_iter().for_each(|fire| tick.note(fire));
        Ok(())
    }

    fn has_room(&self) -> Result<bool> {
        let mut started = self.here.started.lock();
        if started.closed {
            Err(OperatorError::ShuttingDown)
        } else {
            Ok(started.count() < self.limit)
        }
    }

    fn launch(&self, fire: &FireRow) -> Result<Option<(JobHandle, StopSignal)>> {
        // Looking first keeps a fire that must wait from taking the launch lock at every tick.
        if !self.operator.read_schedules(|connection| fire.is_free(connection))? {
            return Ok(None);
        }
        let job = self.operator.job(&fire.task)?;
        let parameters = reveal(&job, &fire.parameters)?;
        self.operator.launch_claimed(job, parameters, fire)
    }

    /// Makes each change, given as (new, old), unless another clock has been there. Gives those made.
    fn change(&self, changes: Vec<(FireRow, FireRow)>) -> Result<Vec<FireRow>> {
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        self.operator.change_schedules(|connection| {
            let mut made = Vec::new();
            for (new, old) in &changes {
                if old.is_current(connection)? {
                    new.update(connection)?;
                    made.push(new.clone());
                }
            }
            Ok(made)
        })
    }

    /// Waits until every job that this scheduler has started has ended.
    pub fn wait(&self) {
        while self.here.started.lock().count() > 0 {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Starts no more jobs, stops this scheduler's jobs at their checkpoints, and waits for them.
    ///
    /// The next clock takes up a job that had reached no step, or whose schedule asks for restarts.
    pub fn shutdown(&self) -> Result<()> {
        // A tick may be waiting for the database, which on SQLite one of the jobs may hold.
        let mut jobs = self.stop_jobs();
        let _turn = self.here.starting.lock();
        jobs.extend(self.stop_jobs());
        let ended: Vec<_> = jobs.into_iter().map(|(fire, job, _)| (fire, job.wait())).collect();
        for (fire, execution) in ended {
            // An end that could not be recorded counts as a crash.
            let Ok(execution) = execution else { continue };
            if execution.status == BatchStatus::Stopped
                && (fire.restarts_left > 0 || self.operator.steps(execution.id)?.is_empty())
            {
                let again = FireRow {
                    instance: Some(execution.instance_id),
                    reason: Some(format!("its clock shut down during execution {}", execution.id)),
                    ..fire
                };
                self.operator.change_schedules(|connection| again.update(connection))?;
            }
        }
        Ok(())
    }

    fn stop_jobs(&self) -> Vec<Job> {
        let mut started = self.here.started.lock();
        started.closed = true;
        started.count();
        let jobs = std::mem::take(&mut started.jobs);
        drop(started);
        jobs.iter().for_each(|(_, _, stop)| stop.request());
        jobs
    }
}

impl Claim for FireRow {
    fn instance(&self) -> Option<i64> {
        self.instance
    }

    fn is_free(&self, connection: &mut Connection) -> crate::Result<bool> {
        Ok(self.is_current(connection)?
            && !(self.runs_alone && Self::running_for(connection, &self.key)?.is_some()))
    }

    fn take(&self, connection: &mut Connection, instance: i64) -> crate::Result<()> {
        Self { state: FireState::Running, instance: Some(instance), ..self.clone() }
            .update(connection)
    }
}

fn is_wanted(connection: &mut Connection, fire: &FireRow) -> crate::Result<bool> {
    Ok(ScheduleRow::named(connection, &fire.schedule)?.is_some_and(|row| !is_paused(&row.text)))
}

fn closed(fire: &FireRow, state: FireState, reason: &str) -> FireRow {
    // One that has run keeps the outcome of its job.
    let has_run = fire.attempt.is_some_and(|attempt| attempt.started_at.is_some());
    let state = if has_run { FireState::Ended } else { state };
    FireRow { state, reason: Some(reason.to_owned()), ..fire.clone() }
}

/// What a fire becomes, if its job has ended.
fn after_job(fire: &FireRow) -> Option<FireRow> {
    let again = |restarts_left, reason| {
        Some(FireRow {
            state: FireState::Waiting,
            reason: Some(reason),
            restarts_left,
            ..fire.clone()
        })
    };
    match fire.attempt {
        Some(attempt) if attempt.status.is_running() => None,
        Some(Attempt { execution, status: BatchStatus::Failed, started_at: None, .. }) => {
            again(fire.restarts_left, format!("execution {execution} died before its job began"))
        }
        Some(Attempt { execution, status: BatchStatus::Failed, crashed: true, .. }) => {
            let reason = format!("the process died during execution {execution}");
            match fire.restarts_left {
                ..=0 => Some(closed(fire, FireState::Ended, &reason)),
                left => again(left - 1, reason),
            }
        }
        _ => Some(FireRow { state: FireState::Ended, ..fire.clone() }),
    }
}
