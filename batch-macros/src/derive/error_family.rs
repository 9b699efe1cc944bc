//! `#[derive(ErrorFamily)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{DeriveInput, Token};

use crate::class::Class;
use crate::report::Report;

pub(crate) fn expand(input: &DeriveInput, report: &mut Report) -> syn::Result<TokenStream> {
    if !input.generics.params.is_empty() {
        return Err(syn::Error::new_spanned(
            &input.generics,
            "a family of errors cannot be generic",
        ));
    }
    let lists = input.attrs.iter().filter(|attribute| attribute.path().is_ident("family"));
    let parse = Punctuated::<Class, Token![,]>::parse_terminated;
    let members: Vec<_> =
        lists.filter_map(|list| report.ok(list.parse_args_with(parse))).flatten().collect();
    let distances = members.iter().map(Class::distance);
    let ident = &input.ident;
    let types = members.iter().map(|member| &member.ty);
    Ok(quote! {
        #[allow(unused_imports, unused_variables)]
        const _: () = {
            use ::batch_core::__private::{self, ClassFallback as _, Fallback as _};

            #[automatically_derived]
            impl ::batch_core::definition::ErrorFamily for #ident {
                const ANCESTRY: () = { #(__private::Probe::<#types>::ANCESTRY;)* };

                fn distance(__error: &::batch_core::Error) -> ::core::option::Option<u8> {
                    __private::nearest(__private::Probe::<Self>::own_distance(__error), &[#(#distances),*])
                }
            }

            __private::Probe::<#ident>::ANCESTRY
        };
    })
}
