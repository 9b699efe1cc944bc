//! The manual's pages and the macros' docs, so that their examples are compiled and run.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    artifacts: "docs/artifacts.md",
    command_line: "docs/command-line.md",
    components: "docs/components.md",
    databases: "docs/databases.md",
    errors_and_restart: "docs/errors-and-restart.md",
    from_jsr_352: "docs/from-jsr-352.md",
    from_spring_batch: "docs/from-spring-batch.md",
    job_reference: "docs/job-reference.md",
    jobs: "docs/jobs.md",
    operations: "docs/operations.md",
    partitions: "docs/partitions.md",
    readme: "README.md",
    scaling: "docs/scaling.md",
    sql: "docs/sql.md",
    scheduling: "docs/scheduling.md",
    testing: "docs/testing.md",
    tutorial: "docs/tutorial.md",
}

mod macros {
    pages! {
        artifact: "batch-macros/src/docs/artifact.md",
        batchlet: "batch-macros/src/docs/batchlet.md",
        checkpoint_algorithm: "batch-macros/src/docs/checkpoint_algorithm.md",
        decider: "batch-macros/src/docs/decider.md",
        error_family: "batch-macros/src/docs/error_family.md",
        exit_status: "batch-macros/src/docs/exit_status.md",
        item_processor: "batch-macros/src/docs/item_processor.md",
        item_reader: "batch-macros/src/docs/item_reader.md",
        item_writer: "batch-macros/src/docs/item_writer.md",
        job: "batch-macros/src/docs/job.md",
        listener: "batch-macros/src/docs/listener.md",
        partition_analyzer: "batch-macros/src/docs/partition_analyzer.md",
        partition_collector: "batch-macros/src/docs/partition_collector.md",
        partition_mapper: "batch-macros/src/docs/partition_mapper.md",
        partition_reducer: "batch-macros/src/docs/partition_reducer.md",
    }
}

#[cfg(feature = "web")]
pages! {
    web: "docs/web.md",
}
