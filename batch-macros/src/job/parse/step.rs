//! The entries of a step.

use batch_model::{Filter, Partition, PlanProperties, Step, Writer};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::{Expr, Ident, Token, braced, token};

use super::entries::{Entries, entries};
use super::value::{self, artifact, bracketed, choice, tuple, value};
use crate::report::Report;

syn::custom_keyword!(route);

pub(super) const STEP: Entries = Entries {
    owner: "a step",
    keys: &[
        "batchlet",
        "reader",
        "processor",
        "writer",
        "rejects",
        "chunk",
        "time_limit",
        "checkpoint",
        "skip",
        "retry",
        "no_rollback",
        "concurrency",
        "database",
        "listeners",
        "start_limit",
        "allow_start_if_complete",
        "properties",
        "partition",
    ],
    keywords: &["on"],
};
const SKIP: Entries = Entries { owner: "`skip`", keys: &["on", "except", "limit"], keywords: &[] };
const RETRY: Entries =
    Entries { owner: "`retry`", keys: &["on", "except", "limit", "backoff"], keywords: &[] };
const NO_ROLLBACK: Entries =
    Entries { owner: "`no_rollback`", keys: &["on", "except"], keywords: &[] };
const PARTITION: Entries = Entries {
    owner: "`partition`",
    keys: &["mapper", "partitions", "threads", "properties", "collector", "analyzer", "reducer"],
    keywords: &[],
};

pub(super) fn entry(
    step: &mut Step<TokenStream>,
    key: &Ident,
    input: ParseStream,
    report: &mut Report,
) -> syn::Result<()> {
    match key.to_string().as_str() {
        "batchlet" => step.batchlet = Some(choice(input, artifact)?),
        "reader" => step.reader = Some(artifact(input)?),
        "processor" if input.peek(token::Paren) => step.processors = tuple(input, artifact)?,
        "processor" => step.processors = vec![artifact(input)?],
        "writer" => step.writer = Some(writer(input)?),
        "rejects" => step.rejects = Some(artifact(input)?),
        "chunk" => step.chunk = Some(value(input)?),
        "time_limit" => step.time_limit = Some(value(input)?),
        "checkpoint" => step.checkpoint = Some(artifact(input)?),
        "skip" => step.skip = Some(filter(key, &SKIP, input, report)?),
        "retry" => step.retry = Some(filter(key, &RETRY, input, report)?),
        "no_rollback" => step.no_rollback = Some(filter(key, &NO_ROLLBACK, input, report)?),
        "concurrency" => step.concurrency = Some(value(input)?),
        "database" => step.database = Some(value(input)?),
        "listeners" => step.listeners = value::listeners(input)?,
        "start_limit" => step.start_limit = Some(value(input)?),
        "allow_start_if_complete" => step.allow_start_if_complete = Some(value(input)?),
        "properties" => step.properties = value::properties(input)?,
        _ => step.partition = Some(partition(input, report)?),
    }
    Ok(())
}

fn writer(input: ParseStream) -> syn::Result<Writer<TokenStream>> {
    if input.peek(route) && input.peek2(token::Brace) {
        input.parse::<route>()?;
        let arms;
        braced!(arms in input);
        return routes(&arms);
    }
    if !input.peek(token::Paren) {
        return artifact(input).map(Writer::One);
    }
    let empty = input.error("expected a writer");
    tuple(input, writer)?
        .into_iter()
        .reduce(|left, right| Writer::Both(Box::new([left, right])))
        .ok_or(empty)
}

fn routes(arms: ParseStream) -> syn::Result<Writer<TokenStream>> {
    if arms.is_empty() {
        return Err(arms.error("every item needs a writer; end the routes with `_ => Writer`"));
    }
    let test = if arms.parse::<Option<Token![_]>>()?.is_some() {
        None
    } else {
        Some(value::code(arms.parse::<Expr>()?))
    };
    arms.parse::<Token![=>]>()?;
    let chosen = writer(arms)?;
    if !arms.is_empty() {
        arms.parse::<Token![,]>()?;
    }
    match test {
        Some(test) => Ok(Writer::Route(test, Box::new([chosen, routes(arms)?]))),
        None if arms.is_empty() => Ok(chosen),
        None => Err(arms.error("no item comes this far: `_` takes them all")),
    }
}

fn filter(
    name: &Ident,
    allowed: &Entries,
    input: ParseStream,
    report: &mut Report,
) -> syn::Result<Filter<TokenStream>> {
    let classes = |input: ParseStream| bracketed(input, |input| choice(input, value::class));
    let mut filter = Filter { at: name.to_token_stream(), ..Filter::default() };
    entries(input, allowed, report, |key, input, _| {
        match key.to_string().as_str() {
            "on" => filter.on = classes(input)?,
            "except" => filter.except = classes(input)?,
            "limit" => filter.limit = Some(value(input)?),
            _ => filter.backoff = Some(value(input)?),
        }
        Ok(())
    })?;
    Ok(filter)
}

fn partition(input: ParseStream, report: &mut Report) -> syn::Result<Partition<TokenStream>> {
    let mut partition = Partition::default();
    entries(input, &PARTITION, report, |key, input, _| {
        match key.to_string().as_str() {
            "mapper" => partition.mapper = Some(artifact(input)?),
            "partitions" => partition.partitions = Some(value(input)?),
            "threads" => partition.threads = Some(value(input)?),
            "properties" => partition.properties = value::braced(input, plan_properties)?,
            "collector" => partition.collector = Some(artifact(input)?),
            "analyzer" => partition.analyzer = Some(artifact(input)?),
            _ => partition.reducer = Some(artifact(input)?),
        }
        Ok(())
    })?;
    Ok(partition)
}

fn plan_properties(input: ParseStream) -> syn::Result<PlanProperties<TokenStream>> {
    let index = value(input)?;
    input.parse::<Token![:]>()?;
    Ok(PlanProperties { index, properties: value::properties(input)? })
}
