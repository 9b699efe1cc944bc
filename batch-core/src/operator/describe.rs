//! Jobs and executions as both the command line and the API present them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::Operator;
use crate::database::mask_passwords;
use crate::definition::{JobDefinition, ParameterDefinition};
use crate::{JobExecution, Result, StepExecution};

/// An execution, and whether its status can be believed.
#[derive(Serialize)]
pub(crate) struct Seen {
    #[serde(flatten)]
    pub(crate) execution: JobExecution,
    pub(crate) process_died: bool,
}

impl Seen {
    pub(crate) fn by(operator: &Operator, execution: JobExecution) -> Result<Self> {
        Ok(Self { process_died: operator.has_lost_its_process(&execution)?, execution })
    }
}

/// An execution in a history.
#[derive(Serialize)]
pub(crate) struct Listed {
    #[serde(flatten)]
    pub(crate) seen: Seen,
    /// The worker that has each remote partition, or had it last.
    pub(crate) workers: BTreeMap<String, String>,
}

impl Listed {
    pub(crate) fn all(operator: &Operator, executions: Vec<JobExecution>) -> Result<Vec<Self>> {
        let ids = Vec::from_iter(executions.iter().map(|it| it.id));
        let mut workers = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (execution, partition, worker) in operator.repository().workers(&ids)? {
            workers.entry(execution).or_default().insert(partition, worker);
        }
        let listed = executions.into_iter().map(|it| {
            let workers = workers.remove(&it.id).unwrap_or_default();
            Ok(Self { seen: Seen::by(operator, it)?, workers })
        });
        listed.collect()
    }
}

impl StepExecution {
    /// Its error, with its name, unless the execution's error already has it.
    pub(crate) fn error_beyond(&self, of_execution: &str) -> Option<String> {
        let error = self.error.as_ref().filter(|error| !of_execution.contains(*error))?;
        Some(format!("step `{}`: {error}", self.name))
    }
}

impl JobDefinition {
    /// The first paragraph of its doc comment, on one line.
    pub(crate) fn summary(&self) -> String {
        let paragraph = self.about.trim().split("\n\n").next().unwrap_or_default();
        paragraph.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn to_json(&self) -> Value {
        let parameters = Vec::from_iter(self.parameters.iter().map(|it| {
            json!({
                "name": it.name,
                "about": it.about,
                "type": it.type_name,
                "default": it.shown_default(),
                "required": it.required,
                "identifying": it.identifying,
                "secret": it.secret,
            })
        }));
        json!({ "name": self.launch_name, "about": self.about, "parameters": parameters })
    }
}

impl ParameterDefinition {
    /// Its type, without the `Option` around it.
    pub(crate) fn value_type(&self) -> &str {
        let optional = self.type_name.strip_circumfix("Option<", '>');
        optional.unwrap_or(self.type_name)
    }

    /// Its default, unless that is a secret.
    pub(crate) fn shown_default(&self) -> Option<String> {
        self.default.as_deref().filter(|_| !self.secret).map(mask_passwords)
    }
}
