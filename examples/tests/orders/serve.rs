//! `serve` and `clock --remote`.

use std::io::{Read, Write};
use std::net::TcpStream;

use batch_tests::{Program, Started, wait_until};

use crate::support::{Data, TO_CSV, assert_holds, orders, orders_with};

const TOKEN: &str = "a-token-for-the-tests";

/// The server, and the link that it prints.
fn serve(program: &Program, options: &str) -> (Started, String) {
    let server = program.start(&format!("serve --listen 127.0.0.1:0 {options}"));
    server.await_text("http://");
    let [link, _] = server.printed();
    (server, link.trim().to_owned())
}

fn ask(link: &str, line: &str, token: &str) -> String {
    let address = link.split('/').nth(2).unwrap();
    let bearer =
        if token.is_empty() { String::new() } else { format!("authorization: Bearer {token}\r\n") };
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "{line} HTTP/1.0\r\nhost: {address}\r\n{bearer}\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[test]
fn serve_prints_a_link_with_its_token_and_shows_what_other_processes_ran() {
    let program = orders_with(&Data::new(10, 1));
    let (server, link) = serve(&program, "");
    program.run(TO_CSV).exits(0);
    assert!(ask(&link, "GET /executions/1", "").contains("invoices.csv"));
    assert!(ask(&link, "GET /metrics", "").contains("outcome=\"read\"} 10\n"));
    assert!(ask(&link, "POST /api/tick", "").starts_with("HTTP/1.0 401"));
    let token = link.split_once("?token=").unwrap().1;
    assert!(ask(&link, "POST /api/tick", token).starts_with("HTTP/1.0 200"));
    server.signal("TERM");
    server.wait().exits(0);
}

#[test]
fn schedules_run_by_the_servers_own_clock_or_by_a_remote_one() {
    for options in ["--clock", ""] {
        let data = Data::new(10, 1);
        let (mut program, mut elsewhere) = (orders_with(&data), orders());
        program.set("BATCH_WEB_TOKEN", TOKEN);
        elsewhere.set("BATCH_WEB_TOKEN", TOKEN);
        program
            .run(&TO_CSV.replace("run orders-to-csv", "schedule add orders-to-csv --in 1s"))
            .exits(0);
        let (server, link) = serve(&program, options);
        let _clock = options.is_empty().then(|| elsewhere.start(&format!("clock --remote {link}")));

        wait_until("the job has run", || program.statuses() == ["COMPLETED"]);
        assert_holds(&program, "invoices.csv", &data.invoices());
        assert!(elsewhere.files().is_empty());
        assert!(!server.printed().concat().contains(TOKEN));
    }
}

#[test]
fn a_bad_address_or_token_is_bad_usage() {
    let mut program = orders();
    program.run("serve --listen 8080").exits(2).says("HOST:PORT");
    program.run("clock --remote localhost").exits(2).says("BATCH_WEB_TOKEN");
    program.set("BATCH_WEB_TOKEN", TOKEN);
    program.run("clock --remote localhost").exits(2).says("http://HOST:PORT");
    program.set("BATCH_WEB_TOKEN", "short");
    program.run("serve --listen 127.0.0.1:0").exits(2).says("BATCH_WEB_TOKEN");
}
