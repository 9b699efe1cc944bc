//! SQL as its author wrote it, with `:name` for each value.

use diesel::Connection as _;
use diesel::connection::SimpleConnection;

use super::statement::Statement;
use crate::database::{Connection, Dialect};
use crate::{Result, bail};

/// One statement, in pieces: each text but the last is followed by a name.
pub(super) struct Written {
    texts: Vec<String>,
    pub names: Vec<String>,
    /// Its first word, in upper case.
    pub verb: String,
}

impl Written {
    /// Splits at each `;`. Strings, quoted names and comments are passed over.
    pub(super) fn script(sql: &str, dialect: Dialect) -> Vec<Self> {
        let empty = || Self { texts: Vec::new(), names: Vec::new(), verb: String::new() };
        let (mut script, mut current) = (Vec::new(), empty());
        let (mut start, mut at) = (0, 0);
        loop {
            let rest = &sql[at..];
            let length = token_length(rest, dialect);
            let token = &rest[..length];
            if matches!(token, "" | ";") {
                // The line break ends a comment, before anything that is added.
                current.texts.push(format!("{}\n", &sql[start..at]));
                let done = std::mem::replace(&mut current, empty());
                script.extend((!done.verb.is_empty()).then_some(done));
                start = at + length;
            } else if let Some(name) = token.strip_prefix(':').filter(|name| is_word(name))
                && !sql[..at].ends_with(in_word)
            {
                current.texts.push(sql[start..at].to_owned());
                current.names.push(name.to_owned());
                start = at + length;
            } else if current.verb.is_empty() && is_word(token) {
                current.verb = token.to_ascii_uppercase();
            }
            if token.is_empty() {
                return script;
            }
            at += length;
        }
    }

    pub(super) fn one(sql: &str, dialect: Dialect) -> Result<Self> {
        match <[Self; 1]>::try_from(Self::script(sql, dialect)) {
            Ok([one]) => Ok(one),
            Err(all) => bail!("the SQL must be one statement, but it has {}", all.len()),
        }
    }

    /// The type that PostgreSQL expects at each name; nothing on other databases.
    pub(super) fn casts(&self, connection: &mut Connection) -> Result<Vec<Option<String>>> {
        let preparable = ["SELECT", "WITH", "VALUES", "INSERT", "UPDATE", "DELETE", "MERGE"];
        let asks = connection.dialect() == Dialect::Postgres && preparable.contains(&&*self.verb);
        if !asks || self.names.is_empty() {
            return Ok(vec![None; self.names.len()]);
        }
        let mut distinct = Vec::new();
        let mut number = |name| {
            distinct.iter().position(|known| *known == name).unwrap_or_else(|| {
                distinct.push(name);
                distinct.len() - 1
            })
        };
        let numbers: Vec<usize> = self.names.iter().map(&mut number).collect();
        let mut sql = format!("PREPARE batch_types AS {}", self.texts[0]);
        for (number, text) in numbers.iter().zip(&self.texts[1..]) {
            sql += &format!("${}{text}", number + 1);
        }
        // A transaction keeps a pooler on one server connection.
        let types: Vec<String> = connection.transaction(|connection| {
            connection.batch_execute(&sql)?;
            let types = Statement::new(format!(
                "SELECT {BASE_TYPE} FROM pg_prepared_statements,
                   unnest(parameter_types) WITH ORDINALITY AS given (id, place), pg_type
                 WHERE name = 'batch_types' AND pg_type.oid = given.id ORDER BY place"
            ))
            .all(connection)?;
            connection.batch_execute("DEALLOCATE batch_types")?;
            crate::Result::<_>::Ok(types)
        })?;
        Ok(numbers.iter().map(|&number| types.get(number).cloned()).collect())
    }

    /// The statement, with what `add` puts for the name at each index.
    pub(super) fn fill(
        &self,
        mut add: impl FnMut(Statement, usize) -> Result<Statement>,
    ) -> Result<Statement> {
        let mut texts = self.texts[1..].iter().enumerate();
        texts.try_fold(Statement::new(&self.texts[0]), |statement, (index, text)| {
            Ok(add(statement, index)?.sql(text))
        })
    }
}

/// The name of a `pg_type` row's type without its domain or length, to which a cast would cut text.
pub(super) const BASE_TYPE: &str =
    "format_type(CASE typtype WHEN 'd' THEN typbasetype ELSE pg_type.oid END, -1)";

fn in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(in_word)
}

/// The length of the string, comment, word, `:name` or other character that `sql` begins with.
fn token_length(sql: &str, dialect: Dialect) -> usize {
    let (postgres, mysql) = (dialect == Dialect::Postgres, dialect == Dialect::Mysql);
    let through = |from: usize, end: &str| {
        sql[from..].find(end).map_or(sql.len(), |at| from + at + end.len())
    };
    let word = |from: usize| sql[from..].find(|c| !in_word(c)).map_or(sql.len(), |at| from + at);
    let escaped = |from: usize, mark: u8| {
        let (bytes, mut at) = (sql.as_bytes(), from);
        while at < bytes.len() && (bytes[at] != mark || bytes.get(at + 1) == Some(&mark)) {
            at += if bytes[at] == b'\\' || bytes[at] == mark { 2 } else { 1 };
        }
        sql.len().min(at + 1)
    };
    match sql.as_bytes() {
        [] => 0,
        [mark @ (b'\'' | b'"'), ..] if mysql => escaped(1, *mark),
        [b'E' | b'e', b'\'', ..] if postgres => escaped(2, b'\''),
        [b'\'' | b'"' | b'`', ..] => through(1, &sql[..1]),
        [b'[', ..] if dialect == Dialect::Sqlite => through(1, "]"),
        [b'-', b'-', next, ..] if !mysql || next.is_ascii_whitespace() => through(2, "\n"),
        [b'#', ..] if mysql => through(1, "\n"),
        [b'/', b'*', ..] => through(2, "*/"),
        [b'$', ..] if postgres && sql[word(1)..].starts_with('$') => {
            through(word(1) + 1, &sql[..=word(1)])
        }
        [b':', b':', ..] => 2,
        [b':', ..] => word(1),
        _ => word(0).max(sql.ceil_char_boundary(1)),
    }
}
