//! `schedule:` in `job!`: its times, zone and parameters are checked as the job compiles.

use batch_model::schedule::{Calendar, ScheduleError, fill, length, zone};
use batch_model::{At, Job, Rules, did_you_mean};
use heck::ToUpperCamelCase;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::parse::ParseStream;
use syn::{Ident, Lit, LitStr, Token, bracketed, token};

use super::parse::{Entries, Parameter, braced, entries, name, text};
use crate::report::Report;
use crate::syntax::{argument_of, hint};

type Text = At<TokenStream>;

/// One declared schedule.
#[derive(Default)]
pub(crate) struct Schedule {
    /// The key `schedule`.
    at: TokenStream,
    cron: Option<Text>,
    fields: Option<Text>,
    zone: Option<Text>,
    deadline: Option<Text>,
    parameters: Vec<(Text, Text)>,
    /// Calls such as `.missed(Missed::All)`.
    policies: TokenStream,
}

/// One schedule, or a list of them.
pub(super) fn parse(
    key: &Ident,
    input: ParseStream,
    report: &mut Report,
) -> syn::Result<Vec<Schedule>> {
    if !input.peek(token::Bracket) {
        return Ok(vec![one(key, input, report)?]);
    }
    let (list, mut schedules);
    bracketed!(list in input);
    schedules = Vec::new();
    while !list.is_empty() {
        schedules.push(one(key, &list, report)?);
        if !list.is_empty() {
            list.parse::<Token![,]>()?;
        }
    }
    Ok(schedules)
}

fn one(key: &Ident, input: ParseStream, report: &mut Report) -> syn::Result<Schedule> {
    let mut schedule = Schedule { at: key.to_token_stream(), ..Schedule::default() };
    if input.peek(LitStr) {
        return Ok(Schedule { cron: Some(text(input)?), ..schedule });
    }
    const SCHEDULE: Entries = Entries {
        owner: "a schedule",
        keys: &[
            "cron",
            "fields",
            "zone",
            "parameters",
            "missed",
            "deadline",
            "overlap",
            "on_crash",
        ],
        keywords: &[],
    };
    entries(input, &SCHEDULE, report, |key, input, _| {
        match key.to_string().as_str() {
            "cron" => schedule.cron = Some(text(input)?),
            "fields" => schedule.fields = Some(text(input)?),
            "zone" => schedule.zone = Some(text(input)?),
            "deadline" => schedule.deadline = Some(text(input)?),
            "parameters" => schedule.parameters = braced(input, parameter)?,
            "missed" => schedule.policies.extend(policy(key, input, &["once", "skip", "all"])?),
            "overlap" => schedule.policies.extend(policy(key, input, &["skip", "queue", "allow"])?),
            _ => schedule.policies.extend(policy(key, input, &["fail", "restart"])?),
        }
        Ok(())
    })?;
    Ok(schedule)
}

fn parameter(input: ParseStream) -> syn::Result<(Text, Text)> {
    let name = name(input)?;
    input.parse::<Token![:]>()?;
    let value: Lit = input.parse()?;
    let written = match &value {
        Lit::Str(text) => text.value(),
        Lit::Int(number) => number.base10_digits().to_owned(),
        Lit::Float(number) => number.base10_digits().to_owned(),
        Lit::Bool(flag) => flag.value.to_string(),
        _ => return Err(syn::Error::new_spanned(value, "expected text, a number or a boolean")),
    };
    Ok((name, At::new(written, value.into_token_stream())))
}

fn policy(key: &Ident, input: ParseStream, words: &[&str]) -> syn::Result<TokenStream> {
    let At { text: word, at } = name(input)?;
    if !words.contains(&word.as_str()) {
        let message = format!("`{key}` cannot be `{word}`{}", hint(&word, words));
        return Err(syn::Error::new_spanned(at, message));
    }
    let [policy, variant] =
        [key.to_string(), word].map(|word| format_ident!("{}", word.to_upper_camel_case()));
    Ok(quote!(.#key(::batch_core::schedule::#policy::#variant)))
}

impl Schedule {
    pub(super) fn check(
        &self,
        job: &Job<TokenStream>,
        declared: &[Parameter],
        report: &mut Report,
    ) {
        fn checked<T>(
            text: &Text,
            report: &mut Report,
            read: impl FnOnce(&str) -> Result<T, ScheduleError>,
        ) -> Option<T> {
            read(&text.text).map_err(|error| report.error(&text.at, error)).ok()
        }
        let named = self.zone.as_ref().and_then(|name| checked(name, report, zone));
        let zone = named.unwrap_or(jiff::tz::TimeZone::UTC);
        let sample = jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(zone.clone());
        match (&self.cron, &self.fields) {
            (Some(cron), None) => drop(checked(cron, report, |text| Calendar::cron(text, zone))),
            (None, Some(fields)) => {
                drop(checked(fields, report, |text| Calendar::fields(text, zone)))
            }
            _ => report.error(&self.at, "a schedule needs either `cron` or `fields`"),
        }
        if let Some(deadline) = &self.deadline {
            checked(deadline, report, length);
        }
        for (_, value) in &self.parameters {
            checked(value, report, |text| fill(text, &sample));
        }
        self.check_names(job, declared, report);
    }

    fn check_names(&self, job: &Job<TokenStream>, declared: &[Parameter], report: &mut Report) {
        let (errors, mut given) = (report.errors(), Vec::new());
        for (At { text: name, at }, _) in &self.parameters {
            match declared.iter().find(|parameter| parameter.name.text == *name) {
                _ if given.contains(&name) => report.error(at, format!("`{name}` is given twice")),
                Some(parameter) if parameter.secret => report.error(
                    at,
                    format!("`{name}` is a secret, which the clock takes from its environment"),
                ),
                None if job.rules == Rules::Safe => {
                    let hint = did_you_mean(name, declared.iter().map(|p| p.name.text.as_str()));
                    report.error(
                        at,
                        format!("job `{}` has no parameter `{name}`{hint}", job.name.text),
                    );
                }
                _ => {}
            }
            given.push(name);
        }
        // A misspelt name is not a missing one too.
        if report.errors() > errors {
            return;
        }
        for Parameter { name: At { text: name, .. }, ty, default, secret, .. } in declared {
            if default.is_none()
                && argument_of(ty, "Option").is_none()
                && !secret
                && !given.contains(&name)
            {
                let message = format!(
                    "job `{}` needs `{name}` in this schedule's `parameters`",
                    job.name.text
                );
                report.error(&self.at, message);
            }
        }
    }

    /// An expression that gives the `batch_core::schedule::Schedule`.
    pub(super) fn expand(&self, task: &str) -> TokenStream {
        fn texts(value: &Option<Text>) -> impl Iterator<Item = &String> {
            value.iter().map(|value| &value.text)
        }
        let (kind, when) = match &self.fields {
            Some(fields) => (quote!(Fields), fields.text.as_str()),
            None => (quote!(Cron), texts(&self.cron).next().map_or("", String::as_str)),
        };
        let (zone, deadline, policies) = (texts(&self.zone), texts(&self.deadline), &self.policies);
        let (names, values): (Vec<_>, Vec<_>) =
            self.parameters.iter().map(|(name, value)| (&name.text, &value.text)).unzip();
        quote! {
            ::batch_core::schedule::Schedule::new(#task, ::batch_core::schedule::When::#kind(#when.into()))
                #(.zone(#zone))* #(.deadline(#deadline))* #(.parameter(#names, #values))* #policies
        }
    }
}
