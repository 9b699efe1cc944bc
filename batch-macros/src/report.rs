//! Gathers mistakes, so that one compilation reports them all.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

#[derive(Default)]
pub(crate) struct Report {
    output: TokenStream,
    errors: usize,
}

impl Report {
    pub(crate) fn error(&mut self, at: impl ToTokens, message: impl Display) {
        self.push(syn::Error::new_spanned(at, message));
    }

    pub(crate) fn push(&mut self, error: syn::Error) {
        self.errors += 1;
        self.output.extend(error.into_compile_error());
    }

    /// The value, or `None` with its error reported.
    pub(crate) fn ok<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub(crate) fn errors(&self) -> usize {
        self.errors
    }
}

/// An item that warns at `at`. On stable Rust a macro can only warn by using something deprecated.
pub(crate) fn warning(at: &TokenStream, message: &str) -> TokenStream {
    quote_spanned! {at.span()=>
        const _: () = {
            #[deprecated = #message]
            const WARNING: () = ();
            WARNING
        };
    }
}

impl ToTokens for Report {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        // Directly in a module, an error would silence rustc's own about unknown names there.
        let errors = &self.output;
        tokens.extend((self.errors > 0).then(|| quote!(const _: () = { #errors };)));
    }
}
