//! `#[derive(ExitStatus)]`.

use heck::ToShoutySnakeCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Variant, ext::IdentExt};

use crate::report::Report;
use crate::syntax::attribute_text;

pub(crate) fn expand(input: &DeriveInput, report: &mut Report) -> syn::Result<TokenStream> {
    let Data::Enum(data) = &input.data else {
        return Err(syn::Error::new_spanned(&input.ident, "an exit status is an enum"));
    };
    let mut statuses = Vec::new();
    for variant in &data.variants {
        let status = report.ok(status(variant)).unwrap_or_default();
        if !status.is_empty() && statuses.contains(&status) {
            report.error(
                &variant.ident,
                format!("an earlier variant has the exit status `{status}`"),
            );
        }
        statuses.push(status);
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let names = variants.iter().map(|variant| variant.unraw().to_string());
    let ident = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #generics ::batch_core::artifact::ExitStatus for #ident #arguments #bounds {
            fn exit_status(&self) -> ::core::option::Option<::std::borrow::Cow<'_, str>> {
                let status: &str = match *self { #(Self::#variants { .. } => #statuses,)* };
                ::core::option::Option::Some(status.into())
            }
        }

        #[automatically_derived]
        impl #generics ::batch_core::__private::Outcomes for #ident #arguments #bounds {
            const OUTCOMES: &'static [(&'static str, &'static str)] = &[#((#names, #statuses)),*];
        }
    })
}

fn status(variant: &Variant) -> syn::Result<String> {
    if !variant.fields.is_empty() {
        return Err(syn::Error::new_spanned(
            &variant.fields,
            "an exit status is only a name, so a variant has no fields",
        ));
    }
    let Some(attribute) =
        variant.attrs.iter().find(|attribute| attribute.path().is_ident("exit_status"))
    else {
        return Ok(variant.ident.unraw().to_string().to_shouty_snake_case());
    };
    let status = attribute_text(attribute)?;
    if status.value().is_empty() || status.value().contains(['*', '?']) {
        return Err(syn::Error::new_spanned(
            status,
            "an exit status cannot be empty, or hold the wildcards `*` and `?`",
        ));
    }
    Ok(status.value())
}
