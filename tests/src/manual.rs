//! The manual's pages, so that their examples are compiled and run.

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

#[cfg(feature = "web")]
pages! {
    web: "docs/web.md",
}
