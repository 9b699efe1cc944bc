//! Batchlets, deciders, checkpoint algorithms, and the artifacts of a partitioned step.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use super::hook::{Context, Given, Hook, Shape};
use super::{Found, Role};
use crate::report::Report;
use crate::syntax::{at, first_argument};

const fn role(
    attribute: &'static str,
    main: Option<&'static str>,
    hooks: &'static [Hook],
    implement: fn(&Found, &mut Report) -> TokenStream,
) -> Role {
    Role { attribute, options: &[], main, hooks, implement }
}

pub(crate) const BATCHLET: Role = role(
    "batchlet",
    Some("process"),
    &[Hook::new("process", &[]).returning("Self::Outcome")],
    |found, _| with_outcome(found, quote!(Batchlet)),
);

const STEPS: Given = Given {
    name: "steps",
    ty: "&[::batch_core::StepExecution]",
    written: "&[StepExecution]",
    shape: Shape::Slice,
};
const DECIDE: Hook =
    Hook::new("decide", &[STEPS, Given { written: "&StepExecution", shape: Shape::Last, ..STEPS }]);

pub(crate) const DECIDER: Role = role(
    "decider",
    Some("decide"),
    &[DECIDE.with(Context::Job).returning("Self::Outcome")],
    |found, _| with_outcome(found, quote!(Decider)),
);

fn with_outcome(found: &Found, name: TokenStream) -> TokenStream {
    let Some(call) = found.calls.first() else { return TokenStream::new() };
    let (outcome, method) = (&call.output, call.method(&call.value));
    found.implement_trait(name, quote!(type Outcome = #outcome; #method))
}

pub(crate) const ALGORITHM: Role = role(
    "checkpoint_algorithm",
    Some("is_ready"),
    &[
        Hook::new("is_ready", &[]).returning("bool"),
        Hook::new("timeout", &[]).returning("::core::option::Option<::core::time::Duration>"),
        Hook::new("begin", &[]),
        Hook::new("end", &[]),
    ],
    |found, _| found.implement_trait(quote!(CheckpointAlgorithm), found.methods(ALGORITHM.hooks)),
);

pub(crate) const MAPPER: Role = role(
    "partition_mapper",
    Some("map"),
    &[Hook::new("map", &[]).returning("::batch_core::artifact::PartitionPlan<Self::Partition>")],
    |found, report| {
        let Some(call) = found.call("map") else { return TokenStream::new() };
        let Some(partition) = first_argument(&call.output) else {
            report.error(&call.ident, "a mapper returns a `Vec<P>` or a `PartitionPlan<P>`, with a `P` for each partition");
            return TokenStream::new();
        };
        let value = &call.value;
        let method =
            call.method(&quote_spanned!(at(&call.output)=> ::core::convert::From::from(#value)));
        found.implement_trait(quote!(PartitionMapper), quote!(type Partition = #partition; #method))
    },
);

pub(crate) const COLLECTOR: Role = role(
    "partition_collector",
    Some("collect"),
    &[Hook::new("collect", &[]).returning("::core::option::Option<Self::Data>")],
    |found, _| {
        let Some(call) = found.call("collect") else { return TokenStream::new() };
        let (data, value) = call.optional_output();
        let method = call.method(&value);
        found.implement_trait(quote!(PartitionCollector), quote!(type Data = #data; #method))
    },
);

pub(crate) const ANALYZER: Role = role(
    "partition_analyzer",
    None,
    &[
        Hook::new(
            "analyze_data",
            &[Given { name: "data", ty: "Self::Data", written: "Data", shape: Shape::Value }],
        ),
        Hook::new(
            "analyze_status",
            &[
                Given {
                    name: "status",
                    ty: "::batch_core::BatchStatus",
                    written: "BatchStatus",
                    shape: Shape::Named("BatchStatus"),
                },
                Given {
                    name: "exit_status",
                    ty: "&str",
                    written: "&str",
                    shape: Shape::Named("str"),
                },
            ],
        ),
    ],
    |found, _| {
        let data =
            found.call("analyze_data").and_then(|call| call.taken("data")).map(|data| &data.ty);
        let data = data.map_or(quote!(::batch_core::artifact::Saved), |data| quote!(#data));
        let methods = found.methods(ANALYZER.hooks);
        found.implement_trait(quote!(PartitionAnalyzer), quote!(type Data = #data; #methods))
    },
);

pub(crate) const REDUCER: Role = role(
    "partition_reducer",
    None,
    &[
        Hook::new("begin", &[]),
        Hook::new("before_completion", &[]),
        Hook::new("rollback", &[]),
        Hook::new(
            "after_completion",
            &[Given {
                name: "committed",
                ty: "bool",
                written: "bool",
                shape: Shape::Named("bool"),
            }],
        ),
    ],
    |found, _| found.implement_trait(quote!(PartitionReducer), found.methods(REDUCER.hooks)),
);
