//! Values, settings, lists of properties and choices.

use batch_model::{At, Choice, Property, Template, Value};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::Expander;
use crate::job::parse::Parameter;
use crate::syntax::{at, mentions};

/// The text of a template that looks nothing up.
pub(super) fn constant(template: &At<TokenStream>) -> Option<&str> {
    Template::parse(&template.text).ok()?.references().is_empty().then_some(&template.text)
}

impl Expander<'_> {
    /// Evaluates `body`, with a variable for each parameter, for the user's `code` in it.
    /// If that needs a partition and there is none yet, evaluates `waiting`.
    pub(super) fn evaluate(
        self,
        code: &TokenStream,
        body: &TokenStream,
        waiting: &TokenStream,
    ) -> TokenStream {
        let job = &self.job.ident;
        let variables = self.job.parameters.iter().map(|Parameter { ident, ty, .. }| {
            // One that is not mentioned costs no clone, but editors and rustc can still suggest it.
            let used = mentions(code, &ident.unraw().to_string());
            let value = used.then(|| quote!(= __private::clone(&__scope.job::<#job>().#ident)));
            quote!(let #ident: #ty #value;)
        });
        let variables: TokenStream = variables.collect();
        match self.mapper.filter(|_| mentions(code, "partition")) {
            None => quote!({ #variables #body }),
            Some(mapper) => {
                let partition = format_ident!("partition", span = code.span());
                let ty = quote!(<#mapper as ::batch_core::artifact::PartitionMapper>::Partition);
                quote!({
                    #variables
                    if let __private::Some(#partition) = __scope.partition::<#ty>()? { #body } else { #waiting }
                })
            }
        }
    }

    /// An `Option<String>`. `kind` names the trait that checks the type of a Rust value.
    pub(super) fn text(self, kind: &str, value: &Value<TokenStream>) -> TokenStream {
        match value {
            Value::Template(At { text, .. }) => quote!(__scope.template(#text)?),
            Value::Code(At { at: code, .. }) => {
                let kind = format_ident!("{kind}", span = at(code));
                self.evaluate(
                    code,
                    &quote_spanned!(at(code)=> __private::#kind::text(#code)?),
                    &quote!(__private::None),
                )
            }
        }
    }

    /// An `Option` of the type that the place of the expression calls for.
    pub(super) fn setting(
        self,
        name: &str,
        kind: &str,
        value: Option<&Value<TokenStream>>,
    ) -> TokenStream {
        let Some(text) = value.map(|value| self.text(kind, value)) else {
            return quote!(__private::None);
        };
        quote!({ let __text = #text; __scope.setting(#name, __text)? })
    }

    /// A function that adds `properties` to a scope.
    pub(super) fn definitions<'p>(
        self,
        properties: impl IntoIterator<Item = &'p Property<TokenStream>>,
    ) -> TokenStream {
        let (names, texts): (Vec<_>, Vec<_>) = properties
            .into_iter()
            .map(|property| (&property.name.text, self.text("Text", &property.value)))
            .unzip();
        quote!(|__scope| { #(let __text = #texts; __scope.define(#names, __text);)* __private::Ok(()) })
    }

    /// Statements that enter a job, a step or a decision.
    pub(super) fn level<'p>(
        self,
        partitioned: bool,
        properties: impl IntoIterator<Item = &'p Property<TokenStream>>,
    ) -> TokenStream {
        let definitions = self.definitions(properties);
        quote! {
            let __level = &__level.inner(#partitioned, #definitions)?;
            let __scope = &mut __level.whole()?;
        }
    }

    /// The expression for the option that is picked. Empty text gives `empty`, or else is an error.
    pub(super) fn choice<T>(
        self,
        choice: &Choice<T, TokenStream>,
        empty: Option<TokenStream>,
        expand: impl Fn(&T) -> TokenStream,
    ) -> TokenStream {
        let (value, arms) = match choice {
            Choice::Fixed(only) => return expand(only),
            Choice::Match { value, arms } => {
                (Self { mapper: None, ..self }.text("Text", value), arms)
            }
        };
        let (texts, options): (Vec<_>, Vec<_>) = arms
            .iter()
            .filter_map(|(text, option)| Some((&text.as_ref()?.text, expand(option))))
            .unzip();
        let otherwise = match arms.iter().find(|(text, _)| text.is_none()) {
            Some((_, option)) => expand(option),
            None => quote!(return __private::Err(__scope.no_choice(__text, &[#(#texts),*]))),
        };
        let empty = empty.map(|empty| quote!("" => #empty,));
        quote!({
            let __text = #value;
            match __text.unwrap_or_default().trim() { #(#texts => #options,)* #empty __text => #otherwise }
        })
    }
}
