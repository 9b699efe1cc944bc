//! Small questions about tokens and types.

use std::sync::LazyLock;

use batch_model::did_you_mean;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Attribute, Expr, ExprLit, GenericArgument, Lit, LitStr, PathArguments, PathSegment, Type,
    parse_quote,
};

/// Whether the macro is expanding for rust-analyzer, and not for rustc.
pub(crate) fn in_editor() -> bool {
    static IN_EDITOR: LazyLock<bool> = LazyLock::new(|| {
        let program = std::env::current_exe().unwrap_or_default();
        program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rust-analyzer"))
    });
    *IN_EDITOR
}

/// A span for generated code, at which rustc reports errors as if they were at `tokens`.
///
/// It resolves names as the rest of the expansion does, and lints leave it alone.
pub(crate) fn at(tokens: &impl ToTokens) -> Span {
    // An editor would take every generated name there for a meaning of the user's token.
    if in_editor() { Span::call_site() } else { Span::call_site().located_at(tokens.span()) }
}

/// Like [`at`], at the last name of a path, before any generic arguments.
pub(crate) fn at_name(path: &impl ToTokens) -> Span {
    let is_name =
        |token: &TokenTree| !matches!(token, TokenTree::Punct(punct) if punct.as_char() == '<');
    at(&path.to_token_stream().into_iter().take_while(is_name).last())
}

/// Tokens as a person would write them.
pub(crate) fn show(tokens: &impl ToTokens) -> String {
    let spaced = [
        (" :: ", "::"),
        (":: ", "::"),
        (" <", "<"),
        ("< ", "<"),
        (" >", ">"),
        (" ,", ","),
        ("& ", "&"),
    ];
    spaced
        .iter()
        .fold(tokens.to_token_stream().to_string(), |text, (from, to)| text.replace(from, to))
}

/// The end of a message about an unknown word: a suggestion, or else all that would work.
pub(crate) fn hint(word: &str, known: &[&str]) -> String {
    let suggestion = did_you_mean(word, known.iter().copied());
    if suggestion.is_empty() && !known.is_empty() {
        format!("; expected one of `{}`", known.join("`, `"))
    } else {
        suggestion
    }
}

/// Whether `tokens` may use the variable `name`, in a format string too.
pub(crate) fn mentions(tokens: &TokenStream, name: &str) -> bool {
    let mut after_dot = false;
    let mut in_range = false;
    tokens.clone().into_iter().any(|token| {
        let is_member = after_dot && !in_range;
        let is_dot = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '.');
        (in_range, after_dot) = (after_dot && is_dot, is_dot);
        match token {
            TokenTree::Ident(ident) => {
                !is_member && ident.to_string().trim_start_matches("r#") == name
            }
            TokenTree::Group(group) => mentions(&group.stream(), name),
            TokenTree::Literal(literal) => {
                let text = literal.to_string();
                [format!("{{{name}}}"), format!("{{{name}:"), format!("{name}$")]
                    .iter()
                    .any(|form| text.contains(form))
            }
            TokenTree::Punct(_) => false,
        }
    })
}

/// The text of the doc comments among `attributes`.
pub(crate) fn documentation(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter(|attribute| attribute.path().is_ident("doc")).filter_map(
        |attribute| {
            let Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) =
                &attribute.meta.require_name_value().ok()?.value
            else {
                return None;
            };
            Some(line.value().trim().to_owned())
        },
    );
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// `ty` without parentheses, or the invisible ones that `macro_rules!` adds.
pub(crate) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(parenthesised) => bare(&parenthesised.elem),
        ty => ty,
    }
}

pub(crate) fn last_segment(ty: &Type) -> Option<&PathSegment> {
    if let Type::Path(path) = bare(ty) { path.path.segments.last() } else { None }
}

pub(crate) fn is_named(ty: &Type, name: &str) -> bool {
    last_segment(ty).is_some_and(|segment| segment.ident == name)
}

pub(crate) fn first_argument(ty: &Type) -> Option<&Type> {
    let PathArguments::AngleBracketed(list) = &last_segment(ty)?.arguments else { return None };
    list.args
        .iter()
        .find_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
}

/// The `T` of `Wrapper<T>`.
pub(crate) fn argument_of<'a>(ty: &'a Type, wrapper: &str) -> Option<&'a Type> {
    first_argument(ty).filter(|_| is_named(ty, wrapper))
}

/// The `T` of `Result<T>`, `io::Result<T>`, `QueryResult<T>` and the like.
pub(crate) fn success_of(ty: &Type) -> Option<Type> {
    let name = last_segment(ty)?.ident.to_string();
    match first_argument(ty) {
        Some(success) if name.ends_with("Result") => Some(success.clone()),
        _ => (name == "Result").then(|| parse_quote!(())),
    }
}

/// The `T` of `&T`.
pub(crate) fn referent(ty: &Type) -> Option<&Type> {
    if let Type::Reference(reference) = bare(ty) { Some(bare(&reference.elem)) } else { None }
}

/// The `T` of `&[T]`.
pub(crate) fn element_of(ty: &Type) -> Option<&Type> {
    if let Type::Slice(slice) = referent(ty)? { Some(&slice.elem) } else { None }
}

/// The type that owns what a `&borrowed` refers to.
pub(crate) fn owner_of(borrowed: &Type) -> Type {
    let span = at(borrowed);
    match borrowed {
        Type::Slice(syn::TypeSlice { elem, .. }) => {
            syn::parse_quote_spanned!(span=> ::std::vec::Vec<#elem>)
        }
        _ if is_named(borrowed, "str") => syn::parse_quote_spanned!(span=> ::std::string::String),
        _ if is_named(borrowed, "Path") => syn::parse_quote_spanned!(span=> ::std::path::PathBuf),
        _ => borrowed.clone(),
    }
}

/// An `Option` of a property's type, from the expression that the user gave for it.
pub(crate) fn property_value(expression: &TokenStream) -> TokenStream {
    let span = at(expression);
    let calls =
        |function: &Expr, names: &[&str]| names.iter().any(|name| show(function).ends_with(name));
    // A conversion would keep the property's type from reaching these, and they need it.
    let exact = match syn::parse2(expression.clone()) {
        Ok(Expr::Closure(mut closure)) => {
            closure.capture = Some(syn::Token![move](span));
            quote_spanned!(span=> ::batch_core::__private::Arc::new(#closure))
        }
        Ok(Expr::Call(call)) if calls(&call.func, &["Arc::new", "Default::default"]) => {
            expression.clone()
        }
        Ok(Expr::MethodCall(call)) if call.method == "into" || call.method == "collect" => {
            expression.clone()
        }
        _ => {
            return quote_spanned!(span=> ::batch_core::definition::IntoProperty::into_property(#expression));
        }
    };
    quote_spanned!(span=> ::core::option::Option::Some(#exact))
}

/// The text of `#[name = "text"]`. The error for any other form shows this one.
pub(crate) fn attribute_text(attribute: &Attribute) -> syn::Result<LitStr> {
    let pair = attribute.meta.require_name_value();
    pair.and_then(|pair| syn::parse2(pair.value.to_token_stream())).map_err(|_| {
        let name = attribute.path().to_token_stream();
        let text = attribute.parse_args().map_or("text".into(), |text: LitStr| text.value());
        syn::Error::new_spanned(attribute, format!("write this as `#[{name} = {text:?}]`"))
    })
}
