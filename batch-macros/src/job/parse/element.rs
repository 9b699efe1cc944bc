//! Steps, flows, splits and decisions, and the transitions between them.

use batch_model::{Action, At, Decision, Element, Flow, Kind, Pattern, Split, Step, Transition};
use proc_macro2::TokenStream;
use syn::parse::ParseStream;
use syn::{Ident, LitStr, Path, Token, ext::IdentExt, parenthesized, token};

use super::entries::{Entries, entries};
use super::{step, value};
use crate::report::Report;

syn::custom_keyword!(restart);

const FLOW: Entries =
    Entries { owner: "a flow", keys: &[], keywords: &["step", "flow", "split", "decision", "on"] };
const SPLIT: Entries = Entries { owner: "a split", ..FLOW };
const DECISION: Entries = Entries { owner: "a decision", keys: &["decider"], keywords: &["on"] };

pub(super) fn element(
    keyword: &Ident,
    input: ParseStream,
    report: &mut Report,
) -> syn::Result<Element<TokenStream>> {
    let id = value::name(input)?;
    let next = input.parse::<Option<Token![->]>>()?.map(|_| value::name(input)).transpose()?;
    let (allowed, mut kind) = match keyword.to_string().as_str() {
        "step" => (&step::STEP, Kind::Step(Box::<Step<_>>::default())),
        "flow" => (&FLOW, Kind::Flow(Flow::default())),
        "split" => (&SPLIT, Kind::Split(Split::default())),
        _ => (&DECISION, Kind::Decision(Decision::default())),
    };
    let mut transitions = Vec::new();
    entries(input, allowed, report, |key, input, report| {
        match &mut kind {
            _ if key == "on" => transitions.extend(transition(input)?),
            Kind::Step(step) => step::entry(step, key, input, report)?,
            Kind::Flow(Flow { elements }) | Kind::Split(Split { flows: elements }) => {
                elements.push(element(key, input, report)?);
            }
            Kind::Decision(decision) => {
                decision.decider = Some(value::choice(input, value::artifact)?)
            }
        }
        Ok(())
    })?;
    Ok(Element { id, kind, next, transitions })
}

/// `A | B => action` is one transition for each pattern.
fn transition(input: ParseStream) -> syn::Result<Vec<Transition<TokenStream>>> {
    let mut patterns = vec![pattern(input)?];
    while input.parse::<Option<Token![|]>>()?.is_some() {
        patterns.push(pattern(input)?);
    }
    input.parse::<Token![=>]>()?;
    let action = action(input)?;
    Ok(patterns.into_iter().map(|on| Transition { on, action: action.clone() }).collect())
}

fn pattern(input: ParseStream) -> syn::Result<Pattern<TokenStream>> {
    if input.peek(LitStr) {
        return value::text(input).map(Pattern::Glob);
    }
    match input.fork().parse::<Path>() {
        Ok(path) if path.segments.len() > 1 => {
            Ok(Pattern::Variant(value::code(input.parse::<Path>()?)))
        }
        _ => Err(input.error(
            "expected an exit status in quotes, such as \"FAILED\" or \"*\", or `Enum::Variant`",
        )),
    }
}

fn action(input: ParseStream) -> syn::Result<Action<TokenStream>> {
    let quoted = input.peek(LitStr);
    let word = value::name(input)?;
    if quoted || !["end", "fail", "stop"].contains(&word.text.as_str()) {
        return Ok(Action::Next(word));
    }
    let (mut exit_status, mut restart_at) = (None, None::<At<_>>);
    if input.peek(token::Paren) {
        let arguments;
        parenthesized!(arguments in input);
        while !arguments.is_empty() {
            if arguments.peek(Ident::peek_any) && arguments.peek2(Token![=]) {
                let key = arguments.parse::<restart>()?;
                arguments.parse::<Token![=]>()?;
                if word.text != "stop" || restart_at.replace(value::name(&arguments)?).is_some() {
                    return Err(syn::Error::new(
                        key.span,
                        "only `stop` takes `restart`, and only one",
                    ));
                }
            } else if let Some(first) = exit_status.replace(value::value(&arguments)?) {
                return Err(syn::Error::new_spanned(
                    &first.source().at,
                    "a job has one exit status",
                ));
            }
            if !arguments.is_empty() {
                arguments.parse::<Token![,]>()?;
            }
        }
    }
    Ok(match word.text.as_str() {
        "end" => Action::End(exit_status),
        "fail" => Action::Fail(exit_status),
        _ => Action::Stop { exit_status, restart: restart_at },
    })
}
