//! Jobs that misbehave on request, for the tests of the command line. Files in the working folder
//! steer them.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use batch_core::prelude::*;
use batch_core::tracing::{debug, info};

fn is_there(file: &str) -> bool {
    Path::new(file).exists()
}

#[batchlet]
fn pass() {}

#[batchlet]
fn answer(#[property] text: String) -> String {
    text
}

#[batchlet]
async fn leak(#[property] token: String, #[property] url: Option<String>) -> Result<()> {
    std::fs::write("seen", &token)?;
    info!(token, quoted = ?token, url, "from the step: {token}");
    let [first, second] = [token.clone(), token.clone()];
    std::thread::spawn(move || info!("from a thread: {first}")).join().ok().context("no thread")?;
    tokio::spawn(async move { info!("from a task: {second}") }).await?;
    assert!(!is_there("panic"), "the server spurned {token}");
    ensure!(!is_there("broken"), "the server spurned {token}");
    Ok(())
}

#[batchlet]
fn say(#[property] text: String) -> Result<()> {
    debug!("about to speak");
    info!(length = text.len(), "{text}");
    ensure!(!is_there("broken"), "{text}");
    Ok(())
}

/// Heeds no stop.
#[batchlet]
fn linger() {
    info!("waiting");
    while !is_there("go") {
        std::thread::sleep(Duration::from_millis(5));
    }
    info!("going on");
}

#[item_reader]
fn count(#[property] first: u64, #[property] last: u64) -> impl Iterator<Item = u64> {
    first..=last
}

#[item_writer]
fn check(numbers: &[u64]) -> Result<()> {
    ensure!(!(numbers.contains(&8) && is_there("broken")), "8 is unwelcome");
    Ok(())
}

#[partition_mapper]
fn fives() -> Vec<u64> {
    vec![1, 6, 11]
}

job! {
    job Idle { step rest { batchlet: Pass } }
}

job! {
    job Region { step tell { batchlet: Answer { text: "#{systemProperties['region']}" } } }
}

job! {
    job Upload(#[secret] token: String, #[non_identifying] url: Option<String>, day: u32 = 1) {
        step send { batchlet: Leak { token, url } }
    }
}

job! {
    job Speak(text: String) { step speak { batchlet: Say { text } } }
}

job! {
    job Wait { step wait { batchlet: Linger } }
}

job! {
    job Nightly {
        step fetch { batchlet: Answer { text: "NEWS" }, on "NEWS" => load, on "*" => shrug }
        step shrug { batchlet: Pass }
        step load -> review { reader: Count { first: 1_u64, last: 10_u64 }, writer: Check, chunk: 3 }
        step review { batchlet: Answer { text: "FINE" }, on "FINE" => end, on "*" => alert }
        step alert { batchlet: Pass }
    }
}

job! {
    job Shards {
        step load {
            reader: Count { first: partition, last: partition + 4 },
            writer: Check,
            chunk: 2,
            partition: { mapper: Fives },
        }
    }
}

job! {
    job Bill(input: PathBuf, more: Option<Vec<PathBuf>>) {
        step bill { batchlet: Say { text: "billed" } }
    }
}

job! {
    job Legacy { rules: jsr352, step rest { batchlet: Pass } }
}

fn main() -> ExitCode {
    let app = App::new().job::<Idle>().job::<Region>().job::<Upload>().job::<Speak>();
    app.job::<Wait>().job::<Nightly>().job::<Shards>().job::<Bill>().job::<Legacy>().main()
}
