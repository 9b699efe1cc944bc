//! The behaviour that the Jakarta Batch 2.1 TCK tests, as 75 scenarios, and some that it leaves out.
//!
//! A scenario is one function, which runs twice: as `native` on a `job!` written here, and as `tck`
//! on the TCK's own job file, which `build.rs` imports. Passing them does not prove conformance.

/// Makes the two tests of each scenario. An argument is `a job! value => the imported job's type`.
macro_rules! scenarios {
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

mod artifacts;
mod beyond;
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
