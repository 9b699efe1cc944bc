//! The macros of `batch-core`. Use them through that crate, which documents them with examples.
//!
//! They are thin: the rules of a job live in `batch-model`, and behaviour in `batch-core`.

mod class;
mod derive;
mod hooks;
mod job;
mod report;
mod syntax;

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use syn::DeriveInput;

use crate::report::Report;

fn run(expand: impl FnOnce(&mut Report) -> syn::Result<Tokens>) -> TokenStream {
    let mut report = Report::default();
    let expanded = expand(&mut report);
    let expanded = report.ok(expanded);
    quote::quote!(#report #expanded).into()
}

fn derive(
    input: TokenStream,
    expand: fn(&DeriveInput, &mut Report) -> syn::Result<Tokens>,
) -> TokenStream {
    run(|report| expand(&syn::parse(input)?, report))
}

/// Declares jobs.
#[proc_macro]
pub fn job(input: TokenStream) -> TokenStream {
    run(|report| job::expand(input.into(), report))
}

/// Lets `job!` build a struct.
#[proc_macro_derive(Artifact, attributes(property, resource))]
pub fn artifact(input: TokenStream) -> TokenStream {
    derive(input, derive::artifact::expand)
}

/// Makes an enum the outcome of a batchlet or a decider.
#[proc_macro_derive(ExitStatus, attributes(exit_status))]
pub fn exit_status(input: TokenStream) -> TokenStream {
    derive(input, derive::exit_status::expand)
}

/// Groups errors into one class.
#[proc_macro_derive(ErrorFamily, attributes(family))]
pub fn error_family(input: TokenStream) -> TokenStream {
    derive(input, derive::error_family::expand)
}

macro_rules! attributes {
    ($($(#[$doc:meta])* $name:ident = $role:ident;)*) => {$(
        $(#[$doc])*
        #[proc_macro_attribute]
        pub fn $name(options: TokenStream, item: TokenStream) -> TokenStream {
            run(|report| hooks::$role.expand(options.into(), item.into(), report))
        }
    )*};
}

attributes! {
    /// Makes a reader.
    item_reader = READER;
    /// Makes a processor.
    item_processor = PROCESSOR;
    /// Makes a writer.
    item_writer = WRITER;
    /// Makes a batchlet.
    batchlet = BATCHLET;
    /// Makes a decider.
    decider = DECIDER;
    /// Makes a listener.
    listener = LISTENER;
    /// Makes a checkpoint algorithm.
    checkpoint_algorithm = ALGORITHM;
    /// Makes a partition mapper.
    partition_mapper = MAPPER;
    /// Makes a partition collector.
    partition_collector = COLLECTOR;
    /// Makes a partition analyzer.
    partition_analyzer = ANALYZER;
    /// Makes a partition reducer.
    partition_reducer = REDUCER;
}
