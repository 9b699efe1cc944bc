//! What a URL asks for is done or refused, and its password is never shown.

use std::net::TcpListener;

use batch_core::database::Database;
use batch_tests::{Dialect, TestDatabase, on_servers};
use diesel::RunQueryDsl;

use crate::support::*;

on_servers!(tls_follows_the_url, a_server_that_cannot_be_reached_is_named_without_the_password);

fn tls_follows_the_url(database: &TestDatabase) {
    let (on, off, verified, cipher) = match database.dialect() {
        Dialect::Mysql => (
            "ssl_mode=preferred",
            "ssl_mode=disabled",
            "ssl_mode=verify_identity",
            "SELECT VARIABLE_VALUE FROM information_schema.SESSION_STATUS WHERE VARIABLE_NAME = 'SSL_CIPHER'",
        ),
        _ => (
            "sslmode=require",
            "sslmode=disable",
            "sslmode=verify-full",
            "SELECT COALESCE(cipher, '') FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
        ),
    };
    let is_encrypted = |options: &str| -> batch_core::Result<bool> {
        let mut connection = Database::open(&format!("{}?{options}", database.url()))?.connect()?;
        let cipher = diesel::dsl::sql::<diesel::sql_types::Text>(cipher);
        Ok(!cipher.get_result::<String>(&mut *connection)?.is_empty())
    };
    assert!(is_encrypted(on).unwrap() && !is_encrypted(off).unwrap());
    // The server's certificate is signed by nobody but itself.
    assert_has(&message(is_encrypted(verified)), "certificate");
    let trusted = match database.dialect() {
        Dialect::Mysql => format!("ssl_ca={}", database.texts("SELECT @@ssl_cert")[0]),
        _ => format!("sslrootcert={}", database.texts("SHOW ssl_cert_file")[0]),
    };
    assert!(is_encrypted(&format!("{verified}&{trusted}")).unwrap());
    assert_has(&message(is_encrypted("ssl-mode=required")), "ssl-mode");
}

fn a_server_that_cannot_be_reached_is_named_without_the_password(database: &TestDatabase) {
    // It hangs up on each caller.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let deaf = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let real = database.url().rsplit_once('@').unwrap().1;
    for password in
        ["hunter2", "hunter@hunter", "hunter/hunter", "hunter%zz", "hunter#?hunter", "12/hunter"]
    {
        for place in [format!("{deaf}/orders"), real.to_owned()] {
            let url = format!("{}://batch:{password}@{place}", database.dialect());
            let opening = message(builder(&url, hooks()).build());
            let failed =
                operator(":memory:", hooks()).run(Load { target: Some(url), ..load() }).unwrap();
            assert_fails_with(&failed, "cannot open the database");
            assert_has(&opening, &format!("batch:***@{place}"));
            assert!(!format!("{opening} {failed:?}").contains("hunter"), "{opening} {failed:?}");
        }
    }
}

#[test]
fn what_is_meant_for_a_server_never_becomes_a_file() {
    for url in [
        "host=127.0.0.1 user=batch password=hunter2",
        "jdbc:postgresql://127.0.0.1/orders?password=hunter2",
        "postgres:/batch:hunter2@127.0.0.1/orders",
        "postgres://batch:hunter2 hunter2@127.0.0.1/orders",
        "oracle://batch:hunter2@127.0.0.1/orders",
        "mysql://batch:hunter2@127.0.0.1/orders?sslmode=require",
    ] {
        let refusal = message(Database::open(url));
        assert!(!refusal.contains("hunter2"), "{refusal}");
    }
}
