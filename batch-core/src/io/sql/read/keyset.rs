//! Fetches each page as the rows whose key is after the last one seen.
//!
//! Rows may come and go meanwhile, and none is missed for it. A key that repeats or is NULL
//! would lose rows, so it is an error.

use super::relation::{Relation, Selection};
use super::rows::{Early, Pages};
use crate::database::{Connection, Dialect};
use crate::io::sql::statement::Statement;
use crate::io::sql::value::{Rows, Value};
use crate::{Fatal, Result, anyhow};

#[derive(Clone, Copy)]
pub(super) struct KeyColumn {
    pub column: usize,
    descends: bool,
}

impl KeyColumn {
    /// From a name, which `asc` or `desc` may follow.
    pub(super) fn parse(text: &str, relation: &Relation) -> Result<Self> {
        let (name, descends) = match text.rsplit_once(' ') {
            Some((name, order)) if order.eq_ignore_ascii_case("desc") => (name.trim_end(), true),
            Some((name, order)) if order.eq_ignore_ascii_case("asc") => (name.trim_end(), false),
            _ => (text, false),
        };
        Ok(Self { column: relation.find(name)?, descends })
    }

    pub(super) fn ascending(column: usize) -> Self {
        Self { column, descends: false }
    }

    pub(super) fn shown(self, relation: &Relation) -> String {
        format!("{}{}", relation.names[self.column], self.order())
    }

    fn order(self) -> &'static str {
        if self.descends { " DESC" } else { "" }
    }

    fn after(self) -> &'static str {
        if self.descends { "<" } else { ">" }
    }
}

pub(super) struct Keyset {
    relation: Relation,
    /// Those that a page has.
    columns: Vec<usize>,
    key: Vec<KeyColumn>,
    /// The key's places in a row.
    pub places: Vec<usize>,
    /// Whether a constraint keeps the key from repeating.
    pub is_unique: bool,
    pub conditions: Vec<Statement>,
    /// Empty at the start.
    last: Vec<Value<'static>>,
}

impl Keyset {
    pub(super) fn new(relation: Relation, selection: &mut Selection, key: Vec<KeyColumn>) -> Self {
        let places = key.iter().map(|key| selection.place(key.column)).collect();
        let columns = selection.columns.clone();
        Self { relation, columns, key, places, is_unique: true, conditions: vec![], last: vec![] }
    }

    /// Makes the next page begin after this key.
    pub(super) fn seek(
        &mut self,
        key: Vec<Value<'static>>,
        connection: &mut Connection,
    ) -> Result<()> {
        // JSON has no NaN or infinity, so a checkpoint has lost such a key.
        if let Some(at) = key.iter().position(|value| *value == Value::Null) {
            return Err(self.relation.unfit_key(self.key[at].column, "was not a finite number"));
        }
        self.last = key;
        if self.is_unique || self.last.is_empty() {
            return Ok(());
        }
        // Only the database knows which keys are equal: `a` and `A` may be.
        let equal = self.key.iter().zip(&self.last);
        let equal = equal.map(|(key, value)| self.relation.compare(key.column, "=", value));
        let equal = self.relation.select("1", &equal.collect::<Vec<_>>()).sql(" LIMIT 2");
        if equal.load(connection)?.rows.len() > 1 { Err(self.tie(&self.last)) } else { Ok(()) }
    }

    fn after_last(&self) -> Statement {
        let (relation, first) = (&self.relation, self.key[0]);
        let pairs = || self.key.iter().zip(&self.last);
        // MySQL uses no index for a comparison of rows, and the others use it best for one.
        let one_way = self.key.iter().all(|key| key.descends == first.descends);
        if one_way && relation.dialect != Dialect::Mysql {
            return Statement::new("(")
                .list(&self.key, ", ", |all, key| all.sql(&relation.column(key.column)))
                .sql(&format!(") {} (", first.after()))
                .list(pairs(), ", ", |all, (key, value)| relation.value(all, key.column, value))
                .sql(")");
        }
        let from = relation.compare(first.column, &format!("{}=", first.after()), &self.last[0]);
        let any = from.sql(" AND (").list(0..self.key.len(), " OR ", |all, differs| {
            all.list(pairs().take(differs + 1).enumerate(), " AND ", |all, (at, (key, value))| {
                let how = if at == differs { key.after() } else { "=" };
                all.append(&relation.compare(key.column, how, value))
            })
        });
        any.sql(")")
    }

    fn check(&self, rows: &Rows) -> Result<()> {
        let key = |row| rows.pick(row, &self.places);
        // Elsewhere NULL keys were looked for beforehand, or a primary key forbids them.
        if self.relation.dialect == Dialect::Sqlite
            && let Some(at) =
                (0..rows.len()).find_map(|row| key(row).position(|it| it == Value::Null))
        {
            return Err(self.relation.unfit_key(self.key[at].column, "is NULL in some rows"));
        }
        let mut pairs = 1..if self.is_unique { 0 } else { rows.len() };
        match pairs.find(|&row| key(row - 1).eq(key(row))) {
            Some(row) => Err(self.tie(&key(row).collect::<Vec<_>>())),
            None => Ok(()),
        }
    }

    fn tie(&self, key: &[Value]) -> crate::Error {
        let names: Vec<_> = self.key.iter().map(|key| &*self.relation.names[key.column]).collect();
        let values: Vec<_> = key.iter().map(Value::to_string).collect();
        Fatal::wrap(anyhow!(
            "{} has several rows with the key ({}) = ({}), so a page or a restart could miss one; \
             add a unique column to `key`",
            self.relation.shown,
            names.join(", "),
            values.join(", ")
        ))
    }

    #[cfg_attr(not(feature = "postgres"), expect(unused_variables, reason = "only COPY streams"))]
    fn fetch(&self, limit: usize, early: Early, connection: &mut Connection) -> Result<Rows> {
        #[cfg(feature = "postgres")]
        if let Some(types) = self.relation.types_to_copy(&self.columns, limit) {
            // A page whose keys may repeat has to be checked before it is handed over.
            let pages = if self.is_unique { early.pages + 1 } else { 1 };
            return self.page(limit * pages).copy_out(&types, (limit, early.take), connection);
        }
        let loaded = self.page(limit).load(connection)?;
        for (key, place) in self.key.iter().zip(&self.places) {
            self.relation.check_order(key.column, loaded.oddly_sorted.contains(place))?;
        }
        Ok(loaded.rows)
    }

    /// The query for the next page.
    fn page(&self, limit: usize) -> Statement {
        let mut conditions = self.conditions.clone();
        conditions.extend((!self.last.is_empty()).then(|| self.after_last()));
        (self.relation.select(&self.relation.list(&self.columns), &conditions).sql(" ORDER BY "))
            .list(&self.key, ", ", |all, key| {
                all.sql(&self.relation.column(key.column)).sql(key.order())
            })
            .sql(&format!(" LIMIT {limit}"))
    }
}

impl Pages for Keyset {
    fn next(&mut self, limit: usize, connection: &mut Connection) -> Result<Rows> {
        self.stream(limit, Early { pages: 0, take: &mut drop }, connection)
    }

    fn stream(&mut self, limit: usize, early: Early, connection: &mut Connection) -> Result<Rows> {
        let rows = self.fetch(limit, early, connection)?;
        self.check(&rows)?;
        if let Some(last) = rows.len().checked_sub(1) {
            let key = rows.pick(last, &self.places).map(Value::into_owned).collect();
            self.seek(key, connection)?;
        }
        Ok(rows)
    }
}
