//! `job!`: parse to the model, check it, expand it.

mod expand;
mod parse;
mod schedule;

use batch_model::{Rules, Severity};
use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};

use crate::report::{Report, warning};

pub(crate) fn expand(input: TokenStream, report: &mut Report) -> syn::Result<TokenStream> {
    let mut output = TokenStream::new();
    let jobs = |input: ParseStream| {
        while !input.is_empty() {
            output.extend(job(input, report)?);
        }
        Ok(())
    };
    let parsed = jobs.parse2(input);
    report.ok(parsed);
    Ok(output)
}

/// A job with mistakes is expanded too, so that rustc adds its own findings to the same pass,
/// and code that uses the job raises no errors of its own.
fn job(input: ParseStream, report: &mut Report) -> syn::Result<TokenStream> {
    let errors = report.errors();
    let mut job = parse::declaration(input, report)?;
    let mut warnings = TokenStream::new();
    // What failed to parse is missing from the model, and the checker would say so again.
    if report.errors() == errors {
        job.schedules.iter().for_each(|one| one.check(&job.model, &job.parameters, report));
        for finding in batch_model::check(&mut job.model) {
            match (finding.severity, job.model.rules) {
                (Severity::Error, _) => report.error(finding.at, finding.message),
                (Severity::Warning, Rules::Safe) => {
                    warnings.extend(warning(&finding.at, &finding.message))
                }
                // The standard allows it, and the importer has already said so at the XML.
                (Severity::Warning, Rules::Jsr352) => {}
            }
        }
    }
    Ok(expand::job(&job, &warnings))
}
