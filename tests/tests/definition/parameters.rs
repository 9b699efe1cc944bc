use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use batch_core::ParameterKind;
use batch_core::prelude::*;
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::*;
use crate::templates::seeded;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Mode {
    DryRun,
    Since(u32),
}

job! {
    /// Bills a day.
    job Billing(
        /// The orders.
        input: PathBuf,
        percent: u8 = 8,
        #[non_identifying] chunk: Option<u32>,
        #[secret] pin: Option<u32>,
        #[name = "out.dir"] folder: PathBuf = "out",
    ) {
        step say { batchlet: Say { text: format!("{input:?} {percent} {chunk:?} {folder:?}") } }
    }

    #[derive(Debug)]
    job Typed(text: String, integer: i64, real: f64, wait: Duration, list: Vec<String>, mode: Mode, map: BTreeMap<String, u8>) {
        step say { batchlet: Say { text: format!("{:?}", Typed { text, integer, real, wait, list, mode, map }) } }
    }

    job Imported as "file-stem" {
        rules: jsr352,
        name: "job1",
        step say { batchlet: Say { text: "#{jobParameters['any.name']}#{jobParameters['unset']}" } }
    }
}

fn billing(parameters: &[(&str, &str)]) -> Launch {
    Launch::named("billing").parameters(parameters.iter().copied())
}

#[test]
fn a_definition_describes_each_parameter() {
    let job = Billing::definition();
    let described = job
        .parameters
        .iter()
        .map(|one| (one.name, one.default.as_deref(), one.required, one.identifying));

    assert_eq!(
        (job.name, job.about, job.parameters[0].about),
        ("billing", "Bills a day.", "The orders.")
    );
    assert_eq!(
        Vec::from_iter(described),
        [
            ("input", None, true, true),
            ("percent", Some("8"), false, true),
            ("chunk", None, false, false),
            ("pin", None, false, false),
            ("out.dir", Some("out"), false, true),
        ]
    );
    assert_eq!((job.graph)().nodes[0].id, "say");
}

#[test]
fn defaults_apply_and_values_are_stored_in_one_spelling() {
    let bench = Bench::of::<Billing>();
    let execution = bench.run(billing(&[("input", "a.csv"), ("chunk", " +05")]));

    assert_eq!(bench.log(), [r#""a.csv" 8 Some(5) "out""#]);
    let chunk = execution.parameters.iter().find(|one| one.name == "chunk").unwrap();
    assert_eq!((chunk.value.as_str(), chunk.kind), ("5", ParameterKind::Long));
    assert_eq!(execution.parameter("percent"), Some("8"));
}

#[test]
fn every_bad_parameter_is_reported_at_once() {
    let refusal = Bench::of::<Billing>().refusal(billing(&[
        ("inptu", "a.csv"),
        ("percent", "300"),
        ("chunk", "-1"),
    ]));

    assert_eq!(
        Vec::from_iter(refusal.lines()),
        [
            "job `billing` has no parameter `inptu`; did you mean `input`?",
            "parameter `percent` cannot be `300`: expected a whole number from 0 to 255",
            "parameter `chunk` cannot be `-1`: expected a whole number, 0 or more",
        ]
    );
}

#[test]
fn a_missing_parameter_is_named_with_its_type() {
    assert_eq!(
        Bench::of::<Billing>().refusal(billing(&[])),
        "job `billing` needs the parameter `input` (PathBuf)"
    );
}

#[test]
fn a_bad_secret_is_not_repeated() {
    let refusal = Bench::of::<Billing>().refusal(billing(&[("input", "a.csv"), ("pin", "12x4")]));
    assert_eq!(refusal, "the secret parameter `pin` is not a valid Option<u32>");
}

#[test]
fn an_imported_job_takes_any_parameter_under_its_launch_name() {
    let bench = Bench::of::<Imported>();
    let execution = bench.run(Launch::named("file-stem").parameter("any.name", "x"));
    assert_eq!((execution.job_name.as_str(), bench.log()), ("job1", vec!["x".to_owned()]));
}

#[test]
fn lists_durations_and_variants_have_plain_spellings() {
    let bench = Bench::of::<Typed>();
    let given = [
        ("text", ""),
        ("integer", "-1"),
        ("real", "2"),
        ("list", "a, b"),
        ("mode", "dry-run"),
        ("map", "{}"),
    ];
    for wait in ["90", "1m 30s", "PT1M30S"] {
        bench.run(Launch::named("typed").parameters(given).parameter("wait", wait).afresh());
    }
    let expected = r#"Typed { text: "", integer: -1, real: 2.0, wait: 90s, list: ["a", "b"], mode: DryRun, map: {} }"#;
    assert_eq!(bench.log(), [expected; 3]);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_typed_launch_reaches_the_job_unchanged(
        text in "\\PC*", integer: i64, real in proptest::num::f64::NORMAL, seconds: u32, nanos in 0..1_000_000_000u32,
        list in proptest::collection::vec("\\PC*", 0..3), since: Option<u32>,
        map in proptest::collection::btree_map("secs|nanos|\\PC*", any::<u8>(), 0..3),
    ) {
        let (wait, mode) = (Duration::new(seconds.into(), nanos), since.map_or(Mode::DryRun, Mode::Since));
        let job = Typed { text, integer, real, wait, list, mode, map };
        let expected = format!("{job:?}");
        prop_assert_eq!(log_of(job), [expected]);
    }
}
