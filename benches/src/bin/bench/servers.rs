//! Database servers with their default, durable settings, started when first needed.

use std::process::Command;

use anyhow::{Context, Result};

use crate::cases::Database;
use crate::{HERE, succeed};

#[derive(Default)]
pub struct Servers(Vec<(&'static str, String)>);

impl Servers {
    pub fn url(&mut self, server: Database) -> Result<String> {
        let (server, path) = match server {
            Database::Mongo => ("mongodb", "/bench"),
            Database::Mysql => ("mysql", ""),
            _ => ("postgres", ""),
        };
        if let Some((_, url)) = self.0.iter().find(|(name, _)| *name == server) {
            return Ok(url.clone());
        }
        let export = script("start", server)?;
        let url = export.trim().split_once('=').context("no URL was printed")?.1.to_owned() + path;
        self.0.push((server, url.clone()));
        Ok(url)
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        for (server, _) in &self.0 {
            if let Err(error) = script("stop", server) {
                eprintln!("cannot stop {server}: {error:#}");
            }
        }
    }
}

fn script(command: &str, server: &str) -> Result<String> {
    let mut script = Command::new(format!("{HERE}/../scripts/servers"));
    script.env("BATCH_SERVERS", std::env::temp_dir().join("batch-bench-servers"));
    succeed(script.env("BATCH_SERVERS_DURABLE", "1").args([command, server]))
}
