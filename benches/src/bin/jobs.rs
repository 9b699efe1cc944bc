//! The jobs that are timed beyond those of the `orders` example.

use std::hint::black_box;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use batch_benches::artifacts::{AddTax, AddTaxInOrder, AddTaxToGroup, MakeFolder, Watch};
use batch_benches::records::{Invoice, Order};
use batch_benches::{INVOICE_LAYOUT, ORDER_LAYOUT};
use batch_core::io::Grouped;
use batch_core::prelude::*;

job! {
    job Json(input: PathBuf, output: PathBuf) {
        step convert {
            reader: JsonReader<Order> { path: input },
            processor: AddTax,
            writer: JsonWriter<Invoice> { path: output },
        }
    }

    job JsonLines(input: PathBuf, output: PathBuf) {
        step convert {
            reader: JsonLinesReader<Order> { path: input },
            processor: AddTax,
            writer: JsonLinesWriter<Invoice> { path: output },
        }
    }

    job Xml(input: PathBuf, output: PathBuf) {
        step convert {
            reader: XmlReader<Order> { path: input, element: "row" },
            processor: AddTax,
            writer: XmlWriter<Invoice> { path: output, root: "rows", element: "row" },
        }
    }

    job Fixed(input: PathBuf, output: PathBuf) {
        step convert {
            reader: FixedWidthReader<Order> { path: input, layout: ORDER_LAYOUT },
            processor: AddTax,
            writer: FixedWidthWriter<Invoice> { path: output, layout: INVOICE_LAYOUT },
        }
    }

    job Lines(input: PathBuf, output: PathBuf) {
        step copy { reader: LineReader { path: input }, writer: LineWriter { path: output } }
    }

    job Cells(input: PathBuf, output: PathBuf) {
        step copy {
            reader: CsvReader<Vec<String>> { path: input, header: false },
            writer: CsvWriter<Vec<String>> { path: output, header: false },
        }
    }

    job Glob(input: PathBuf, output: PathBuf) {
        step convert {
            reader: CsvReader<Order> { path: input, glob: true },
            processor: AddTax,
            writer: CsvWriter<Invoice> { path: output },
        }
    }

    job Series(input: PathBuf, output: PathBuf) {
        step convert {
            listeners: [MakeFolder { folder: output }],
            reader: CsvReader<Order> { path: input },
            processor: AddTax,
            writer: CsvWriter<Invoice> { path: output.join("{n}.csv"), records_per_file: 10_000 },
        }
    }

    job Groups(input: PathBuf, output: PathBuf) {
        step convert {
            reader: Grouped<CsvReader<Order>> { path: input },
            processor: AddTaxToGroup,
            writer: JsonLinesWriter<Vec<Invoice>> { path: output },
        }
    }

    job NotPure(input: PathBuf, output: PathBuf, chunk: Option<usize>) {
        step convert {
            reader: CsvReader<Order> { path: input },
            processor: AddTaxInOrder,
            writer: CsvWriter<Invoice> { path: output },
            chunk: chunk,
        }
    }

    job Listeners(input: PathBuf, output: PathBuf) {
        step convert {
            reader: CsvReader<Order> { path: input },
            processor: AddTax,
            writer: CsvWriter<Invoice> { path: output },
            listeners: [Watch],
        }
    }
}

#[batchlet]
fn rest() {}

#[batchlet]
fn commit_often(step: &StepContext) -> Result<Repeat> {
    let commits = step.data::<u32>()?.unwrap_or(0) + 1;
    step.set_data(&commits)?;
    Ok(if commits < 1000 { Repeat::Again } else { Repeat::Done })
}

#[item_reader]
fn numbers(#[property] count: u64) -> impl Iterator<Item = u64> {
    (0..count).map(black_box)
}

#[item_processor]
fn add_one(number: u64) -> u64 {
    black_box(number + 1)
}

#[item_processor]
fn churn(number: u64) -> u64 {
    (0..10_000).fold(number, |hash, _| black_box(hash.rotate_left(5).wrapping_mul(0x9e37_79b9)))
}

#[item_processor]
fn call(number: u64) -> u64 {
    std::thread::sleep(Duration::from_millis(10));
    number
}

/// Keeps nothing, and fails its step unless it was given `count` items.
#[derive(Artifact)]
struct Count {
    #[property]
    count: u64,
    seen: u64,
    marked: u64,
}

#[item_writer]
impl Count {
    fn write(&mut self, numbers: &[u64]) {
        self.seen += black_box(numbers).len() as u64;
    }

    fn mark(&mut self) {
        self.marked = self.seen;
    }

    fn undo(&mut self) {
        self.seen = self.marked;
    }

    fn close(&mut self) -> Result<()> {
        ensure!(self.seen == self.count, "{} of {} items came", self.seen, self.count);
        Ok(())
    }
}

job! {
    job Nothing { step rest { batchlet: Rest } }

    job Commits { step commit { batchlet: CommitOften } }

    job Engine(count: u64) {
        step count { reader: Numbers { count }, processor: AddOne, writer: Count { count } }
    }

    job Calls(concurrency: usize) {
        step call {
            reader: Numbers { count: 200 },
            processor: Call,
            writer: Count { count: 200 },
            concurrency: concurrency,
        }
    }

    job Busy(partitions: usize, each: u64) {
        step churn {
            partition: { partitions: partitions },
            reader: Numbers { count: each },
            processor: Churn,
            writer: Count { count: each },
        }
    }
}

fn main() -> ExitCode {
    let formats = App::new().job::<Json>().job::<JsonLines>().job::<Xml>().job::<Fixed>();
    let shapes =
        formats.job::<Lines>().job::<Cells>().job::<Glob>().job::<Series>().job::<Groups>();
    let steps = shapes.job::<NotPure>().job::<Listeners>().job::<Nothing>().job::<Commits>();
    steps.job::<Engine>().job::<Calls>().job::<Busy>().main()
}
