//! The behaviour that the Jakarta Batch 2.1 TCK tests, as 75 scenarios, and some that it omits.
//!
//! A scenario is one function, which runs twice: as `native` on a `job!` written here, and as `tck`
//! on the TCK's own job file, which `build.rs` imports. Passing them does not prove conformance.

/// Makes the two tests of each scenario. An argument is `a job! value => the imported job's type`.
macro_rules! scenarios {
    // A third test runs the partitions on a worker.
    (also on workers: $($name:ident($native:expr => $imported:ident $(,)?);)*) => {
        scenarios! { $($name($native => $imported);)* }

        #[cfg(all(feature = "temporal", feature = "postgres"))]
        mod on_workers {
            use super::*;
            $(
                #[test]
                #[ignore = "needs `temporal` on PATH, and BATCH_TEST_POSTGRES_URL"]
                fn $name() {
                    Subject::on_a_worker($native, super::$name);
                }
            )*
        }
    };
    ($($name:ident($($native:expr => $imported:ident),+ $(,)?);)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn native() {
                $name($(&Subject::native($native)),+);
            }

            #[test]
            #[cfg_attr(not(tck), ignore = "needs BATCH_JSL_CORPUS at build time")]
            fn tck() {
                #[cfg(tck)]
                $name($(&Subject::imported::<crate::tck::$imported>()),+);
                #[cfg(not(tck))]
                panic!("build with BATCH_JSL_CORPUS set");
            }
        }
    )*};
}

/// Declares a job twice, and a function that gives the one with each set of rules.
macro_rules! under_both_rules {
    (fn $both:ident, job $parameters:tt { $($body:tt)* }) => {
        fn $both() -> [Subject; 2] {
            job! {
                #[derive(Default)]
                job Safe $parameters { $($body)* }
                #[derive(Default)]
                job Standard $parameters { rules: jsr352, $($body)* }
            }
            [Subject::native(Safe::default()), Subject::native(Standard::default())]
        }
    };
}

mod artifacts;
mod beyond;
mod call_order;
mod chunks;
mod decisions;
mod invalid;
mod listeners;
mod metrics;
mod operator;
mod partitions;
mod properties;
mod restart;
mod skip_retry;
mod subject;
mod transitions;

#[cfg(tck)]
#[allow(deprecated, reason = "the files set properties that these artifacts have no use for")]
mod tck {
    use crate::artifacts::*;

    batch_core::include_jobs!("tck");
}

/// What every file of scenarios needs.
mod prelude {
    pub(crate) use batch_core::BatchStatus::{Completed, Failed, Stopped};
    pub(crate) use batch_core::prelude::*;

    pub(crate) use crate::artifacts::*;
    pub(crate) use crate::subject::{Run, Subject};
}
