//! Runs a statement for each item.

use super::deferred::DeferredKeys;
use super::encode::{Format, Leeway, RowEncoder, Slot};
use super::kind::Kind;
use super::send::{Sender, Way};
use super::{State, serde_writer};
use crate::database::{Connection, Dialect};
use crate::io::component::component;
use crate::io::sql::Parameters;
use crate::io::sql::fields::Fields;
use crate::io::sql::script::Written;
use crate::{Context, Result, StepContext};

component! {
    /// Runs one prepared statement for each item.
    ///
    /// `:name` stands for the item's field, and `:1`, `:2` and so on for a tuple's values. A row
    /// that the database refuses is a [`RejectedRow`](super::RejectedRow).
    pub struct SqlWriter<T>(
        /// The statement.
        sql: String,
    ) -> State<Prepared, T> {
        /// Values for the names that are not the item's fields.
        parameters: Parameters,
        /// Whether an item that changes no row is an error. Default: true of UPDATE and DELETE.
        must_match: bool,
        /// Whether to leave deferrable constraints until the commit, where a violation cannot be
        /// skipped or traced to its item. Default: false.
        defer_constraints: bool,
    }
}

struct Prepared {
    written: Written,
    casts: Vec<Option<String>>,
    dialect: Dialect,
}

serde_writer!(SqlWriter);

impl<T> SqlWriter<T> {
    fn look_up(&self, connection: &mut Connection) -> Result<Prepared> {
        let dialect = connection.dialect();
        let written = Written::one(&self.sql, dialect)?;
        Ok(Prepared { casts: written.casts(connection)?, written, dialect })
    }

    fn plan(&self, prepared: &Prepared, first: &Fields, step: &StepContext) -> Result<Sender> {
        let Prepared { written, casts, dialect } = prepared;
        let parameters = self.parameters.clone().unwrap_or_default();
        let slot = |(name, cast): (&String, &Option<String>)| {
            let is_field = first.names.iter().any(|field| field == name);
            let constant = (!is_field).then(|| parameters.get(name, step)).transpose();
            Ok(Slot {
                field: name.clone(),
                constant: constant.with_context(|| {
                    format!("the item has no field `{name}`; it has: {}", first.names.join(", "))
                })?,
                kind: Kind::of(*dialect, cast.as_deref()),
            })
        };
        let slots = written.names.iter().zip(casts).map(slot).collect::<Result<_>>()?;
        let leeway = Leeway { ignores_extra: true, fills_missing: false };
        let statement = written.fill(|all, index| Ok(all.hole(casts[index].as_deref())))?;
        let must_match = self.must_match.unwrap_or(matches!(&*written.verb, "UPDATE" | "DELETE"));
        Ok(Sender {
            encoder: RowEncoder::new(slots, Format::Packed, leeway),
            way: Way::Each { statement, must_match },
            defers_constraints: self.defer_constraints.unwrap_or(false),
            deferred_keys: DeferredKeys::default(),
        })
    }
}
