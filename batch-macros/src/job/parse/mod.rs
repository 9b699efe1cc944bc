//! Lowers the tokens of `job!` to the model.
//!
//! A position in the model is the user's own tokens: an error spans them, and the expansion
//! quotes them. After a syntax error, parsing goes on at the next entry.

mod element;
mod entries;
mod step;
mod value;

use std::collections::HashSet;

use batch_model::{At, Job, Rules};
use heck::ToKebabCase;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::{
    Attribute, Expr, Ident, LitStr, Token, Type, Visibility, ext::IdentExt, parenthesized, token,
};

pub(super) use self::entries::{Entries, entries};
pub(super) use self::value::{braced, name, text};
use super::schedule::{self, Schedule};
use crate::report::Report;

syn::custom_keyword!(job);
syn::custom_keyword!(jsr352);

/// One job: the Rust item that stands for it, and its model.
pub(crate) struct Declaration {
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) visibility: Visibility,
    pub(crate) ident: Ident,
    pub(crate) launch_name: Option<LitStr>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) schedules: Vec<Schedule>,
    pub(crate) model: Job<TokenStream>,
}

pub(crate) struct Parameter {
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) ident: Ident,
    pub(crate) name: At<TokenStream>,
    pub(crate) ty: Type,
    pub(crate) default: Option<Expr>,
    pub(crate) identifying: bool,
    pub(crate) secret: bool,
}

pub(crate) fn declaration(input: ParseStream, report: &mut Report) -> syn::Result<Declaration> {
    let attributes = input.call(Attribute::parse_outer)?;
    let visibility = input.parse()?;
    input.parse::<job>()?;
    let ident: Ident = input.parse()?;
    let launch_name = input.parse::<Option<Token![as]>>()?.map(|_| input.parse()).transpose()?;
    let mut parameters = Vec::new();
    if input.peek(token::Paren) {
        let list;
        parenthesized!(list in input);
        parameters.extend(list.parse_terminated(parameter, Token![,])?);
    }
    let mut model = Job {
        name: At::new(ident.unraw().to_string().to_kebab_case(), ident.to_token_stream()),
        parameters: parameters
            .iter()
            .map(|p| batch_model::Parameter {
                name: p.name.clone(),
                variable: Some(p.ident.unraw().to_string()),
                secret: p.secret,
            })
            .collect(),
        ..Job::default()
    };
    // The checker reports a repeated parameter, and a repeated field would say it twice more.
    let mut seen = HashSet::new();
    parameters
        .retain(|parameter| seen.insert((parameter.ident.clone(), parameter.name.text.clone())));
    let mut schedules = Vec::new();
    const JOB: Entries = Entries {
        owner: "a job",
        keys: &["rules", "name", "restartable", "properties", "listeners", "schedule"],
        keywords: &["step", "flow", "split", "decision"],
    };
    entries(input, &JOB, report, |key, input, report| {
        match key.to_string().as_str() {
            "rules" => model.rules = input.parse::<jsr352>().map(|_| Rules::Jsr352)?,
            "name" => model.name = value::text(input)?,
            "restartable" => model.restartable = Some(value::value(input)?),
            "properties" => model.properties = value::properties(input)?,
            "listeners" => model.listeners = value::listeners(input)?,
            "schedule" => schedules = schedule::parse(key, input, report)?,
            _ => model.elements.push(element::element(key, input, report)?),
        }
        Ok(())
    })?;
    Ok(Declaration { attributes, visibility, ident, launch_name, parameters, schedules, model })
}

fn parameter(input: ParseStream) -> syn::Result<Parameter> {
    let attributes = input.call(Attribute::parse_outer)?;
    let ident: Ident = input.parse()?;
    input.parse::<Token![:]>()?;
    let mut parameter = Parameter {
        attributes: Vec::new(),
        name: value::name_of(&ident),
        ident,
        ty: input.parse()?,
        default: input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?,
        identifying: true,
        secret: false,
    };
    for attribute in attributes {
        let word = attribute.path().to_token_stream().to_string();
        match word.as_str() {
            "non_identifying" | "secret" => {
                attribute.meta.require_path_only()?;
                parameter.identifying = false;
                parameter.secret |= word == "secret";
            }
            "name" => {
                let name = crate::syntax::attribute_text(&attribute)?.to_token_stream();
                parameter.name = syn::parse::Parser::parse2(value::text, name)?;
            }
            "doc" | "allow" | "expect" => parameter.attributes.push(attribute),
            _ => {
                let known = ["non_identifying", "secret", "name"];
                let message = format!(
                    "a parameter has no attribute `{word}`{}",
                    crate::syntax::hint(&word, &known)
                );
                return Err(syn::Error::new_spanned(attribute.path(), message));
            }
        }
    }
    if let Some(default) = &parameter.default {
        if parameter.secret {
            return Err(syn::Error::new_spanned(
                default,
                "a secret cannot have a default, which `--help` would show",
            ));
        }
        if crate::syntax::argument_of(&parameter.ty, "Option").is_some() {
            return Err(syn::Error::new_spanned(
                default,
                "with a default the parameter is never `None`; drop the `Option`",
            ));
        }
    }
    Ok(parameter)
}
