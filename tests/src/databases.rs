//! A fresh database for each test, on SQLite and on the servers of `scripts/servers`.

use std::hash::{BuildHasher, RandomState};

use batch_core::database::{Database, Dialect, PooledConnection};
use diesel::RunQueryDsl;
use diesel::connection::SimpleConnection;
use tempfile::TempDir;

/// Makes three tests of each `fn NAME(database: &TestDatabase)` that it is given:
/// `NAME::sqlite`, `NAME::postgres` and `NAME::mysql`. `on_servers!` leaves out the first.
#[macro_export]
macro_rules! on_each_database {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn sqlite() {
                super::$test(&$crate::TestDatabase::new($crate::Dialect::Sqlite));
            }
            $crate::on_servers!(@tests $test);
        }
    )+};
}

/// As [`on_each_database!`], for what only a server does.
#[macro_export]
macro_rules! on_servers {
    (@tests $test:ident) => {
        #[cfg(feature = "postgres")]
        #[test]
        #[ignore = "needs BATCH_TEST_POSTGRES_URL, from scripts/servers"]
        fn postgres() {
            super::$test(&$crate::TestDatabase::new($crate::Dialect::Postgres));
        }

        #[cfg(feature = "mysql")]
        #[test]
        #[ignore = "needs BATCH_TEST_MYSQL_URL, from scripts/servers"]
        fn mysql() {
            super::$test(&$crate::TestDatabase::new($crate::Dialect::Mysql));
        }
    };
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            const _: fn(&$crate::TestDatabase) = super::$test;
            $crate::on_servers!(@tests $test);
        }
    )+};
}

/// An empty database, which is deleted when this is dropped.
pub struct TestDatabase {
    url: String,
    database: Database,
    /// The server, and the statement that deletes the database from it.
    server: Option<(Database, String)>,
    _folder: Option<TempDir>,
}

impl TestDatabase {
    /// Makes one. On a server, that is the one that the environment names.
    pub fn new(dialect: Dialect) -> Self {
        if dialect == Dialect::Sqlite {
            let folder = TempDir::new().unwrap();
            let url = folder.path().join("test.db").display().to_string();
            return Self {
                database: Database::open(&url).unwrap(),
                url,
                server: None,
                _folder: Some(folder),
            };
        }
        let variable = format!("BATCH_TEST_{}_URL", dialect.to_string().to_uppercase());
        Self::on(&std::env::var(&variable).unwrap_or_else(|_| panic!("{variable} is not set")))
    }

    /// Makes one on the server of this URL.
    pub fn on(url: &str) -> Self {
        let name = format!("test_{:016x}", RandomState::new().hash_one(url));
        let server = Database::open(url).unwrap();
        server.connect().unwrap().batch_execute(&format!("CREATE DATABASE {name}")).unwrap();
        let force = if server.dialect() == Dialect::Postgres { " WITH (FORCE)" } else { "" };
        let url = format!("{}/{name}", url.rsplit_once('/').unwrap().0);
        let server = Some((server, format!("DROP DATABASE {name}{force}")));
        Self { database: Database::open(&url).unwrap(), url, server, _folder: None }
    }

    /// Its URL.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Its URL with TLS turned off, for a test that watches the traffic.
    pub fn plain_url(&self) -> String {
        let option = match self.dialect() {
            Dialect::Sqlite => "",
            Dialect::Postgres => "?sslmode=disable",
            Dialect::Mysql => "?ssl_mode=disabled",
        };
        format!("{}{option}", self.url)
    }

    /// Its kind.
    pub fn dialect(&self) -> Dialect {
        self.database.dialect()
    }

    /// A connection to it.
    pub fn connect(&self) -> PooledConnection {
        self.database.connect().unwrap()
    }

    /// Runs statements.
    #[track_caller]
    pub fn execute(&self, sql: &str) {
        self.connect().batch_execute(sql).unwrap();
    }

    /// The values of a query's one column, which holds 64-bit integers.
    #[track_caller]
    pub fn numbers(&self, query: &str) -> Vec<i64> {
        diesel::dsl::sql::<diesel::sql_types::BigInt>(query).load(&mut *self.connect()).unwrap()
    }

    /// The values of a query's one column, which holds text.
    #[track_caller]
    pub fn texts(&self, query: &str) -> Vec<String> {
        diesel::dsl::sql::<diesel::sql_types::Text>(query).load(&mut *self.connect()).unwrap()
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        // A test that failed may have left a transaction open, which MySQL would wait for.
        if let Some((server, delete)) = self.server.as_ref().filter(|_| !std::thread::panicking()) {
            drop(server.connect().map(|mut connection| connection.batch_execute(delete)));
        }
    }
}
