//! Finds every mistake in a job that can be found without its Rust types, in one pass.

mod graph;
mod scope;
mod settings;
mod values;

pub use self::scope::Scope;
use crate::Job;

/// Whether a finding stops the build.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    /// The job cannot run.
    Error,
    /// The job is legal, but probably not what was meant.
    Warning,
}

/// One mistake.
#[derive(Debug, Clone)]
pub struct Diagnostic<P> {
    /// Whether it stops the build.
    pub severity: Severity,
    /// What is wrong, in the user's names, and what would work.
    pub message: String,
    /// Where it is.
    pub at: P,
}

/// Checks `job`, and replaces each target that is a template of constants by the id that it gives.
///
/// When no [`Severity::Error`] is returned, every target names a sibling, no element can be
/// entered twice, every template parses, and every step has a whole body.
pub fn check<P: Clone>(job: &mut Job<P>) -> Vec<Diagnostic<P>> {
    let mut report = Report(Vec::new());
    scope::fold_targets(job);
    settings::check(job, &mut report);
    graph::check(job, &mut report);
    report.0
}

struct Report<P>(Vec<Diagnostic<P>>);

impl<P: Clone> Report<P> {
    fn error(&mut self, at: &P, message: impl Into<String>) {
        self.0.push(Diagnostic {
            severity: Severity::Error,
            message: message.into(),
            at: at.clone(),
        });
    }

    fn warning(&mut self, at: &P, message: impl Into<String>) {
        self.0.push(Diagnostic {
            severity: Severity::Warning,
            message: message.into(),
            at: at.clone(),
        });
    }
}
