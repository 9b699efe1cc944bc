//! The struct that stands for a function in `job!`, and holds its properties and resources.

use heck::ToUpperCamelCase;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{FnArg, GenericParam, Generics, Ident, ItemFn, Pat, PatType, Type, ext::IdentExt};

use super::call::{allowances, marker};
use crate::report::Report;
use crate::syntax::{argument_of, at, owner_of, referent};

pub(super) struct Artifact {
    ident: Ident,
    function: Ident,
    pub(super) generics: Generics,
}

impl Artifact {
    pub(super) fn new(item: &ItemFn, generic: bool) -> Self {
        let function = item.sig.ident.clone();
        let name = function.unraw().to_string().to_upper_camel_case();
        let name =
            if name.starts_with(char::is_alphabetic) { name } else { format!("Artifact{name}") };
        let mut generics = if generic { item.sig.generics.clone() } else { Generics::default() };
        let parameters = generics
            .params
            .into_iter()
            .filter(|parameter| !matches!(parameter, GenericParam::Lifetime(_)));
        generics.params = parameters.collect();
        generics
            .type_params_mut()
            .for_each(|parameter| parameter.bounds.push(syn::parse_quote!('static)));
        Self { ident: Ident::new(&name, function.span()), function, generics }
    }

    pub(super) fn ty(&self) -> TokenStream {
        let (ident, (_, arguments, _)) = (&self.ident, self.generics.split_for_impl());
        quote!(#ident #arguments)
    }

    pub(super) fn function(&self) -> TokenStream {
        let (function, (_, arguments, _)) = (&self.function, self.generics.split_for_impl());
        let arguments = arguments.as_turbofish();
        quote!(#function #arguments)
    }

    /// The struct and its `Artifact` implementation. `state` is a field that the role needs.
    pub(super) fn define(
        &self,
        item: &mut ItemFn,
        state: Option<TokenStream>,
        report: &mut Report,
    ) -> TokenStream {
        let (mut fields, mut plain_fields) = (Vec::new(), Vec::new());
        for input in &item.sig.inputs {
            let FnArg::Typed(argument) = input else { continue };
            let Some((name, ty, _)) = field(argument) else { continue };
            let attributes = &argument.attrs;
            fields.push(quote!(#(#attributes)* #name: #ty));
            plain_fields.push(quote!(#name: #ty));
        }
        let parameters: Vec<_> =
            self.generics.type_params().map(|parameter| &parameter.ident).collect();
        let marker = (!parameters.is_empty())
            .then(|| quote!(__types: ::core::marker::PhantomData<fn() -> (#(#parameters,)*)>));
        let extra: Vec<_> = state.into_iter().chain(marker).collect();
        let (visibility, ident, (generics, _, bounds)) =
            (&item.vis, &self.ident, self.generics.split_for_impl());
        let head = quote!(#visibility struct #ident #generics #bounds);
        let derived = syn::parse2(quote!(#head { #(#fields,)* #(#extra,)* }));
        let derived = derived.and_then(|input| crate::derive::artifact::expand(&input, report));
        let derived = report.ok(derived);
        let doc = format!("The function `{}`, as `job!` names it.", self.function);
        item.attrs.push(allowances());
        quote! {
            #[doc = #doc]
            #[allow(clippy::type_complexity)]
            #head { #(#plain_fields,)* #(#extra,)* }
            #derived
        }
    }
}

/// The expression that passes a `#[property]` or `#[resource]` argument from its field.
pub(super) fn argument(argument: &PatType) -> syn::Result<TokenStream> {
    let unnamed =
        || syn::Error::new_spanned(&argument.pat, "a property or a resource needs a plain name");
    field(argument).map(|(_, _, expression)| expression).ok_or_else(unnamed)
}

/// The name and type of the field for a marked argument, and the expression that passes it.
fn field(argument: &PatType) -> Option<(&Ident, TokenStream, TokenStream)> {
    let is_resource = marker(argument, "resource").is_some();
    let (Pat::Ident(pattern), true) =
        (&*argument.pat, is_resource || marker(argument, "property").is_some())
    else {
        return None;
    };
    let (name, ty, span) = (&pattern.ident, &*argument.ty, at(&argument.ty));
    let optional = argument_of(ty, "Option");
    let Some(borrowed) = referent(optional.unwrap_or(ty)) else {
        return Some((
            name,
            quote!(#ty),
            quote_spanned!(span=> ::core::clone::Clone::clone(&self.#name)),
        ));
    };
    let owner = if is_resource || matches!(borrowed, Type::TraitObject(_)) {
        quote_spanned!(span=> ::batch_core::__private::Arc<#borrowed>)
    } else {
        quote::ToTokens::into_token_stream(owner_of(borrowed))
    };
    let borrow = quote_spanned!(span=> <#owner as ::core::borrow::Borrow<#borrowed>>::borrow);
    Some(match optional {
        None => (name, owner, quote_spanned!(span=> #borrow(&self.#name))),
        Some(_) => (
            name,
            quote!(::core::option::Option<#owner>),
            quote_spanned!(span=> self.#name.as_ref().map(#borrow)),
        ),
    })
}
