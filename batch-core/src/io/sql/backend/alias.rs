//! Types that stand for long SQLite statements.
//!
//! diesel finds a prepared statement by its type, or else writes out and hashes its text at every
//! call, which is a tenth of the time of a large insert.

use diesel::query_builder::{AstPass, QueryFragment, QueryId};
use diesel::sqlite::Sqlite;
use diesel::{Connection, QueryResult, SqliteConnection};
use parking_lot::Mutex;

use super::Bound;

/// Executes the one statement that it stands for.
pub(in crate::io::sql) type Alias = fn(&mut SqliteConnection, Bound) -> QueryResult<usize>;

const ALIASES: [Alias; 8] =
    [run::<0>, run::<1>, run::<2>, run::<3>, run::<4>, run::<5>, run::<6>, run::<7>];

/// The first few texts of a process each keep an alias for good.
pub(in crate::io::sql) fn alias_of(pieces: &[Box<str>], rest: &str) -> Option<Alias> {
    static TAKEN: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let (text, mut taken) = (pieces.join("?") + "?" + rest, TAKEN.lock());
    if !taken.contains(&text) && taken.len() < ALIASES.len() {
        taken.push(text.clone());
    }
    taken.iter().position(|known| *known == text).map(|index| ALIASES[index])
}

fn run<const INDEX: usize>(connection: &mut SqliteConnection, bound: Bound) -> QueryResult<usize> {
    connection.execute_returning_count(&Aliased::<INDEX>(bound))
}

struct Aliased<'a, const INDEX: usize>(Bound<'a>);

impl<const INDEX: usize> QueryId for Aliased<'_, INDEX> {
    type QueryId = Aliased<'static, INDEX>;
}

impl<const INDEX: usize> QueryFragment<Sqlite> for Aliased<'_, INDEX> {
    fn walk_ast<'b>(&'b self, out: AstPass<'_, 'b, Sqlite>) -> QueryResult<()> {
        self.0.walk_ast(out)
    }
}
