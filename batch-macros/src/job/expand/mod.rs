//! Expands a job to its struct, and a function that binds it to one launch.
//!
//! Generated code has these variables: `__level`, the job or step being bound, and `__scope`,
//! which resolves values. Every function and closure in it returns a `Result`.

mod artifact;
mod element;
mod graph;
mod step;
mod value;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use batch_model::Rules;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Attribute;

use super::parse::{Declaration, Parameter};
use crate::syntax::{argument_of, at, documentation, in_editor, property_value, show};

/// What any part of the expansion needs to know.
#[derive(Clone, Copy)]
struct Expander<'a> {
    job: &'a Declaration,
    /// The type of the step's mapper, where `partition` is a variable.
    mapper: Option<&'a TokenStream>,
}

pub(super) fn job(job: &Declaration, warnings: &TokenStream) -> TokenStream {
    let Declaration { attributes, visibility, ident, parameters, model, .. } = job;
    let fields = parameters.iter().map(|Parameter { attributes, ident, ty, name, .. }| {
        let doc = fallback_doc(attributes, "parameter", &name.text);
        quote!(#(#attributes)* #doc pub #ident: #ty)
    });
    let fields = if parameters.is_empty() { quote!(;) } else { quote!({ #(#fields),* }) };
    let applies_to_code = |attribute: &&Attribute| {
        ["allow", "deny", "warn", "cfg"].iter().any(|word| attribute.path().is_ident(word))
    };
    let code_attributes = attributes.iter().filter(applies_to_code);

    let (name, about) = (&model.name.text, documentation(attributes));
    let doc = fallback_doc(attributes, "job", name);
    let launch_name = job.launch_name.as_ref().map_or_else(|| name.clone(), syn::LitStr::value);
    let expander = Expander { job, mapper: None };
    let (rules, plan) = (expander.rules(), expander.plan());
    let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(plan.to_string());
    let links = in_editor().then(|| graph::links(model));
    let graph = graph::graph(&batch_model::graph::Graph::of(model));
    let schedules = job.schedules.iter().map(|schedule| schedule.expand(&launch_name));
    let definitions = parameters.iter().map(definition);
    let idents: Vec<_> = parameters.iter().map(|parameter| &parameter.ident).collect();
    let takes = parameters.iter().enumerate().map(
        |(index, Parameter { ty, .. })| quote_spanned!(at(ty)=> __parameters.take::<#ty>(#index)),
    );
    let writes = parameters.iter().map(|Parameter { ident, ty, name, .. }| {
        let name = &name.text;
        quote_spanned!(at(ty)=> __private::write_parameter::<#ty>(&mut __texts, #name, &self.#ident)?;)
    });
    let indexes = (0..parameters.len()).map(syn::Index::from);
    quote! {
        #(#attributes)*
        #doc
        #[allow(non_snake_case, unreachable_pub)]
        #visibility struct #ident #fields

        #(#code_attributes)*
        #[allow(unused, non_snake_case, clippy::all, clippy::pedantic)]
        const _: () = {
            use ::batch_core::__private::{
                self, ClassFallback as _, CloneFallback as _, CompareFallback as _, Compared as _, Fallback as _,
            };
            #warnings
            #links

            #[automatically_derived]
            impl ::batch_core::Job for #ident {
                fn definition() -> ::batch_core::definition::JobDefinition {
                    ::batch_core::definition::JobDefinition {
                        name: #name,
                        launch_name: #launch_name,
                        about: #about,
                        rules: #rules,
                        parameters: ::std::vec![#(#definitions),*],
                        graph: || #graph,
                        schedules: || ::std::vec![#(#schedules),*],
                        digest: #digest,
                        binder: |__binding| {
                            let mut __parameters = __private::Parameters::new(<Self as ::batch_core::Job>::definition(), __binding);
                            let __values = (#(#takes,)*);
                            let __job = (|| ::core::option::Option::Some(Self { #(#idents: __values.#indexes?),* }))();
                            __parameters.bind(__job, __plan)
                        },
                    }
                }

                fn into_parameters(self) -> ::batch_core::Result<__private::Texts> {
                    let mut __texts = __private::Texts::new();
                    #(#writes)*
                    __private::Ok(__texts)
                }
            }

            fn __plan(__level: &__private::Level) -> ::batch_core::Result<__private::Plan> {
                #plan
            }
        };
    }
}

/// Keeps `missing_docs` quiet about what the user did not write as an item.
fn fallback_doc(attributes: &[Attribute], what: &str, name: &str) -> Option<TokenStream> {
    let doc = format!("The {what} `{}`.", name.escape_debug());
    documentation(attributes).is_empty().then(|| quote!(#[doc = #doc]))
}

fn definition(parameter: &Parameter) -> TokenStream {
    let Parameter { ty, identifying, secret, .. } = parameter;
    let (name, about, type_name) =
        (&parameter.name.text, documentation(&parameter.attributes), show(ty));
    let required = parameter.default.is_none() && argument_of(ty, "Option").is_none();
    let default = parameter.default.as_ref().map_or(quote!(__private::None), |default| {
        let value = property_value(&quote!(#default));
        quote_spanned!(at(ty)=> __private::default_text::<#ty>(#value))
    });
    quote! {
        ::batch_core::definition::ParameterDefinition {
            name: #name,
            about: #about,
            type_name: #type_name,
            default: #default,
            required: #required,
            identifying: #identifying,
            secret: #secret,
        }
    }
}

impl Expander<'_> {
    fn strict(self) -> bool {
        self.job.model.rules == Rules::Safe
    }

    fn rules(self) -> TokenStream {
        if self.strict() {
            quote!(__private::Rules::Safe)
        } else {
            quote!(__private::Rules::Jsr352)
        }
    }

    fn plan(self) -> TokenStream {
        let model = &self.job.model;
        let (rules, level) = (self.rules(), self.level(false, &model.properties));
        let restartable = self.setting("restartable", "Flag", model.restartable.as_ref());
        let listeners = model.listeners.iter().map(|choice| {
            self.choice(choice, None, |listener| {
                let check = self.placed(
                    listener,
                    quote!(__hooks.job),
                    "has no `before_job` or `after_job`, so as a job's listener",
                );
                let factory = self.in_role("IsJobListener", listener);
                quote!({ #check #factory })
            })
        });
        let elements = self.elements(&model.elements);
        quote! {
            #level
            __private::Ok(__private::Plan {
                rules: #rules,
                restartable: #restartable != __private::Some(false),
                properties: __level.own_properties()(__private::None)?,
                listeners: ::std::vec![#(#listeners),*],
                elements: #elements,
            })
        }
    }
}

/// An item that fails the build at `span` with the text of `complaint`, if it has any.
fn complain(span: proc_macro2::Span, complaint: &TokenStream) -> TokenStream {
    quote_spanned!(span=> const _: () = if let __private::Some(text) = #complaint.text() { ::core::panic!("{}", text) };)
}

/// An item that fails the build at `span` with `message` if `condition` holds.
fn forbid(span: proc_macro2::Span, condition: &TokenStream, message: &str) -> TokenStream {
    quote_spanned!(span=> const _: () = if #condition { ::core::panic!("{}", #message) };)
}

fn optional(value: Option<TokenStream>) -> TokenStream {
    value.map_or(quote!(__private::None), |value| quote!(__private::Some(#value)))
}
