//! An error class, as `on`, `except` and `#[family(..)]` list them.

use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, Path, Token, token};

use crate::syntax::at_name;

pub(crate) struct Class {
    pub(crate) source: TokenStream,
    /// The error's type: for a variant, its enum.
    pub(crate) ty: Path,
    /// The arm that an error must match, unless the whole type is meant.
    arm: Option<TokenStream>,
    /// The variable that a condition reads.
    variable: Ident,
}

impl Parse for Class {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let path: Path = input.parse()?;
        let has_fields = input.peek(token::Paren) || input.peek(token::Brace);
        let fields = has_fields.then(|| input.parse::<TokenTree>()).transpose()?;
        let keyword = input.parse::<Option<Token![if]>>()?;
        let condition = keyword.map(|_| input.parse::<Expr>()).transpose()?;

        // Modules are in lower case, so a capital before the last segment is an enum's.
        let parent = path.segments.iter().rev().nth(1);
        let is_variant =
            parent.is_some_and(|parent| parent.ident.to_string().starts_with(char::is_uppercase));
        let mut ty = path.clone();
        ty.segments = path
            .segments
            .iter()
            .take(path.segments.len() - usize::from(is_variant))
            .cloned()
            .collect();
        let pattern = match &fields {
            Some(fields) => Some(quote!(#path #fields)),
            None if is_variant => Some(quote!(#path { .. })),
            None => keyword.map(|_| quote!(_)),
        };
        Ok(Self {
            source: quote!(#path #fields #keyword #condition),
            arm: pattern.map(|pattern| quote!(#pattern #keyword #condition)),
            variable: Ident::new(
                "error",
                keyword.map_or_else(proc_macro2::Span::call_site, |keyword| keyword.span),
            ),
            ty,
        })
    }
}

impl Class {
    /// An expression for how far `__error` is from the class, if it belongs to it.
    pub(crate) fn distance(&self) -> TokenStream {
        let Self { ty, variable, .. } = self;
        let span = at_name(ty);
        match &self.arm {
            None => quote_spanned!(span=> __private::Probe::<#ty>::distance(__error)),
            Some(arm) => {
                quote_spanned!(span=> __private::matching::<#ty>(__error, |#variable| ::core::matches!(#variable, #arm)))
            }
        }
    }
}
