//! What a database's catalog says of a table.

use super::script::BASE_TYPE;
use super::statement::{Statement, find_column, quote};
use super::value::Value;
use crate::database::{Connection, Dialect};
use crate::{Result, ensure};

pub(super) struct Table {
    pub dialect: Dialect,
    /// Without its schema.
    pub name: String,
    /// For messages.
    pub shown: String,
    pub quoted: String,
    pub columns: Vec<Column>,
    /// The names of its columns, in order; none if the table has no primary key.
    pub primary_key: Vec<String>,
    /// False of a MySQL table that cannot roll back, and of a PostgreSQL table that COPY would
    /// not treat as INSERT does.
    pub is_ordinary: bool,
}

pub(super) struct Column {
    pub name: String,
    pub quoted: String,
    pub type_name: String,
}

impl Table {
    /// `name` may have a schema and a dot before it.
    pub(super) fn find(name: &str, connection: &mut Connection) -> Result<Self> {
        let dialect = connection.dialect();
        let quoted = Self::quote(dialect, name);
        let (schema, table) = Self::split(name);
        let schema = schema.map_or(Value::Null, |schema| Value::Text(schema.into()));
        let mysql_table = |statement: Statement| {
            let statement = statement.sql(" table_schema = COALESCE(").value(schema.clone(), None);
            statement.sql(", DATABASE()) AND table_name = ").text_value(table)
        };
        let query = match dialect {
            Dialect::Sqlite => Statement::new("SELECT name, type, pk, 1 FROM pragma_table_info(")
                .text_value(table)
                .append(&match schema {
                    Value::Null => Statement::new(")"),
                    _ => Statement::new(", ").value(schema, None).sql(")"),
                }),
            Dialect::Postgres => Statement::new(format!(
                "SELECT attname, {BASE_TYPE}, COALESCE(array_position(conkey, attnum), 0),
                   relkind IN ('r', 'p') AND NOT relrowsecurity AND NOT relhasrules
                 FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
                   JOIN pg_class ON pg_class.oid = attrelid
                   LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p'
                 WHERE attnum > 0 AND NOT attisdropped AND attrelid = to_regclass("
            ))
            .text_value(&quoted)
            .sql(") ORDER BY attnum"),
            Dialect::Mysql => {
                let key = mysql_table(Statement::new(
                    "SELECT column_name, data_type, COALESCE((SELECT seq_in_index
                     FROM information_schema.statistics s
                     WHERE s.column_name = c.column_name AND index_name = 'PRIMARY' AND",
                ));
                let engine = mysql_table(key.sql(
                    "), 0), NOT EXISTS (SELECT 1 FROM information_schema.tables
                     JOIN information_schema.engines USING (engine) WHERE transactions = 'NO' AND",
                ));
                mysql_table(engine.sql(") FROM information_schema.columns c WHERE"))
                    .sql(" ORDER BY ordinal_position")
            }
        };
        let rows: Vec<(String, String, u32, bool)> = query.all(connection)?;
        let hint = match dialect {
            Dialect::Sqlite => "; it is SQLite, and `--db` or a step's `database` names another",
            _ => "",
        };
        ensure!(!rows.is_empty(), "the database has no table `{name}`{hint}");

        let mut key: Vec<_> = rows.iter().filter(|row| row.2 > 0).collect();
        key.sort_by_key(|row| row.2);
        let column = |(name, type_name, ..): &(String, String, u32, bool)| Column {
            name: name.clone(),
            quoted: quote(dialect, name),
            type_name: type_name.clone(),
        };
        Ok(Self {
            dialect,
            name: table.to_owned(),
            shown: format!("table `{name}`"),
            quoted,
            columns: rows.iter().map(column).collect(),
            primary_key: key.iter().map(|row| row.0.clone()).collect(),
            is_ordinary: rows[0].3,
        })
    }

    pub(super) fn column(&self, name: &str) -> Result<&Column> {
        let names = self.columns.iter().map(|column| column.name.as_str());
        Ok(&self.columns[find_column(names, name, &self.shown)?])
    }

    /// The `stated` key, or else the primary key.
    pub(super) fn key(&self, stated: Option<&[String]>) -> Result<Vec<String>> {
        let key = stated.unwrap_or(&self.primary_key);
        ensure!(!key.is_empty(), "{} has no primary key; name columns with `key`", self.shown);
        Ok(key.to_vec())
    }

    /// The query for the rows that meet `filter`.
    pub(super) fn select(&self, filter: Option<&str>) -> String {
        let filter = filter.map_or_default(|filter| format!(" WHERE {filter}"));
        format!("SELECT * FROM {}{filter}", self.quoted)
    }

    fn split(name: &str) -> (Option<&str>, &str) {
        name.split_once('.').map_or((None, name), |(schema, table)| (Some(schema), table))
    }

    fn quote(dialect: Dialect, name: &str) -> String {
        let (schema, table) = Self::split(name);
        let parts: Vec<_> =
            schema.into_iter().chain([table]).map(|it| quote(dialect, it)).collect();
        parts.join(".")
    }
}
