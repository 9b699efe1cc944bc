//! Checks, converts and draws JSR-352 job XML.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use batch_xml_codegen::{Config, Jobs};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

fn command() -> Command {
    let pair = |name: &'static str, form: &'static str, help: &'static str| {
        let split = move |text: &str| {
            let (key, value) = text.split_once('=').ok_or(format!("write it as {form}"))?;
            Ok::<_, String>((key.to_owned(), value.to_owned()))
        };
        Arg::new(name).long(name).value_name(form).help(help).value_parser(split)
    };
    let inputs = [
        Arg::new("paths")
            .value_name("PATH")
            .help("A job file, a folder of them, or PEXA's task.entry")
            .required(true)
            .value_parser(value_parser!(PathBuf)),
        Arg::new("parents")
            .long("parents")
            .value_name("FOLDER")
            .help("Another folder with files to inherit from")
            .value_parser(value_parser!(PathBuf)),
        pair("artifact", "REF=TYPE", "The Rust type of a ref"),
        pair("error", "CLASS=TYPE", "The Rust type of an exception class"),
        pair("choices", "NAME=A,B", "What a ref or class that substitutes NAME may be at launch"),
        Arg::new("secret").long("secret").value_name("NAME").help("A parameter to keep secret"),
    ]
    .map(|input| input.action(ArgAction::Append));
    let with_inputs = |name, about| Command::new(name).about(about).args(&inputs);
    let format = Arg::new("format")
        .long("format")
        .help("The language of the drawing")
        .value_parser(["mermaid", "svg"])
        .default_value("mermaid");
    Command::new("batch-xml")
        .about("Checks, converts and draws JSR-352 job XML")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([
            with_inputs("check", "Report every mistake in the jobs"),
            with_inputs("convert", "Print the jobs as `job!` source"),
            with_inputs("stubs", "Print a skeleton of each artifact and exception class"),
            with_inputs("graph", "Draw each job's steps and transitions").arg(format),
        ])
}

fn config(arguments: &ArgMatches) -> Config {
    let mut config = Config::new();
    let paths = |name| arguments.get_many::<PathBuf>(name).into_iter().flatten();
    let pairs = |name| arguments.get_many::<(String, String)>(name).into_iter().flatten();
    paths("paths").fold(&mut config, Config::jobs);
    paths("parents").fold(&mut config, Config::parents);
    pairs("artifact").fold(&mut config, |config, (name, given)| config.artifact(name, given));
    pairs("error").fold(&mut config, |config, (class, given)| config.error(class, given));
    pairs("choices")
        .fold(&mut config, |config, (name, list)| config.choices(name, list.split(',')));
    let secrets = arguments.get_many::<String>("secret").into_iter().flatten();
    secrets.fold(&mut config, |config, name| config.secret(name));
    config
}

fn output(command: &str, arguments: &ArgMatches, jobs: &Jobs) -> Result<String, &'static str> {
    Ok(match command {
        "convert" => jobs.source(),
        "stubs" => jobs.stubs(),
        "graph" if arguments.get_one::<String>("format").is_some_and(|format| format == "svg") => {
            match &jobs.graphs()[..] {
                [graph] => graph.svg(),
                _ => return Err("an SVG image shows one job; name one file"),
            }
        }
        "graph" => jobs.graphs().iter().map(|graph| graph.mermaid()).collect::<Vec<_>>().join("\n"),
        _ => jobs.names().map(|name| format!("{}: valid\n", name.escape_debug())).collect(),
    })
}

fn main() -> ExitCode {
    let matches = command().get_matches();
    let Some((name, arguments)) = matches.subcommand() else { return ExitCode::from(2) };
    let jobs = match config(arguments).load() {
        Ok(jobs) => jobs,
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    };
    jobs.warnings().iter().for_each(|warning| eprintln!("{warning}\n"));
    match output(name, arguments, &jobs).map(|text| io::stdout().write_all(text.as_bytes())) {
        Ok(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write the output: {error}");
            ExitCode::FAILURE
        }
        Ok(_) => ExitCode::SUCCESS,
        Err(usage) => {
            eprintln!("error: {usage}");
            ExitCode::from(2)
        }
    }
}
