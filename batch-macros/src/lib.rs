//! The macros of `batch-core`. Use them through that crate.
//!
//! They are thin: the rules of a job live in `batch-model`, and behaviour in `batch-core`.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]
// The examples need batch-core, so the workspace's tests run them.
#![cfg(not(doctest))]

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

#[doc = include_str!("docs/job.md")]
#[proc_macro]
pub fn job(input: TokenStream) -> TokenStream {
    run(|report| job::expand(input.into(), report))
}

#[doc = include_str!("docs/artifact.md")]
#[proc_macro_derive(Artifact, attributes(property, resource))]
pub fn artifact(input: TokenStream) -> TokenStream {
    derive(input, derive::artifact::expand)
}

#[doc = include_str!("docs/exit_status.md")]
#[proc_macro_derive(ExitStatus, attributes(exit_status))]
pub fn exit_status(input: TokenStream) -> TokenStream {
    derive(input, derive::exit_status::expand)
}

#[doc = include_str!("docs/error_family.md")]
#[proc_macro_derive(ErrorFamily, attributes(family))]
pub fn error_family(input: TokenStream) -> TokenStream {
    derive(input, derive::error_family::expand)
}

macro_rules! attributes {
    ($($name:ident = $role:ident;)*) => {$(
        #[doc = include_str!(concat!("docs/", stringify!($name), ".md"))]
        #[doc = include_str!("docs/hooks.md")]
        #[proc_macro_attribute]
        pub fn $name(options: TokenStream, item: TokenStream) -> TokenStream {
            run(|report| hooks::$role.expand(options.into(), item.into(), report))
        }
    )*};
}

attributes! {
    item_reader = READER;
    item_processor = PROCESSOR;
    item_writer = WRITER;
    batchlet = BATCHLET;
    decider = DECIDER;
    listener = LISTENER;
    checkpoint_algorithm = ALGORITHM;
    partition_mapper = MAPPER;
    partition_collector = COLLECTOR;
    partition_analyzer = ANALYZER;
    partition_reducer = REDUCER;
}
