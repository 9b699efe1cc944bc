//! An artifact's recipe, and the compile-time checks of its properties.

use batch_model::{Artifact, Property, Value};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Ident, ext::IdentExt, parse::Parser};

use super::value::constant;
use super::{Expander, complain, forbid, optional};
use crate::syntax::{at, at_name, in_editor, property_value};

/// `__private::Probe::<Type>`, which answers questions about an artifact in constants.
pub(super) fn probe(artifact: &Artifact<TokenStream>) -> TokenStream {
    let ty = &artifact.name.at;
    quote!(__private::Probe::<#ty>)
}

fn field(property: &Property<TokenStream>) -> Option<Ident> {
    Ident::parse_any.parse2(property.name.at.clone()).ok()
}

fn key(property: &Property<TokenStream>) -> TokenStream {
    let name = &property.name.text;
    if field(property).is_some() {
        quote!(__private::Key::Field(#name))
    } else {
        quote!(__private::Key::Name(#name))
    }
}

impl Expander<'_> {
    /// The factory that the trait `role` makes of an artifact.
    pub(super) fn in_role(self, role: &str, artifact: &Artifact<TokenStream>) -> TokenStream {
        let (role, ty, recipe) =
            (format_ident!("{role}"), &artifact.name.at, self.recipe(artifact));
        quote_spanned!(at_name(ty)=> <#ty as __private::#role>::factory(#recipe))
    }

    pub(super) fn recipe(self, artifact: &Artifact<TokenStream>) -> TokenStream {
        let (name, ty, span) = (&artifact.name.text, &artifact.name.at, at_name(&artifact.name.at));
        let (probe, strict) = (probe(artifact), self.strict());
        let keys = artifact.properties.iter().map(key);
        let missing = complain(
            span,
            &quote!(__private::missing_properties(#name, #probe::PROPERTIES, &[#(#keys),*], #strict)),
        );
        let checks = artifact.properties.iter().map(|property| self.check(artifact, property));
        let fills = artifact.properties.iter().map(|property| self.fill(artifact, property));
        // An editor completes a key by comparing this expansion with one in which the key is longer,
        // or new. So the key's field comes before its other uses, and a spare use comes last.
        let spare = in_editor().then(|| {
            quote!(if let __private::Some(__slot) = __private::Some(&mut __properties) {})
        });
        quote_spanned! {span=> {
            let __recipe = <#ty as __private::IsArtifact>::recipe(__level, #name, |__scope, mut __properties| {
                #(#fills)*
                #spare
                __private::Ok(())
            })?;
            #missing
            #(#checks)*
            __recipe
        }}
    }

    fn fill(
        self,
        artifact: &Artifact<TokenStream>,
        property: &Property<TokenStream>,
    ) -> TokenStream {
        let (name, probe, key) = (&property.name.text, probe(artifact), key(property));
        let span = at(&property.value.source().at);
        let slot = match field(property) {
            Some(field) => quote_spanned!(span=> __private::Some(&mut __properties.#field)),
            None => {
                quote_spanned!(span=> __private::SlotAt::<{ #key.index(#probe::PROPERTIES) }>::slot(__properties))
            }
        };
        match &property.value {
            Value::Template(template) => {
                let template = &template.text;
                quote_spanned!(span=> { let __slot = #slot; __scope.fill(#name, #template, __slot)?; })
            }
            Value::Code(code) => {
                let value = property_value(&code.at);
                let put = quote_spanned!(span=> __private::Slot::put(__slot, #value););
                let put =
                    self.evaluate(&code.at, &put, &quote!(*__slot = __private::Slot::Waiting;));
                quote!(if let __private::Some(__slot) = #slot #put)
            }
        }
    }

    /// rustc itself reports a field that is unknown, or an expression of the wrong type.
    fn check(
        self,
        artifact: &Artifact<TokenStream>,
        property: &Property<TokenStream>,
    ) -> TokenStream {
        let (artifact_name, name, probe, key) =
            (&artifact.name.text, &property.name.text, probe(artifact), key(property));
        let span = at(&property.name.at);
        let mut checks = match field(property) {
            Some(_) => TokenStream::new(),
            None if self.strict() => complain(
                span,
                &quote!(__private::unknown_property(#artifact_name, #probe::PROPERTIES, #name)),
            ),
            None => {
                quote_spanned!(span=> const _: () = __private::Ignored::<{ #key.is_unknown(#probe::PROPERTIES) }>::PROPERTY;)
            }
        };
        if let Value::Template(template) = &property.value
            && let Some(text) = constant(template).filter(|text| self.strict() || !text.is_empty())
        {
            let trimmed = text.trim();
            let integer = optional(trimmed.parse::<i128>().ok().map(|number| quote!(#number)));
            let float = trimmed.parse().is_ok_and(f64::is_finite);
            let boolean = !self.strict() || trimmed.to_lowercase().parse::<bool>().is_ok();
            let character = text.parse::<char>().is_ok();
            let constant = quote! {
                __private::Constant { text: #text, integer: #integer, float: #float, boolean: #boolean, character: #character }
            };
            checks.extend(complain(
                at(&template.at),
                &quote!(__private::unreadable_constant(#probe::PROPERTIES, #key, #constant)),
            ));
        }
        checks
    }

    /// Refuses a listener for which the constant `heard` is false. JSR-352 allows one.
    pub(super) fn placed(
        self,
        listener: &Artifact<TokenStream>,
        heard: TokenStream,
        problem: &str,
    ) -> Option<TokenStream> {
        let (name, probe) = (&listener.name, probe(listener));
        let message = format!("`{}` {problem} it would never be called", name.text);
        let unheard = quote!({ let __hooks = #probe::HOOKS; !(#heard) });
        self.strict().then(|| forbid(at_name(&name.at), &unheard, &message))
    }
}
