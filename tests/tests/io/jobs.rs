//! The components inside whole jobs.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;
use std::time::Duration;

use batch_core::prelude::*;
use batch_core::testing::JobTest;
use batch_core::{Counts, Launch, Skip};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::*;

/// Whether any item was processed away from the step's own thread.
#[derive(Default)]
struct OnWorker(AtomicBool);

fn convert(order: Order) -> Result<Option<Order>> {
    match order.customer_name.as_str() {
        "filter" => Ok(None),
        "skip" => Err(MalformedRecord::new("the processor", "skipped").into()),
        "fail" => bail!("failed"),
        _ => Ok(Some(order)),
    }
}

#[item_processor(pure)]
fn in_blocks(
    order: Order,
    step: &StepContext,
    #[resource] on_worker: &OnWorker,
) -> Result<Option<Order>> {
    if std::thread::current().name() == Some("batch-worker") {
        // Only the step's own thread may store anything.
        on_worker.0.store(step.set_data(&()).is_err(), Ordering::Relaxed);
    } else if order.id % 10 == 2 {
        // However fast the machine is, the step soon finds it worth starting its workers.
        std::thread::sleep(Duration::from_micros(600));
    }
    convert(order)
}

#[item_processor]
fn one_by_one(order: Order) -> Result<Option<Order>> {
    convert(order)
}

macro_rules! copy_job {
    ($name:ident, $processor:ident) => {
        job! {
            job $name(folder: PathBuf, chunk: Option<usize>, limit: u64) {
                step copy {
                    reader: CsvReader<Order> { path: folder.join("in*"), glob: true },
                    processor: $processor,
                    writer: CsvWriter<Order> { path: folder.join("out"), encoding: "windows-1252" },
                    rejects: JsonLinesWriter<Reject> { path: folder.join("rejects") },
                    chunk: chunk,
                    skip: { on: [MalformedRecord, UnwritableItem], limit: limit },
                }
            }
        }
    };
}

copy_job!(Parallel, InBlocks);
copy_job!(Serial, OneByOne);

#[derive(Debug, PartialEq)]
struct Run {
    status: BatchStatus,
    error: Option<String>,
    counts: Counts,
    skips: Vec<Skip>,
    files: [Option<Vec<u8>>; 2],
}

/// Runs a job on `input`. With automatic chunks, what a failed step has committed may vary.
fn run(folder: &Folder, job: impl Into<Launch>, is_exact: bool) -> (Run, bool) {
    let on_worker = Arc::new(OnWorker::default());
    let test = JobTest::new().shared_resource(on_worker.clone());
    let execution = test.run(job).unwrap();
    let step = test.step("copy").unwrap();
    let take = |name| {
        fs::read(folder.path(name)).inspect(|_| fs::remove_file(folder.path(name)).unwrap()).ok()
    };
    let mut run = Run {
        status: step.status,
        error: step.error.map(|error| error.replace("`parallel`", "`serial`")),
        counts: Counts { commit: 0, rollback: 0, ..step.counts },
        skips: test.operator().unwrap().skips(execution.id, 0, 1000).unwrap(),
        files: [take("out"), take("rejects")],
    };
    if !is_exact && run.status == BatchStatus::Failed {
        let without_resumption = |error: String| {
            error.lines().map(|line| line.split("; a restart").next().unwrap()).collect()
        };
        run = Run {
            error: run.error.map(without_resumption),
            counts: Counts::default(),
            skips: Vec::new(),
            ..run
        };
    }
    (run, on_worker.0.load(Ordering::Relaxed))
}

const UNWRITABLE: &str = "9,佐藤\n";

fn row() -> impl Strategy<Value = &'static str> {
    prop_oneof![
        300 => Just("1,plain\n"),
        150 => Just("2,\"two\n3,lines\"\r\n"),
        50 => Just("4,\"\"\"\n\"\"\"\n"),
        50 => Just("5,12\" pipe\n"),
        50 => Just("\n,\n"),
        50 => Just("6,filter\n"),
        8 => Just("x,\"bad\nnumber\"\n"),
        8 => Just("7\n"),
        8 => Just("8,skip\n"),
        4 => Just(UNWRITABLE),
        1 => Just("10,fail\n"),
        1 => Just("11,\"unclosed\n"),
    ]
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn blocks_give_the_output_the_counts_and_the_failure_of_the_serial_loop(
        rows in vec(row(), 0..400),
        chunk in prop_oneof![Just(None), (1..40usize).prop_map(Some)],
        limit in 0..25u64,
        rows_in_a_file in prop_oneof![Just(400), 1..50usize],
    ) {
        let folder = Folder::new();
        folder.file("in", "id,customer_name\n");
        for (index, rows) in rows.chunks(rows_in_a_file).enumerate() {
            folder.file(&format!("in{index:03}"), format!("id,customer_name\n{}", rows.concat()));
        }
        let mut serial = run(&folder, Serial { folder: folder.path(""), chunk, limit }, chunk.is_some()).0;
        let mut parallel = run(&folder, Parallel { folder: folder.path(""), chunk, limit }, chunk.is_some()).0;
        if chunk.is_none() && rows.contains(&UNWRITABLE) {
            // A write error is met at the end of its chunk, so which error comes first varies too.
            (parallel.error, serial.error) = (None, None);
        }
        prop_assert_eq!(parallel, serial);
    }
}

#[test]
fn a_pure_step_between_files_runs_on_workers() {
    let (folder, text) = (Folder::new(), write(&orders(0..5000), CsvWriter::new).unwrap());
    folder.file("in", &text);
    let (run, on_worker) =
        run(&folder, Parallel { folder: folder.path(""), chunk: Some(10), limit: 0 }, true);
    assert!(on_worker);
    assert_eq!(run.files[0], Some(text.into_bytes()));
}

#[item_processor(pure)]
fn note_thread(number: u32, #[resource] threads: &Mutex<HashSet<ThreadId>>) -> u32 {
    threads.lock().unwrap().insert(std::thread::current().id());
    std::thread::sleep(Duration::from_millis(1));
    number
}

job! {
    job Slow(folder: PathBuf, chunk: Option<usize>) {
        step copy {
            reader: LineReader<u32> { path: folder.join("in") },
            processor: NoteThread,
            writer: LineWriter<u32> { path: folder.join("out") },
            chunk: chunk,
        }
    }
}

#[test]
fn threads_start_once_there_is_work_to_share() -> Result<()> {
    for (lines, chunk, on_several) in [(10, None, false), (50, Some(60), false), (100, None, true)]
    {
        let (folder, threads) = (Folder::new(), Arc::new(Mutex::<HashSet<ThreadId>>::default()));
        let text: String = (0..lines).map(|line| format!("{line}\n")).collect();
        folder.file("in", &text);
        JobTest::new()
            .shared_resource(threads.clone())
            .run(Slow { folder: folder.path(""), chunk })?;
        assert_eq!((threads.lock().unwrap().len() > 1, folder.text("out")), (on_several, text));
    }
    Ok(())
}

#[test]
fn a_bad_row_is_mended_and_the_restart_gives_the_whole_output() -> Result<()> {
    let (folder, text) = (Folder::new(), write(&orders(0..500), CsvWriter::new).unwrap());
    folder.file("in", text.replace("\n321,", "\n3x1,"));
    folder.file("out", "earlier");
    let test = JobTest::new().resource(OnWorker::default());
    assert_eq!(
        test.run(Parallel { folder: folder.path(""), chunk: Some(10), limit: 0 })?.status,
        BatchStatus::Failed
    );
    let error = test.step("copy")?.error.unwrap();
    assert!(
        error.contains("in line 323, column 1: `id`") && error.contains("after item 320"),
        "{error}"
    );
    assert_eq!(folder.text("out"), "earlier");

    folder.file("in", text.replace("c5\n", "C5\n"));
    assert_eq!(test.restart()?.status, BatchStatus::Failed);
    assert!(test.step("copy")?.error.unwrap().contains("`run --new`"));

    folder.file("in", &text);
    assert_eq!(test.restart()?.status, BatchStatus::Completed);
    assert_eq!(folder.text("out"), text);
    assert_eq!(folder.names(), ["in", "out", "rejects"]);
    Ok(())
}

#[test]
fn an_item_that_cannot_be_written_is_skipped_alone() {
    let folder = Folder::new();
    folder.file("in", "id,customer_name\n1,a\n2,佐藤\n3,c\n");
    let run = run(&folder, Serial { folder: folder.path(""), chunk: Some(10), limit: 1 }, true).0;
    assert_eq!(run.files[0], Some("id,customer_name\n1,a\n3,c\n".into()));
    assert_eq!((run.counts.write, run.counts.write_skip, run.skips[0].item), (2, 1, 2));
}

job! {
    job SkipsAnything(input: PathBuf, output: PathBuf) {
        step copy {
            reader: XmlReader<Order> { path: input, element: "order" },
            writer: JsonWriter<Order> { path: output },
            skip: { on: [AnyError], limit: 1_000_000 },
        }
    }
}

#[test]
fn pitfall_17_d11_a_truncated_input_fails_the_step_whatever_the_skip_rules_say() -> Result<()> {
    let (folder, test) = (Folder::new(), JobTest::new());
    let input = folder.file("in", "<a><order><id>x</id></order><order><id>2</i");
    assert_eq!(
        test.run(SkipsAnything { input, output: folder.path("out") })?.status,
        BatchStatus::Failed
    );
    assert!(
        test.step("copy")?
            .error
            .unwrap()
            .contains("line 1, column 44: the file ends before the document does")
    );
    assert!(!folder.path("out").exists());
    Ok(())
}

#[test]
fn d8_a_job_whose_output_is_its_input_fails_and_leaves_it_alone() -> Result<()> {
    let (folder, test) = (Folder::new(), JobTest::new());
    let input = folder.file("in", "<a/>");
    assert_eq!(
        test.run(SkipsAnything { output: input.clone(), input })?.status,
        BatchStatus::Failed
    );
    assert_eq!(folder.text("in"), "<a/>");
    Ok(())
}

job! {
    /// Every property is text, as an imported job's are.
    job EveryFormat(dir: String) {
        step csv -> fixed {
            reader: CsvReader<Order> {
                "path": "#{jobParameters['dir']}/in", "delimiter": "\\t", "header": "false",
                "columns": "customer_name,id", "thousands_separator": ",", "footer_lines": "1",
            },
            writer: FixedWidthWriter<Order> {
                "path": "#{jobParameters['dir']}/{n}.gz", "layout": "id:05 customer_name:5",
                "unit": "chars", "encoding": "EUC-JP", "records_per_file": "1",
            },
        }
        step fixed -> xml {
            reader: FixedWidthReader<Order> {
                "path": "#{jobParameters['dir']}/*.gz", "glob": "true", "encoding": "EUC-JP",
                "layout": "id:05 customer_name:5", "unit": "chars",
            },
            writer: XmlWriter<Order> { "path": "#{jobParameters['dir']}/xml", "root": "a", "element": "b" },
        }
        step xml -> lines {
            reader: XmlReader<Order> { "path": "#{jobParameters['dir']}/xml", "element": "b" },
            writer: JsonLinesWriter<Order> { "path": "#{jobParameters['dir']}/jsonl" },
        }
        step lines {
            reader: LineReader { "path": "#{jobParameters['dir']}/jsonl" },
            writer: LineWriter { "path": "#{jobParameters['dir']}/out", "footer_text": "{count} in all" },
        }
    }
}

#[test]
fn every_format_is_configured_from_text() -> Result<()> {
    let folder = Folder::new();
    folder.file("in", "佐藤\t1,000\nb\t2\nTotal\n");
    let execution =
        JobTest::new().run(EveryFormat { dir: folder.path("").display().to_string() })?;
    assert_eq!(execution.status, BatchStatus::Completed, "{execution:?}");
    assert_eq!(
        folder.text("out"),
        "{\"id\":1000,\"customer_name\":\"佐藤\"}\n{\"id\":2,\"customer_name\":\"b\"}\n2 in all\n"
    );
    Ok(())
}
