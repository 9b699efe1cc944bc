//! Creates instances and executions. Launches take turns, so what one finds stays true until
//! it commits.

use std::fmt::Write;

use anyhow::ensure;
use jiff::Timestamp;

use super::job::OWNER_DIED;
use super::sequence::Sequence;
use super::{JobRecord, JobState, Repository, history, lease, now};
use crate::database::{Connection, Dialect, sql};
use crate::{JobExecution, Parameter, ParameterKind, Result};

/// What names an instance: the job, and its identifying parameters.
#[derive(PartialEq)]
pub(crate) struct Identity {
    pub(super) job: String,
    parameters: String,
}

impl Identity {
    /// Spring Batch 4's rendering, but escaped, so that no two sets of parameters collide.
    pub(crate) fn new(job: &str, parameters: &[Parameter]) -> Self {
        let escape = |text: &str| text.replace('\\', r"\\").replace(';', r"\;").replace('=', r"\=");
        let mut identifying: Vec<_> = parameters.iter().filter(|p| p.identifying).collect();
        identifying.sort_by(|a, b| a.name.encode_utf16().cmp(b.name.encode_utf16()));
        let rendered = identifying.iter().map(|parameter| {
            let value = match (parameter.kind, parameter.value.parse()) {
                (ParameterKind::Double, Ok(number)) => java_double(number),
                _ => escape(&parameter.value),
            };
            format!("{}={value};", escape(&parameter.name))
        });
        Self { job: job.to_owned(), parameters: rendered.collect() }
    }

    /// A second identity of an instance that has paths, which `parameters` give as their places.
    pub(crate) fn of_places(job: &str, parameters: &[Parameter]) -> Self {
        let Self { job, parameters } = Self::new(job, parameters);
        Self { job, parameters: parameters + "#places" }
    }

    pub(crate) fn has_parameters(&self) -> bool {
        !self.parameters.is_empty()
    }

    pub(super) fn key(&self) -> String {
        hash(&self.parameters)
    }
}

fn hash(text: &str) -> String {
    format!("{:x}", md5::compute(text))
}

/// As Java's `Double.toString` has it.
fn java_double(number: f64) -> String {
    if number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
        return format!("{number:?}");
    }
    let text = format!("{number:E}");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}

pub(crate) struct NewExecution<'a> {
    pub(crate) launch_name: &'a str,
    pub(crate) parameters: &'a [Parameter],
    /// The identities by which its instance is found from now on, beside any that it has.
    pub(crate) identities: Vec<&'a Identity>,
    pub(crate) state: JobState,
}

/// A launch's transaction.
pub(crate) struct Launching<'a> {
    repository: &'a Repository,
    pub(crate) connection: &'a mut Connection,
    /// The execution that it has created, and its owner's name.
    created: Option<(i64, String)>,
}

impl Repository {
    pub(crate) fn launch<T>(
        &self,
        mut decide: impl FnMut(&mut Launching) -> Result<T>,
    ) -> Result<T> {
        let take_turn = |connection: &mut Connection| {
            sql("UPDATE BATCH_SCHEMA SET VERSION = VERSION").execute(connection)
        };
        let launched = self.database.write_once(
            |connection| {
                take_turn(connection)?;
                let mut launching = Launching { repository: self, connection, created: None };
                Ok((decide(&mut launching)?, launching.created))
            },
            |connection, (_, created)| {
                let Some((execution, owner)) = created else { return Ok(false) };
                take_turn(connection)?;
                lease::is_held_by(connection, *execution, owner)
            },
        );
        Ok(launched?.0)
    }

    pub(crate) fn job_state(&self, execution: i64) -> Result<JobState> {
        self.read(|connection| state_of(connection, execution))
    }

    /// Asks what a launch would find, without taking a turn.
    pub(crate) fn look<T>(&self, ask: impl FnOnce(&mut Launching) -> Result<T>) -> Result<T> {
        self.read(|connection| ask(&mut Launching { repository: self, connection, created: None }))
    }
}

impl Launching<'_> {
    /// The newest execution of the newest instance with this identity.
    pub(crate) fn newest(&mut self, identity: &Identity) -> Result<Option<JobExecution>> {
        self.newest_instance(identity)?.map_or(Ok(None), |instance| self.newest_of(instance))
    }

    pub(crate) fn newest_instance(&mut self, identity: &Identity) -> Result<Option<i64>> {
        let instance = sql("SELECT JOB_INSTANCE_ID FROM BATCH_INSTANCE_IDENTITY
             WHERE JOB_NAME = ? AND IDENTITY_KEY = ? ORDER BY JOB_INSTANCE_ID DESC LIMIT 1");
        Ok(instance.bind(&identity.job).bind(identity.key()).first(self.connection)?)
    }

    /// Whether this identity is one of the instance's.
    pub(crate) fn names(&mut self, identity: &Identity, instance: i64) -> Result<bool> {
        let found = sql("SELECT JOB_INSTANCE_ID FROM BATCH_INSTANCE_IDENTITY
             WHERE JOB_INSTANCE_ID = ? AND IDENTITY_KEY = ?");
        Ok(found.bind(instance).bind(identity.key()).first::<i64>(self.connection)?.is_some())
    }

    pub(crate) fn newest_of(&mut self, instance: i64) -> Result<Option<JobExecution>> {
        let filter = super::ExecutionFilter::default().instance(instance).limit(1);
        Ok(history::executions(self.connection, &filter)?.pop())
    }

    /// Whether starting afresh would do something twice.
    pub(crate) fn has_committed_work(&mut self, instance: i64) -> Result<bool> {
        let step: Option<i64> = sql("SELECT S.STEP_EXECUTION_ID FROM BATCH_JOB_EXECUTION E
             JOIN BATCH_STEP_EXECUTION S ON S.JOB_EXECUTION_ID = E.JOB_EXECUTION_ID
             WHERE E.JOB_INSTANCE_ID = ? AND (S.COMMIT_COUNT > 0 OR S.STATUS = 'COMPLETED') LIMIT 1")
        .bind(instance)
        .first(self.connection)?;
        // A step that died may have committed in its own database, or as a batchlet, uncounted.
        let died: Vec<i64> = sql("SELECT S.STEP_EXECUTION_ID FROM BATCH_JOB_EXECUTION E
             JOIN BATCH_STEP_EXECUTION S ON S.JOB_EXECUTION_ID = E.JOB_EXECUTION_ID
             WHERE E.JOB_INSTANCE_ID = ? AND S.EXIT_MESSAGE = ?")
        .bind(instance)
        .bind(OWNER_DIED)
        .load(self.connection)?;
        died.into_iter().try_fold(step.is_some(), |found, step| {
            let state = history::step(self.connection, step)?.1?;
            Ok(found || state.elsewhere || state.finished.is_some())
        })
    }

    pub(crate) fn state_of(&mut self, execution: i64) -> Result<JobState> {
        state_of(self.connection, execution)
    }

    pub(crate) fn create_instance(&mut self, identity: &Identity) -> Result<i64> {
        let id = Sequence::Instance.next(self.connection)?;
        let taken: Option<i64> = sql(
            "SELECT JOB_INSTANCE_ID FROM BATCH_JOB_INSTANCE WHERE JOB_NAME = ? AND JOB_KEY = ?",
        )
        .bind(&identity.job)
        .bind(identity.key())
        .first(self.connection)?;
        let mut unique = identity.parameters.clone();
        if taken.is_some() {
            write!(unique, "#{id}")?;
        }
        sql("INSERT INTO BATCH_JOB_INSTANCE (JOB_INSTANCE_ID, VERSION, JOB_NAME, JOB_KEY)
             VALUES (?, 0, ?, ?)")
        .bind(id)
        .bind(&identity.job)
        .bind(hash(&unique))
        .execute(self.connection)?;
        self.add_identity(id, identity)?;
        Ok(id)
    }

    /// Unless the instance has it.
    fn add_identity(&mut self, instance: i64, identity: &Identity) -> Result<()> {
        let or_else = match self.connection.dialect() {
            Dialect::Mysql => "ON DUPLICATE KEY UPDATE JOB_NAME = JOB_NAME",
            _ => "ON CONFLICT DO NOTHING",
        };
        sql("INSERT INTO BATCH_INSTANCE_IDENTITY (JOB_INSTANCE_ID, JOB_NAME, IDENTITY_KEY)
             VALUES (?, ?, ?) ")
        .push(or_else)
        .bind(instance)
        .bind(&identity.job)
        .bind(identity.key())
        .execute(self.connection)?;
        Ok(())
    }

    pub(crate) fn create_execution(
        &mut self,
        instance: i64,
        new: &NewExecution,
    ) -> Result<JobRecord> {
        let (id, now) = (Sequence::Execution.next(self.connection)?, now());
        sql("INSERT INTO BATCH_JOB_EXECUTION (JOB_EXECUTION_ID, VERSION, JOB_INSTANCE_ID,
                 CREATE_TIME, STATUS, EXIT_CODE, EXIT_MESSAGE, LAST_UPDATED, JOB_CONFIGURATION_LOCATION)
             VALUES (?, 0, ?, ?, 'STARTING', 'UNKNOWN', '', ?, ?)")
        .bind(id)
        .bind(instance)
        .bind(now)
        .bind(now)
        .bind(new.launch_name)
        .execute(self.connection)?;
        sql("INSERT INTO BATCH_JOB_EXECUTION_CONTEXT (JOB_EXECUTION_ID, SHORT_CONTEXT) VALUES (?, ?)")
            .bind(id)
            .bind(serde_json::to_string(&new.state)?)
            .execute(self.connection)?;
        for parameter in new.parameters {
            self.store_parameter(id, parameter)?;
        }
        for identity in &new.identities {
            self.add_identity(instance, identity)?;
        }
        let owner = self.repository.owners.take(self.connection, id)?;
        self.created = Some((id, owner.name.clone()));
        Ok(JobRecord::new(self.repository.clone(), instance, id, owner))
    }

    fn store_parameter(&mut self, execution: i64, parameter: &Parameter) -> Result<()> {
        let (name, text) = (&parameter.name, parameter.value.as_str());
        ensure!(
            name.chars().count() <= 100,
            "the name of parameter `{name}` is over 100 characters"
        );
        ensure!(!text.contains('\0'), "parameter `{name}` holds a NUL, which cannot be stored");
        let (kind, text, long, double) = match (parameter.kind, text.parse(), text.parse::<f64>()) {
            (ParameterKind::Long, Ok(long), _) => ("LONG", "", long, 0.0),
            (ParameterKind::Double, _, Ok(double)) if double.is_finite() => {
                ("DOUBLE", "", 0, double)
            }
            _ => ("STRING", text, 0_i64, 0.0),
        };
        sql("INSERT INTO BATCH_JOB_EXECUTION_PARAMS (JOB_EXECUTION_ID, TYPE_CD, KEY_NAME,
                 STRING_VAL, DATE_VAL, LONG_VAL, DOUBLE_VAL, IDENTIFYING)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
        .bind(execution)
        .bind(kind)
        .bind(name)
        .bind(text)
        .bind(Timestamp::UNIX_EPOCH)
        .bind(long)
        .bind(double)
        .bind(if parameter.identifying { "Y" } else { "N" })
        .execute(self.connection)?;
        Ok(())
    }
}

fn state_of(connection: &mut Connection, execution: i64) -> Result<JobState> {
    let json: Option<String> =
        sql("SELECT SHORT_CONTEXT FROM BATCH_JOB_EXECUTION_CONTEXT WHERE JOB_EXECUTION_ID = ?")
            .bind(execution)
            .first(connection)?;
    super::state::parse(&json.unwrap_or_default(), || format!("execution {execution}"))
}
