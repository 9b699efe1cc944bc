//! The braces of a job, an element or a setting: `key: value` entries, and entries led by a keyword.

use proc_macro2::TokenTree;
use syn::parse::ParseStream;
use syn::{Ident, Token, braced, ext::IdentExt, token};

use crate::report::Report;
use crate::syntax::hint;

/// What one kind of braces may hold.
pub(crate) struct Entries {
    pub(crate) owner: &'static str,
    /// Followed by `:`, and given once.
    pub(crate) keys: &'static [&'static str],
    /// Begin an entry that may be repeated.
    pub(crate) keywords: &'static [&'static str],
}

/// Calls `entry` for each entry in the braces, with the input just after its key or keyword.
pub(crate) fn entries(
    input: ParseStream,
    allowed: &Entries,
    report: &mut Report,
    mut entry: impl FnMut(&Ident, ParseStream, &mut Report) -> syn::Result<()>,
) -> syn::Result<()> {
    let body;
    braced!(body in input);
    let mut seen = Vec::new();
    while !body.is_empty() {
        let parsed = allowed.head(&body, &mut seen).and_then(|key| {
            entry(&key, &body, report)?;
            let is_element = key != "on" && allowed.keywords.iter().any(|keyword| key == keyword);
            if body.parse::<Option<Token![,]>>()?.is_none() && !is_element && !body.is_empty() {
                return Err(body.error("expected `,`"));
            }
            Ok(())
        });
        if report.ok(parsed).is_none() {
            allowed.skip_to_next(&body)?;
        }
    }
    Ok(())
}

impl Entries {
    fn head(&self, input: ParseStream, seen: &mut Vec<Ident>) -> syn::Result<Ident> {
        let key = input.call(Ident::parse_any)?;
        let word = key.to_string();
        if self.keywords.contains(&word.as_str()) {
            return Ok(key);
        }
        if !self.keys.contains(&word.as_str()) {
            let hint = hint(&word, &[self.keys, self.keywords].concat());
            return Err(syn::Error::new(
                key.span(),
                format!("{} has no `{word}`{hint}", self.owner),
            ));
        }
        if seen.contains(&key) {
            return Err(syn::Error::new(key.span(), format!("`{word}` is given twice")));
        }
        seen.push(key.clone());
        input.parse::<Token![:]>()?;
        Ok(key)
    }

    fn skip_to_next(&self, input: ParseStream) -> syn::Result<()> {
        while !input.is_empty() {
            let ends_entry = input.peek(Token![,]) || input.peek(token::Brace);
            input.parse::<TokenTree>()?;
            let keyed =
                input.peek(Ident::peek_any) && input.peek2(Token![:]) && !input.peek2(Token![::]);
            let led = input
                .cursor()
                .ident()
                .is_some_and(|(word, _)| self.keywords.iter().any(|keyword| word == keyword));
            if ends_entry && (keyed || led) {
                break;
            }
        }
        Ok(())
    }
}
