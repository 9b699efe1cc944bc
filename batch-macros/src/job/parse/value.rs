//! Names, values, artifacts, error classes, and lists of them.

use batch_model::{Artifact, At, Choice, Property, Value};
use heck::ToUpperCamelCase;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::{Expr, ExprLit, Ident, Lit, LitStr, Token, Type, ext::IdentExt, token};

use crate::class::Class;
use crate::syntax::{in_editor, show};

type Parser<T> = fn(ParseStream) -> syn::Result<T>;

pub(super) fn code(tokens: impl ToTokens) -> At<TokenStream> {
    At::new(show(&tokens), tokens.into_token_stream())
}

pub(crate) fn text(input: ParseStream) -> syn::Result<At<TokenStream>> {
    input.parse::<LitStr>().map(|text| At::new(text.value(), text.into_token_stream()))
}

pub(super) fn name_of(ident: &Ident) -> At<TokenStream> {
    At::new(ident.unraw().to_string(), ident.to_token_stream())
}

/// An identifier, or any text in quotes.
pub(crate) fn name(input: ParseStream) -> syn::Result<At<TokenStream>> {
    if input.peek(Ident::peek_any) {
        input.call(Ident::parse_any).map(|ident| name_of(&ident))
    } else if input.peek(LitStr) {
        text(input)
    } else {
        Err(input.error("expected a name, bare or in quotes"))
    }
}

pub(super) fn value(input: ParseStream) -> syn::Result<Value<TokenStream>> {
    if in_editor() && input.fork().parse::<Expr>().is_err() {
        // The editor can complete an unfinished value only if it reaches the expansion.
        let mut unfinished = TokenStream::new();
        while !input.is_empty() && !input.peek(Token![,]) {
            unfinished.extend([input.parse::<TokenTree>()?]);
        }
        return Ok(Value::Code(code(unfinished)));
    }
    input.parse().map(classify)
}

fn classify(expression: Expr) -> Value<TokenStream> {
    match expression {
        // What a `macro_rules!` passes on as `$value:expr` or `$value:literal`.
        Expr::Group(group) if matches!(*group.expr, Expr::Lit(_)) => classify(*group.expr),
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => {
            Value::Template(At::new(text.value(), text.into_token_stream()))
        }
        expression => Value::Code(code(expression)),
    }
}

pub(super) fn properties(input: ParseStream) -> syn::Result<Vec<Property<TokenStream>>> {
    braced(input, |input| {
        let shorthand = input.peek(Ident) && !input.peek2(Token![:]);
        let name = name(input)?;
        let value = if shorthand {
            Value::Code(name.clone())
        } else {
            input.parse::<Token![:]>().and_then(|_| value(input))?
        };
        Ok(Property { name, value })
    })
}

pub(super) fn artifact(input: ParseStream) -> syn::Result<Artifact<TokenStream>> {
    if input.peek(Token![match]) {
        return Err(input.error(
            "only a batchlet, a decider, a listener or an error class can be picked at launch",
        ));
    }
    let name = code(Type::without_plus(input)?);
    if name.text.chars().all(|c| c.is_lowercase() || c.is_numeric() || c == '_') {
        let message = format!(
            "an artifact is named by its type; for the function `{}`, write `{}`",
            name.text,
            name.text.to_upper_camel_case()
        );
        return Err(syn::Error::new_spanned(name.at, message));
    }
    let properties = if input.peek(token::Brace) { properties(input)? } else { Vec::new() };
    Ok(Artifact { name, properties })
}

pub(super) fn listeners(
    input: ParseStream,
) -> syn::Result<Vec<Choice<Artifact<TokenStream>, TokenStream>>> {
    bracketed(input, |input| choice(input, artifact))
}

pub(super) fn choice<T>(
    input: ParseStream,
    option: Parser<T>,
) -> syn::Result<Choice<T, TokenStream>> {
    if input.parse::<Option<Token![match]>>()?.is_none() {
        return option(input).map(Choice::Fixed);
    }
    let value = classify(input.call(Expr::parse_without_eager_brace)?);
    let arms = braced(input, |input| {
        let text =
            if input.parse::<Option<Token![_]>>()?.is_some() { None } else { Some(text(input)?) };
        input.parse::<Token![=>]>()?;
        Ok((text, option(input)?))
    })?;
    Ok(Choice::Match { value, arms })
}

/// The tokens of one error class, for the model to hold until they are expanded.
pub(super) fn class(input: ParseStream) -> syn::Result<At<TokenStream>> {
    input.parse::<Class>().map(|class| code(class.source))
}

pub(crate) fn braced<T>(
    input: ParseStream,
    item: impl Fn(ParseStream) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    let items;
    syn::braced!(items in input);
    list(&items, item)
}

pub(super) fn bracketed<T>(
    input: ParseStream,
    item: impl Fn(ParseStream) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    let items;
    syn::bracketed!(items in input);
    list(&items, item)
}

pub(super) fn tuple<T>(input: ParseStream, item: Parser<T>) -> syn::Result<Vec<T>> {
    let items;
    syn::parenthesized!(items in input);
    list(&items, item)
}

fn list<T>(
    input: ParseStream,
    item: impl Fn(ParseStream) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    let mut items = Vec::new();
    while !input.is_empty() {
        let parsed = item(input).and_then(|item| {
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
            Ok(item)
        });
        // Tokens left unread would be reported as a second mistake.
        items.push(parsed.inspect_err(|_| drop(input.parse::<TokenStream>()))?);
    }
    Ok(items)
}
