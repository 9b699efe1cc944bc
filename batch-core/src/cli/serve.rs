//! `serve`, and the `--remote` of `clock`.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use anyhow::Context;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use tokio::runtime::Builder;

use super::program::{self, Program};
use super::{Exit, Subcommand, console, signals};
use crate::Result;
use crate::definition::JobDefinition;
use crate::schedule::{Clock, RunningClock, Scheduler};
use crate::web::{RemoteScheduler, Web};

/// How many requests use the repository at once. The rest wait.
const REQUESTS: usize = 32;

pub(super) const SERVE: Subcommand = Subcommand { name: "serve", define, run };

fn define(command: Command, _: &[JobDefinition]) -> Command {
    let option = |name, help| Arg::new(name).long(name).help(help);
    command
        .about("Serves the dashboard, the HTTP API and metrics, until a signal stops it")
        .args([
            option("listen", "The address and port; only on loopback is reading open")
                .value_name("ADDRESS")
                .default_value("127.0.0.1:8080"),
            option("host", "A name by which a proxy's users reach it; reading needs the token")
                .value_name("NAME")
                .action(ArgAction::Append),
            option("private", "Makes reading need the token on loopback too")
                .action(ArgAction::SetTrue),
            option("clock", "Also starts scheduled jobs when they are due")
                .action(ArgAction::SetTrue),
            option("limit", "Runs at most this many jobs for requests, and as many for schedules")
                .value_name("COUNT")
                .value_parser(value_parser!(u16).range(1..))
                .default_value(Scheduler::DEFAULT_LIMIT.to_string()),
        ])
        .after_help(format!(
            "Every action needs the token: {}, or else one that is made and printed as a link.",
            Web::TOKEN_VARIABLE
        ))
}

fn run(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let address: String = program::value(matches, "listen");
    let listener = TcpListener::bind(&address)
        .with_context(|| format!("cannot listen on `{address}`, given as HOST:PORT by --listen"))
        .map_err(program::usage)?;
    listener.set_nonblocking(true)?;
    let (operator, limit) = (program.operator()?, program::value::<u16>(matches, "limit").into());
    let scheduler = Scheduler::new(&operator).limit(limit);
    let web = Web::new(&operator).map_err(program::usage)?.scheduler(&scheduler).limit(limit);
    let web = matches.get_many::<String>("host").into_iter().flatten().fold(web, Web::host);
    let web = if matches.get_flag("private") { web.private() } else { web };

    let (signal, signalled) = std::sync::mpsc::channel();
    signals::on_first(move || signal.send(()).unwrap_or_default())?;
    let clock = matches.get_flag("clock").then(|| program.clock.start(&scheduler)).transpose()?;
    announce(program, listener.local_addr()?, &web)?;
    let runtime = Builder::new_multi_thread()
        .worker_threads(1)
        .max_blocking_threads(REQUESTS)
        .enable_all()
        .build()?;
    let listener = {
        let _inside = runtime.enter();
        tokio::net::TcpListener::from_std(listener)?
    };
    runtime.spawn(web.serve(listener));

    // It answers until its jobs have stopped, so that they can be watched doing so.
    signalled.recv()?;
    let stopped = std::thread::scope(|scope| {
        scope.spawn(|| operator.shutdown());
        clock.map_or_else(|| scheduler.shutdown(), RunningClock::stop)
    });
    runtime.shutdown_background();
    stopped?;
    Ok(Exit::Done)
}

/// Prints the link. A token from the environment is a secret, and is left out.
fn announce(program: &Program, mut address: SocketAddr, web: &Web) -> Result<Exit> {
    console::note(&format!("listening on {address}; Ctrl-C or SIGTERM stops it"));
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let link = match std::env::var_os(Web::TOKEN_VARIABLE) {
        Some(_) => format!("http://{address}/"),
        None => format!("http://{address}/?token={}", web.token()),
    };
    program.answer(&serde_json::json!({ "url": link }), |_| format!("{link}\n"))
}

pub(super) fn remote_argument() -> Arg {
    Arg::new("remote").long("remote").value_name("URL").conflicts_with("limit").help(format!(
        "Has the `serve` at this address run the jobs; {} holds its token",
        Web::TOKEN_VARIABLE
    ))
}

/// The clock, ticking the server that `--remote` names, if it names one.
pub(super) fn remote_clock(clock: Clock, matches: &ArgMatches) -> Result<Option<RunningClock>> {
    let Some(url) = matches.get_one::<String>("remote") else { return Ok(None) };
    let server = RemoteScheduler::from_environment(url).map_err(program::usage)?;
    Ok(Some(clock.start_with(move |_| server.tick())?))
}
