//! `schema print` and `schema adopt`, for an account that may not create tables.

use clap::{Arg, ArgMatches, Command};

use super::program::{Program, usage};
use super::{Exit, Subcommand};
use crate::Result;
use crate::database::Database;
use crate::operator::{adopt_schema, schema_sql};

pub(super) const SCHEMA: Subcommand = Subcommand {
    name: "schema",
    define: |command, _| {
        let dialect = Arg::new("DIALECT").help("sqlite, postgres or mysql [default: that of --db]");
        let print = Command::new("print").about("Writes the SQL that makes them").arg(dialect);
        let adopt = Command::new("adopt").about("Checks and accepts tables made from that SQL");
        command
            .about("Lets another account make the repository's tables")
            .subcommand_required(true)
            .subcommands([print, adopt])
    },
    run,
};

fn run(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let database = Database::open(&program.builder.database).map_err(usage)?;
    let answer = match matches.subcommand_matches("print") {
        Some(print) => match print.get_one::<String>("DIALECT") {
            Some(dialect) => schema_sql(dialect.parse().map_err(usage)?),
            None => schema_sql(database.dialect()),
        },
        None => adopt_schema(&database).map(|()| format!("{database} is a job repository\n"))?,
    };
    program.answer(&answer, String::clone)
}
