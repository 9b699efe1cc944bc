//! A step that runs SQL.

use diesel::connection::SimpleConnection;

use super::Parameters;
use super::script::Written;
use crate::artifact::Batchlet;
use crate::io::component::component;
use crate::{Context, Result, StepContext};

component! {
    /// Runs SQL statements, which commit together with the step.
    ///
    /// MySQL commits by itself at each statement that creates, alters or drops something.
    pub struct SqlBatchlet(
        /// One statement, or several with `;` between them.
        sql: String,
    ) {
        /// Values for `:name` in `sql`.
        parameters: Parameters,
    }
}

impl Batchlet for SqlBatchlet {
    type Outcome = ();

    fn process(&mut self, step: &StepContext) -> Result<()> {
        let connection = &mut *step.transaction()?;
        let script = Written::script(&self.sql, connection.dialect());
        // Only the database can tell where a trigger's or a procedure's body ends.
        if script.iter().all(|written| written.names.is_empty()) {
            return Ok(connection.batch_execute(&self.sql)?);
        }
        let parameters = self.parameters.clone().unwrap_or_default();
        for (index, written) in script.iter().enumerate() {
            parameters
                .bind(written, connection, step)
                .and_then(|statement| Ok(statement.execute(connection)?))
                .with_context(|| format!("statement {} ({}) failed", index + 1, written.verb))?;
        }
        Ok(())
    }
}
