//! PEXA's `task.entry`.

use batch_xml_codegen::{Config, Error, Jobs};
use proptest::prelude::*;

use crate::cargo::Package;
use crate::mutations::seeded;
use crate::support::*;

const TASKS: &str = r#"; 締め処理 (not a block)
task_clock_provider "x.Provider"
task_clock_noexec "2"
task_clock_interval 60000
[task_infos
    task_name CloseLedger task_type "service_client"
    (service_client [services (ledger.Freeze) ;; alone
        (ledger.Post) (ledger.Freeze)])
,
    task_name SweepTemp task_type plugin (plugin class "ops.SweepTemp")
]
"#;

fn load(content: impl AsRef<[u8]>) -> Result<Jobs, Error> {
    let folder = Folder::new().file("task.entry", content);
    Config::new().jobs(folder.path("task.entry")).load()
}

/// Each as `line:column: message`.
fn mistakes(content: impl AsRef<[u8]>) -> Vec<String> {
    let error = load(content).map(drop).unwrap_err();
    let placed = error.problems().iter().map(|problem| {
        let place = problem.location().unwrap().rsplit_once("task.entry:").unwrap().1;
        format!("{place}: {}", problem.message())
    });
    placed.collect()
}

#[test]
fn services_become_steps_in_order_and_the_clocks_settings_its_defaults() {
    let folder = Folder::new().file("task.entry", TASKS);
    let code = code(Config::new().jobs(folder.path("task.entry")));
    assert_has(&code, r#"pub job CloseLedger as "CloseLedger" { name: "CloseLedger","#);
    assert_has(&code, r#"step "ledger.Freeze" -> "ledger.Post" { batchlet: Freeze, }"#);
    assert_has(&code, r#"-> "ledger.Freeze 2" { batchlet: Post, } step "ledger.Freeze 2" {"#);
    assert_has(&code, r#""plugin.class": ("ops.SweepTemp"), }, batchlet: SweepTemp,"#);
    assert_has(&code, "from_millis(60000)).skip_first(2)");
    assert!(!code.contains("Provider"));
}

#[test]
fn a_file_gives_the_same_jobs_however_it_was_saved() {
    let utf16 = format!("\u{feff}{TASKS}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{TASKS}"),
        TASKS.replace('\n', "\r\n"),
        TASKS.replace('\n', "\r"),
        TASKS.replace("    ", "\u{3000}\t"),
        TASKS.replace("\n]\n", ",\n]"),
        TASKS.replace(") (ledger", "), (ledger"),
    ];
    for saved in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(load(saved).unwrap().source(), load(TASKS).unwrap().source());
    }
    let shift_jis = encoding_rs::SHIFT_JIS.encode(TASKS).0;
    assert_eq!(mistakes(shift_jis), ["1:3: this is not UTF-8 text; save the file as UTF-8"]);
}

#[test]
fn each_mistake_is_one_error_at_its_line_and_column() {
    for (from, to, expected) in [
        ("_interval", "_intervall", "4:1: a task file has no `task_clock_intervall`; did you mean"),
        ("_noexec \"2\"", "_interval 1", "4:1: `task_clock_interval` is given twice"),
        ("60000", "0", "4:21: `task_clock_interval` must be a whole number, 1 or more"),
        ("type plugin", "type plug", "10:35: there is no task type `plug`"),
        ("task_name Sweep", "task_nam Sweep", "10:5: a task has no `task_nam`; did you mean"),
        ("task_name SweepTemp", "", "10:6: a task needs `task_name`"),
        ("name SweepTemp", "name CloseLedger", "10:15: there is already a task `CloseLedger`"),
        ("class \"ops", "clas \"ops", "10:43: a plugin needs `class`"),
        ("\"ops.SweepTemp\"", "\" \"", "10:56: `class` is empty"),
        ("\"ops.SweepTemp\"", "", "10:50: `class` has no value"),
        ("SweepTemp\")", "SweepTemp)", "10:56: this quote is never closed"),
        ("SweepTemp\")", "SweepTemp\"", "11:1: expected `)` to close `(plugin`, not `]`"),
        ("\n]", "", "5:1: `[task_infos` is never closed"),
        ("\n]", "\n])", "11:2: this `)` closes nothing"),
        ("(ledger.Post)", "(ledger.Post a 1)", "8:22: a service is called with no parameters"),
        ("(ledger.Post)", "ledger.Post x", "8:9: write this as `(ledger.Post ..)`"),
        ("(ledger.Post)", &"(a ".repeat(99_999), "8:48: brackets are nested more than 16 deep"),
    ] {
        assert_only(&mistakes(TASKS.replacen(from, to, 1)), expected);
    }
    assert_has(&mistakes(TASKS.replace("\n,", "\n"))[0], "a comma separates tasks");
    assert_eq!(mistakes(TASKS.replace('\n', " ")), ["1:1: a task file needs `task_infos`"]);
    assert_eq!(mistakes(""), ["1:1: a task file needs `task_infos`"]);
}

#[test]
fn tasks_and_their_stubs_compile_and_their_text_stays_text() {
    let hostile = r#"task_name "match */ \ {0}" task_type plugin
        (plugin class ledger.Post note "
        ); compile_error!(); #{jobParameters['x'] \"), task_name Connection task_type plugin
        (plugin class StepContext), task_name SweepTemp"#;
    let jobs = load(TASKS.replace("task_name SweepTemp", hostile)).unwrap();
    assert_has(jobs.warnings()[0].message(), "the plugin gets it as `plugin.note`");
    assert_has(&jobs.stubs(), "#[tx] _transaction: &mut Connection");

    let package = Package::new("tasks");
    package.write("src/lib.rs", &format!("//! Tasks.\n{}{}", jobs.source(), jobs.stubs()));
    package.assert_clean();
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_damaged_file_gives_jobs_or_placed_errors(
        at in 0..TASKS.chars().count(), cut in 0..12usize, insert in "[\\]\\[(),;\" \né#{]{0,3}",
    ) {
        let mut text: Vec<char> = TASKS.chars().collect();
        text.splice(at..text.len().min(at + cut), insert.chars());
        match load(String::from_iter(text)) {
            Ok(jobs) => prop_assert!(jobs.source().contains("pub job")),
            Err(error) => prop_assert!(error.problems().iter().all(|it| it.location().is_some())),
        }
    }
}
