//! Public job files: the conformance suite's, and those of JBeret, BatchEE and applications.
//!
//! `BATCH_JSL_CORPUS` names their folder. Its `INDEX.tsv` has a path and a verdict for each.

use std::path::PathBuf;
use std::{env, fs};

use batch_xml_codegen::{Config, Error, Jobs};

use crate::cargo::Package;
use crate::support::assert_has;

/// The files that use JBeret's inheritance and are refused, each with a part of the reason.
const REFUSED_HEIRS: &[(&str, &str)] = &[
    // The parent's file is not in the corpus.
    ("camelJobListenerTest.xml", "there is no `camelComponentTest.xml`"),
    ("camelStepListenerTest.xml", "there is no `camelComponentTest.xml`"),
    // JBeret refuses to load these.
    ("job-inheritance-cycle-child.xml", "this inheritance is a cycle"),
    ("job-inheritance-cycle-parent.xml", "this inheritance is a cycle"),
    ("job-inheritance-self.xml", "this inheritance is a cycle"),
    ("step-inheritance-cycle.xml", "this inheritance is a cycle"),
    ("step-inheritance-self.xml", "this inheritance is a cycle"),
    ("job-with-nonexistent-parent.xml", "there is no `nonexistent-parent.xml`"),
    ("step-with-nonexistent-parent.xml", "has no `non-existent-step`"),
    // JBeret fails these when it enters a step again.
    ("loopback-attribute-element.xml", "this makes a cycle"),
    ("loopback-flow-to-flow.xml", "this makes a cycle"),
    ("loopback-in-flow.xml", "this makes a cycle"),
    ("loopback-split-self.xml", "this makes a cycle"),
    ("loopback-step-split.xml", "this makes a cycle"),
    ("self-next-attribute.xml", "this makes a cycle"),
    ("self-next-element.xml", "this makes a cycle"),
    // A test of JBeret's parser. Its second step, which nothing leads to, could not run.
    ("chunk-mixed-child.xml", "needs a `<checkpoint-algorithm>`"),
];

/// A phrase of a verdict, and the message that gives the same reason.
const REASONS: &[(&str, &str)] = &[
    ("cycle ", "this makes a cycle"),
    ("empty job", "has nothing to run"),
    ("is not a job-level element", "has no step"),
    ("decision is first element", "cannot come first"),
    ("unknown target", "has no step"),
    ("inside a split has its own next", "these flows run in parallel"),
    ("has no batchlet or chunk", "needs a `batchlet`"),
    ("malformed substitution", "is not a substitution"),
    ("no root element", "no root element"),
    ("target outside scope", "cannot enter or leave a flow"),
    ("xml-entities", "a DOCTYPE is not allowed"),
    ("jberet-script", "scripts are not supported"),
    ("xml-entity-fragment", "a file h"),
];

struct Entry {
    path: String,
    /// What its errors must say; nothing, if it must be accepted.
    reasons: Vec<&'static str>,
    result: Result<Jobs, Error>,
}

fn corpus() -> Vec<Entry> {
    let root = PathBuf::from(env::var_os("BATCH_JSL_CORPUS").expect("BATCH_JSL_CORPUS is set"));
    let shared_parents = root.join("jberet-wildfly-samples/jberet-samples-common");
    let entry = |line: &str| {
        let [path, verdict, ..] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let by_verdict = REASONS.iter().filter(|(phrase, _)| verdict.contains(phrase));
        let by_name = REFUSED_HEIRS.iter().filter(|(name, _)| path.ends_with(&format!("/{name}")));
        let reasons: Vec<_> = by_verdict.chain(by_name).map(|(_, reason)| *reason).collect();
        let accepted = !verdict.starts_with("invalid") || verdict == "invalid:no XML namespace";
        assert!(accepted || !reasons.is_empty(), "no reason is known for {line}");
        let result = Config::new().jobs(root.join(path)).parents(&shared_parents).load();
        Entry { path: path.to_owned(), reasons, result }
    };
    let index = fs::read_to_string(root.join("INDEX.tsv")).unwrap();
    let entries: Vec<_> = index.lines().skip(1).map(entry).collect();
    assert!(entries.len() > 250, "the corpus is incomplete");
    entries
}

#[test]
#[ignore = "needs the JSL corpus"]
fn every_file_is_accepted_or_refused_as_its_verdict_says() {
    for Entry { path, reasons, result } in corpus() {
        match result {
            Ok(_) => assert!(reasons.is_empty(), "{path} is accepted, despite {reasons:?}"),
            Err(error) => {
                assert!(!reasons.is_empty(), "{error}");
                reasons.iter().for_each(|reason| assert_has(&error.to_string(), reason));
            }
        }
    }
}

#[test]
#[ignore = "needs the JSL corpus"]
fn every_accepted_file_compiles_against_its_stubs_without_a_warning() {
    let package = Package::new("corpus");
    let mut modules = String::from("//! The corpus.\n");
    for (number, entry) in corpus().into_iter().enumerate() {
        let Ok(jobs) = entry.result else { continue };
        package.write(&format!("src/file{number}.rs"), &(jobs.source() + &jobs.stubs()));
        modules += &format!("/// `{}`\npub mod file{number};\n", entry.path);
    }
    package.write("src/lib.rs", &modules);
    package.assert_clean();
}
