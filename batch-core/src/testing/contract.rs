//! The checks that every built-in reader and writer passes, for you to run on your own.

use std::fmt::Debug;
use std::sync::Arc;

use crate::artifact::{BlockSize, ItemReader, ItemWriter, JobInfo, Saved, StepInfo, Undo};
use crate::database::Database;
use crate::{Context, JobContext, Result, StepContext, anyhow, ensure};

/// Drives a reader or a writer as the engine does, through every failure and restart, and fails
/// if the result ever differs from an uninterrupted run's.
///
/// The work grows with the square of the items, so a dozen or two is a good number.
///
/// ```
/// use batch_core::prelude::*;
/// use batch_core::testing::Contract;
///
/// # let folder = std::env::temp_dir().join(format!("contract-{}", std::process::id()));
/// # std::fs::create_dir_all(&folder)?;
/// let path = |run| folder.join(format!("{run}.txt"));
/// Contract::new()?.round_trip(
///     &[1, 2, 3],
///     |run| LineWriter::<i32>::new(path(run)),
///     |run| LineReader::new(path(run)),
/// )?;
/// # std::fs::remove_dir_all(folder)?;
/// # Ok::<(), Error>(())
/// ```
pub struct Contract {
    database: Database,
}

/// What becomes of a writer whose work is not committed.
#[derive(Clone, Copy, Debug)]
enum Interruption {
    Failure,
    Crash,
    CrashAfterFinish,
}

impl Contract {
    /// Checks in steps whose database is an empty one in memory.
    pub fn new() -> Result<Self> {
        Database::open(":memory:").map(Self::on)
    }

    /// Checks in steps whose database is `database`.
    pub fn on(database: Database) -> Self {
        Self { database }
    }

    /// The context of a step's first execution, for checks of your own.
    pub fn step(&self) -> StepContext {
        self.execution(format!("{:032x}", fastrand::u128(..)), 1)
    }

    /// The context of the execution that restarts `step`.
    pub fn restart(&self, step: &StepContext) -> StepContext {
        self.execution(step.token().to_owned(), step.execution_id() + 1)
    }

    fn execution(&self, token: String, execution_id: i64) -> StepContext {
        let info = StepInfo {
            job: JobContext::new(JobInfo::default()),
            name: "contract".into(),
            execution_id,
            token,
            turn: execution_id,
            properties: Default::default(),
            partition: None,
            database: self.database.clone(),
            stop: Default::default(),
            own: Default::default(),
            discarded: Box::new(|_| Ok(Default::default())),
        };
        StepContext::new(Arc::new(info), Default::default())
    }

    /// Checks that what the writer writes, the reader reads, and each by itself.
    ///
    /// Each number that the closures get must name an output of its own.
    pub fn round_trip<W: ItemWriter, R: ItemReader<Item = W::Item>>(
        &self,
        items: &[W::Item],
        writer: impl Fn(usize) -> W,
        reader: impl Fn(usize) -> R,
    ) -> Result<()>
    where
        W::Item: PartialEq + Debug,
    {
        self.writer(items, writer, |run| self.read_from(reader(run), &Saved::default()))?;
        self.reader(|| reader(0), items)
    }

    /// Checks that the reader yields `expected`, and the rest of it from every checkpoint, the
    /// end included. If it offers blocks, they must do the same.
    pub fn reader<R: ItemReader>(&self, reader: impl Fn() -> R, expected: &[R::Item]) -> Result<()>
    where
        R::Item: PartialEq + Debug,
    {
        for records in [0, 1, 2, 5] {
            let how = if records == 0 {
                "item by item".into()
            } else {
                format!("in blocks of {records}")
            };
            let (items, checkpoints) =
                self.read_with_checkpoints(reader(), records).context(how.clone())?;
            ensure!(items == expected, "{how}, it read {items:?}, not {expected:?}");
            for (done, checkpoint) in checkpoints {
                let when = format!("read {how} and restarted after {done} items");
                let (rest, expected) = (
                    self.read_from(reader(), &checkpoint).context(when.clone())?,
                    &expected[done..],
                );
                ensure!(rest == expected, "{when}, it read {rest:?}, not {expected:?}");
            }
        }
        Ok(())
    }

    fn read_from<R: ItemReader>(&self, mut reader: R, checkpoint: &Saved) -> Result<Vec<R::Item>> {
        let step = self.step();
        reader.open(checkpoint.get()?, &step)?;
        let items = std::iter::from_fn(|| reader.read(&step).transpose()).collect::<Result<_>>()?;
        reader.close(&step).map(|()| items)
    }

    /// All the items, and every checkpoint with the number of items before it.
    fn read_with_checkpoints<R: ItemReader>(
        &self,
        mut reader: R,
        records: usize,
    ) -> Result<Trace<R::Item>> {
        let step = self.step();
        reader.open(None, &step)?;
        let (mut items, mut checkpoints) =
            (Vec::new(), vec![(0, Saved::of(&reader.checkpoint()?)?)]);
        loop {
            let size = BlockSize { records, unit: records, bytes: usize::MAX };
            if let Some(mut block) = (records > 0).then(|| reader.block(size)).flatten() {
                // A block is read twice when its first reading meets an error.
                block.open(None, &step)?;
                block.read(&step)?;
                block.open(None, &step)?;
                while let Some(item) = block.read(&step)? {
                    items.push(item);
                    checkpoints.push((items.len(), Saved::of(&block.checkpoint()?)?));
                }
                continue;
            }
            let item = reader.read(&step)?;
            let ended = item.is_none();
            items.extend(item);
            checkpoints.push((items.len(), Saved::of(&reader.checkpoint()?)?));
            if ended {
                return reader.close(&step).map(|()| (items, checkpoints));
            }
        }
    }

    /// Checks that the output is the same after a failure or a crash at every checkpoint and
    /// before the first, after a publication is repeated, and when writes are undone or encoded
    /// apart, if the writer offers that.
    ///
    /// Each number that the closures get must name an output of its own. Number 0 is the
    /// uninterrupted run.
    pub fn writer<W: ItemWriter, O: PartialEq + Debug>(
        &self,
        items: &[W::Item],
        writer: impl Fn(usize) -> W,
        output: impl Fn(usize) -> Result<O>,
    ) -> Result<()> {
        Writing::open(writer(0), &Saved::default(), self.step())?.complete(items)?;
        let expected = output(0)?;
        let mut run = 0;
        let mut check = |when: &str, scenario: &dyn Fn(&dyn Fn() -> W) -> Result<()>| {
            run += 1;
            let found =
                scenario(&|| writer(run)).and_then(|()| output(run)).context(when.to_owned())?;
            ensure!(found == expected, "{when}, the output is {found:?}, not {expected:?}");
            Ok(())
        };

        for committed in [None].into_iter().chain((0..=items.len()).map(Some)) {
            for how in [Interruption::Failure, Interruption::Crash, Interruption::CrashAfterFinish]
            {
                let when = committed
                    .map_or("before the first commit".into(), |done| format!("after {done} items"));
                check(&format!("interrupted {when} ({how:?})"), &|writer| {
                    self.interrupt(writer, items, committed, how)
                })?;
            }
        }
        check("published again after a crash", &|writer| {
            let mut first = Writing::open(writer(), &Saved::default(), self.step())?;
            first.write(items)?;
            let (finished, step) = (first.finish()?, self.restart(&first.step));
            drop(first);
            finished
                .iter()
                .cycle()
                .take(2)
                .try_for_each(|finished| writer().publish(finished.read()?, &step))
        })?;
        check("with writes undone", &|writer| {
            let mut writing = Writing::open(writer(), &Saved::default(), self.step())?;
            items.chunks(1).try_for_each(|item| writing.write_after_undoing(item, items))?;
            writing.complete(&[])
        })?;
        check("with items encoded apart", &|writer| {
            let mut writing = Writing::open(writer(), &Saved::default(), self.step())?;
            items.chunks(2).try_for_each(|items| writing.append(items))?;
            writing.complete(&[])
        })
    }

    fn interrupt<W: ItemWriter>(
        &self,
        writer: &dyn Fn() -> W,
        items: &[W::Item],
        committed: Option<usize>,
        how: Interruption,
    ) -> Result<()> {
        let (done, rest) = items.split_at(committed.unwrap_or(0));
        let mut first = Writing::open(writer(), &Saved::default(), self.step())?;
        first.write(done)?;
        let checkpoint = committed.map(|_| first.commit()).transpose()?.unwrap_or_default();
        first.write(rest)?;
        if let Interruption::CrashAfterFinish = how {
            first.writer.finish(&first.step)?;
        }
        first.writer.checkpoint()?;
        first.step.session.borrow_mut().roll_back();
        if let Interruption::Failure = how {
            first.writer.close(&first.step)?;
        }
        let step = self.restart(&first.step);
        drop(first);
        Writing::open(writer(), &checkpoint, step)?.complete(rest)
    }
}

type Trace<T> = (Vec<T>, Vec<(usize, Saved)>);

/// A writer in one execution.
struct Writing<W> {
    writer: W,
    step: StepContext,
}

impl<W: ItemWriter> Writing<W> {
    fn open(mut writer: W, checkpoint: &Saved, step: StepContext) -> Result<Self> {
        writer.open(checkpoint.get()?, &step)?;
        step.session.borrow_mut().commit()?;
        Ok(Self { writer, step })
    }

    fn write(&mut self, items: &[W::Item]) -> Result<()> {
        if items.is_empty() { Ok(()) } else { self.writer.write(items, &self.step) }
    }

    fn write_after_undoing(&mut self, items: &[W::Item], unwanted: &[W::Item]) -> Result<()> {
        if self.writer.undoes() == Undo::Always {
            self.writer.mark()?;
            self.step.session.borrow_mut().guard();
            // It may well fail, since some of these items are written already.
            drop(self.write(unwanted));
            self.step.session.borrow_mut().undo(anyhow!("undone"));
            self.writer.undo()?;
        }
        self.write(items)
    }

    fn append(&mut self, items: &[W::Item]) -> Result<()> {
        let Some(raw) = self.writer.raw() else { return self.write(items) };
        let (mut encoder, mut block) = (raw.encoder(), Vec::new());
        items.iter().try_for_each(|item| encoder.encode(item, &mut block))?;
        encoder.finish(&mut block)?;
        raw.append(&block, items.len(), &self.step, &mut || ())
    }

    fn commit(&mut self) -> Result<Saved> {
        let checkpoint = Saved::of(&self.writer.checkpoint()?)?;
        self.step.session.borrow_mut().commit().map(|()| checkpoint)
    }

    /// Ends the writing, and returns the checkpoint to publish, if there is one.
    fn finish(&mut self) -> Result<Option<Saved>> {
        self.commit()?;
        let finished = self.writer.finish(&self.step)?.then(|| self.commit()).transpose()?;
        self.writer.close(&self.step)?;
        self.step.session.borrow_mut().commit().map(|()| finished)
    }

    fn complete(mut self, items: &[W::Item]) -> Result<()> {
        self.write(items)?;
        self.finish()?.map_or(Ok(()), |finished| self.writer.publish(finished.read()?, &self.step))
    }
}
