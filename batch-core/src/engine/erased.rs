//! Artifacts without their associated types, so that the job walk is compiled once.
//!
//! Every artifact of the right role has the matching trait: `Box::new(artifact)` is all it takes.
#![allow(missing_docs, reason = "each method is the artifact's own")]

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::artifact::{
    Batchlet, Decider, ExitStatus, ItemWriter, JobContext, PartitionAnalyzer, PartitionCollector,
    PartitionMapper, PartitionPlan, Saved, StepContext, Undo,
};
use crate::{BatchStatus, Reject, Result, StepExecution};

pub enum Round {
    Again,
    Last(Option<String>),
}

pub trait AnyBatchlet {
    fn round(&mut self, step: &StepContext) -> Result<Round>;
}

impl<B: Batchlet> AnyBatchlet for B {
    fn round(&mut self, step: &StepContext) -> Result<Round> {
        let outcome = self.process(step)?;
        let exit_status = outcome.exit_status().map(Cow::into_owned);
        Ok(if outcome.repeats() { Round::Again } else { Round::Last(exit_status) })
    }
}

pub trait AnyDecider {
    fn outcome(&mut self, steps: &[StepExecution], job: &JobContext) -> Result<Option<String>>;
}

impl<D: Decider> AnyDecider for D {
    fn outcome(&mut self, steps: &[StepExecution], job: &JobContext) -> Result<Option<String>> {
        Ok(self.decide(steps, job)?.exit_status().map(Cow::into_owned))
    }
}

pub trait AnyMapper {
    fn plan(&mut self, step: &StepContext) -> Result<PartitionPlan<Saved>>;
}

impl<M: PartitionMapper> AnyMapper for M {
    fn plan(&mut self, step: &StepContext) -> Result<PartitionPlan<Saved>> {
        let PartitionPlan { partitions, threads, start_over } = self.map(step)?;
        let partitions: Vec<_> = partitions.iter().map(Saved::of).collect::<Result<_>>()?;
        anyhow::ensure!(
            partitions
                .iter()
                .all(|one| crate::database::passwords(&one.json().to_string()).next().is_none()),
            "the partition plan is stored, so it cannot hold a URL with a password; give each \
             partition an index or a name, and look its URL up in the step"
        );
        Ok(PartitionPlan { partitions, threads, start_over })
    }
}

impl<P: Clone + Serialize + DeserializeOwned + 'static> PartitionMapper for PartitionPlan<P> {
    type Partition = P;

    fn map(&mut self, _step: &StepContext) -> Result<Self> {
        Ok(self.clone())
    }
}

pub trait AnyCollector {
    fn data(&mut self, step: &StepContext) -> Result<Option<Saved>>;
}

impl<C: PartitionCollector> AnyCollector for C {
    fn data(&mut self, step: &StepContext) -> Result<Option<Saved>> {
        self.collect(step)?.as_ref().map(Saved::of).transpose()
    }
}

pub trait AnyAnalyzer {
    fn data(&mut self, data: &Saved, step: &StepContext) -> Result<()>;
    fn status(&mut self, status: BatchStatus, exit_status: &str, step: &StepContext) -> Result<()>;
}

impl<A: PartitionAnalyzer> AnyAnalyzer for A {
    fn data(&mut self, data: &Saved, step: &StepContext) -> Result<()> {
        self.analyze_data(data.read()?, step)
    }

    fn status(&mut self, status: BatchStatus, exit_status: &str, step: &StepContext) -> Result<()> {
        self.analyze_status(status, exit_status, step)
    }
}

/// A writer whose checkpoints are [`Saved`].
pub trait AnyWriter<T> {
    fn kind(&self) -> String;
    fn rewinds(&self) -> bool;
    fn open_at(&mut self, from: &Saved, step: &StepContext) -> Result<()>;
    fn write_all(&mut self, items: &[T], step: &StepContext) -> Result<()>;
    fn save(&mut self) -> Result<Saved>;
    fn end(&mut self, step: &StepContext) -> Result<bool>;
    fn shut(&mut self, step: &StepContext) -> Result<()>;
    fn reveal(&mut self, finished: &Saved, step: &StepContext) -> Result<()>;
}

impl<W: ItemWriter> AnyWriter<W::Item> for W {
    fn kind(&self) -> String {
        super::checkpoint::kind::<W>()
    }

    fn rewinds(&self) -> bool {
        self.undoes() == Undo::Always
    }

    fn open_at(&mut self, from: &Saved, step: &StepContext) -> Result<()> {
        self.open(from.get()?, step)
    }

    fn write_all(&mut self, items: &[W::Item], step: &StepContext) -> Result<()> {
        self.write(items, step)
    }

    fn save(&mut self) -> Result<Saved> {
        Saved::of(&self.checkpoint()?)
    }

    fn end(&mut self, step: &StepContext) -> Result<bool> {
        self.finish(step)
    }

    fn shut(&mut self, step: &StepContext) -> Result<()> {
        self.close(step)
    }

    fn reveal(&mut self, finished: &Saved, step: &StepContext) -> Result<()> {
        self.publish(finished.read()?, step)
    }
}

pub trait AnyRejects: AnyWriter<Reject> {}

impl<W: ItemWriter<Item = Reject>> AnyRejects for W {}
