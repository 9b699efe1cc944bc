//! The checkpoint of a step whose database is not the repository's.
//!
//! It commits there, with the chunk, in one row of `BATCH_CHECKPOINT`, and is then copied to the
//! repository. A restart believes the row, and refuses one that is missing or behind the copy.

use std::borrow::Cow;

use anyhow::{Context, ensure};
use diesel::result::DatabaseErrorKind::UniqueViolation;
use diesel::result::Error::DatabaseError;
use serde::{Deserialize, Serialize};

use super::{Commit, Displaced, StepState, schema, state, step};
use crate::artifact::Saved;
use crate::database::{Connection, Database, Session, sql};
use crate::text::AFRESH;
use crate::{Counts, Result, Skip};

pub(super) struct Outpost {
    database: Database,
    token: String,
    step: i64,
    /// The owner that may commit, once it has claimed the row.
    turn: i64,
}

/// The last commit, whole, so that a copy that a crash prevented can be made later.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry<'a> {
    /// The step execution that made it.
    pub(super) step: i64,
    pub(super) state: Cow<'a, StepState>,
    counts: Counts,
    skips: Cow<'a, [Skip]>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    collected: Cow<'a, [Saved]>,
}

impl Entry<'_> {
    pub(super) fn commit(&self) -> Commit<'_> {
        Commit {
            state: &self.state,
            counts: self.counts,
            skips: &self.skips,
            collected: &self.collected,
        }
    }
}

impl Outpost {
    pub(super) fn new(database: Database, token: &str, step: i64, turn: i64) -> Self {
        Self { database, token: token.to_owned(), step, turn }
    }

    /// Takes the row from its last owner, and returns its commit if `copy` is behind that.
    ///
    /// `is_owner` asks the repository. It is asked before each change and at the end, so that an
    /// owner that was displaced meanwhile neither takes the row back nor goes on.
    pub(super) fn claim(
        &self,
        copy: &StepState,
        is_owner: impl Fn() -> Result<()>,
    ) -> Result<Option<Entry<'static>>> {
        let mut connection = self.database.connect()?;
        if copy.commits == 0 {
            schema::create_checkpoint_table(&mut connection)
                .with_context(|| format!("cannot create BATCH_CHECKPOINT in {}", self.database))?;
        }
        loop {
            let row = match connection.has_table("BATCH_CHECKPOINT")? {
                true => self.row(&mut connection)?,
                false => None,
            };
            is_owner()?;
            let commits = row.as_ref().map_or(0, |(_, commits, _)| commits.unsigned_abs());
            ensure!(
                commits >= copy.commits,
                "{} has {commits} of this step's {} commits, so it is another database, or one \
                 restored from a backup; name the right one, or {AFRESH}",
                self.database,
                copy.commits
            );
            let change = match row {
                Some((owner, _, json)) if owner == self.turn => {
                    let of = || format!("this step in {}", self.database);
                    return (commits > copy.commits).then(|| state::parse(&json, of)).transpose();
                }
                Some((owner, ..)) => {
                    step::label(copy, owner).evict(&self.database);
                    sql("UPDATE BATCH_CHECKPOINT SET STEP_EXECUTION_ID = ?
                         WHERE TOKEN = ? AND STEP_EXECUTION_ID = ?")
                    .bind(self.turn)
                    .bind(&self.token)
                    .bind(owner)
                }
                None => {
                    sql("INSERT INTO BATCH_CHECKPOINT (TOKEN, STEP_EXECUTION_ID, COMMITS, CONTEXT)
                     VALUES (?, ?, 0, '')")
                    .bind(&self.token)
                    .bind(self.turn)
                }
            };
            self.database.write(|connection| match change.clone().execute(connection) {
                // The next look shows who has it.
                Ok(_) | Err(DatabaseError(UniqueViolation, _)) => Ok(()),
                Err(error) => Err(error.into()),
            })?;
        }
    }

    fn row(&self, connection: &mut Connection) -> Result<Option<(i64, i64, String)>> {
        let row =
            sql("SELECT STEP_EXECUTION_ID, COMMITS, CONTEXT FROM BATCH_CHECKPOINT WHERE TOKEN = ?");
        Ok(row.bind(&self.token).first(connection)?)
    }

    /// Stores the commit as the last statement of the step's transaction, and commits that.
    pub(super) fn commit(&self, session: &mut Session, commit: &Commit) -> Result<()> {
        let Commit { state, counts, skips, collected } = *commit;
        let entry = Entry {
            step: self.step,
            state: Cow::Borrowed(state),
            counts,
            skips: skips.into(),
            collected: collected.into(),
        };
        let stored = sql("UPDATE BATCH_CHECKPOINT SET COMMITS = ?, CONTEXT = ?
             WHERE TOKEN = ? AND STEP_EXECUTION_ID = ? AND COMMITS = ?")
        .bind(state.commits)
        .bind(serde_json::to_string(&entry)?)
        .bind(&self.token)
        .bind(self.turn)
        .bind(state.commits - 1);
        ensure!(stored.execute(session.transaction()?)? == 1, Displaced);
        session.commit_or_find_out(|connection| {
            let lock = sql("UPDATE BATCH_CHECKPOINT SET COMMITS = COMMITS WHERE TOKEN = ?");
            lock.bind(&self.token).execute(connection)?;
            let row = self.row(connection)?.filter(|(owner, ..)| *owner == self.turn);
            Ok(row.ok_or(Displaced)?.1.unsigned_abs() == state.commits)
        })
    }

    /// Removes the row of a step that has completed. One that stays does no harm.
    pub(super) fn leave(&self) {
        let delete = sql("DELETE FROM BATCH_CHECKPOINT WHERE TOKEN = ?").bind(&self.token);
        drop(self.database.connect().map(|mut connection| delete.execute(&mut connection)));
    }
}
