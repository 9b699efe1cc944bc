//! `#[derive(Artifact)]`, which the attribute macros also use for the struct of a function.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Attribute, Data, DeriveInput, Expr, Field, LitStr, Member, Meta, Token, Type, ext::IdentExt,
    parse_quote,
};

use crate::report::Report;
use crate::syntax::{argument_of, at, hint, property_value};

/// A field that a job gives a value to.
struct Property<'a> {
    field: &'a Field,
    /// What a string key calls it.
    name: String,
    /// The field's type, without its `Option`.
    ty: &'a Type,
    optional: bool,
    /// An `Option` of `ty`.
    default: Option<TokenStream>,
}

pub(crate) fn expand(input: &DeriveInput, report: &mut Report) -> syn::Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(syn::Error::new_spanned(&input.ident, "an artifact is a struct"));
    };
    let mut generics = input.generics.clone();
    let is_generic = !generics.params.is_empty();
    let (mut properties, mut checks, mut values, mut bounds) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (field, member) in data.fields.iter().zip(data.fields.members()) {
        let (ty, span) = (&field.ty, at(&field.ty));
        let marked = |word| field.attrs.iter().find(|attribute| attribute.path().is_ident(word));
        let value = match (marked("property"), marked("resource"), &member) {
            (Some(attribute), None, Member::Named(_)) => {
                let property = Property::new(field, attribute, report);
                if properties.iter().any(|earlier: &Property| earlier.name == property.name) {
                    report.error(
                        attribute,
                        format!("an earlier property has the name `{}`", property.name),
                    );
                }
                let (check, value) = property.check_and_value();
                checks.extend(check);
                bounds.push(
                    quote!(#ty: ::core::clone::Clone + ::core::marker::Send + ::core::marker::Sync),
                );
                let inner = property.ty;
                bounds.push(quote!(#inner: ::core::clone::Clone + ::core::marker::Send + ::core::marker::Sync));
                properties.push(property);
                value
            }
            (Some(attribute), ..) => {
                report.error(attribute, "a property is a named field that is not a resource");
                quote!(::core::unreachable!())
            }
            (None, Some(attribute), _) => {
                report.ok(attribute.meta.require_path_only());
                let optional = argument_of(ty, "Option");
                let Some(resource) = argument_of(optional.unwrap_or(ty), "Arc") else {
                    report.error(
                        ty,
                        "a resource is shared: its field is an `Arc<T>`, or an `Option<Arc<T>>`",
                    );
                    values.push(quote!(#member: ::core::unreachable!()));
                    continue;
                };
                bounds.push(quote!(#resource: ::core::marker::Send + ::core::marker::Sync));
                let get = quote_spanned!(span=> __resources.get::<#resource>());
                checks.extend(optional.is_none().then(|| quote!(#get?;)));
                if optional.is_some() { quote!(#get.ok()) } else { quote!(#get?) }
            }
            (None, None, _) => {
                bounds.push(quote!(#ty: ::core::default::Default));
                quote_spanned!(span=> ::core::default::Default::default())
            }
        };
        values.push(quote!(#member: #value));
    }
    if is_generic {
        let parameters = input.generics.type_params().map(|parameter| &parameter.ident);
        let extra: syn::WhereClause = parse_quote!(where #(#parameters: 'static,)* #(#bounds,)*);
        generics.make_where_clause().predicates.extend(extra.predicates);
    }

    let (ident, visibility) = (&input.ident, &input.vis);
    let slots = format_ident!("PropertiesOf{}", ident, span = at(ident));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let fields: Vec<_> = properties.iter().map(|property| &property.field.ident).collect();
    let types: Vec<_> = properties.iter().map(|property| property.ty).collect();
    let docs = properties.iter().map(|property| {
        let docs = property.field.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        // Editors show these inside `job!`. A second copy of a doctest is not wanted.
        docs.map(|doc| &doc.meta)
            .map(|doc| quote!(#[cfg_attr(not(doctest), #doc)]))
            .collect::<TokenStream>()
    });
    let declared = properties.iter().map(Property::declared);
    let indexes = 0..properties.len();
    let marker = is_generic
        .then(|| quote!(__artifact: ::core::marker::PhantomData<fn() -> #ident #arguments>));
    let no_marker = is_generic.then(|| quote!(__artifact: ::core::marker::PhantomData));
    Ok(quote! {
        #[allow(unused, unreachable_pub, private_bounds, private_interfaces, non_snake_case, clippy::all, clippy::pedantic)]
        const _: () = {
            use ::batch_core::__private::{self, Fallback as _};

            #visibility struct #slots #parameters #bounds {
                #(#docs pub #fields: __private::Slot<#types>,)*
                #marker
            }

            impl #parameters ::core::default::Default for #slots #arguments #bounds {
                fn default() -> Self {
                    Self { #(#fields: __private::Slot::Empty,)* #no_marker }
                }
            }

            #(impl #parameters __private::SlotAt<#indexes> for #slots #arguments #bounds {
                type Value = #types;

                fn slot(&mut self) -> ::core::option::Option<&mut __private::Slot<#types>> {
                    ::core::option::Option::Some(&mut self.#fields)
                }
            })*

            #[automatically_derived]
            impl #parameters ::batch_core::definition::Artifact for #ident #arguments #bounds {
                type Properties = #slots #arguments;
                const PROPERTIES: &'static [__private::Declared] = &[#(#declared),*];

                fn check(__properties: &Self::Properties, __resources: &::batch_core::__private::Resources) -> ::batch_core::Result<()> {
                    #(#checks)*
                    ::core::result::Result::Ok(())
                }

                fn build(__properties: &Self::Properties, __resources: &::batch_core::__private::Resources) -> ::batch_core::Result<Self> {
                    ::core::result::Result::Ok(Self { #(#values),* })
                }
            }
        };
    })
}

impl<'a> Property<'a> {
    fn new(field: &'a Field, attribute: &Attribute, report: &mut Report) -> Self {
        let inner = argument_of(&field.ty, "Option");
        let name = field.ident.as_ref().map_or_default(|ident| ident.unraw().to_string());
        let mut property = Self {
            field,
            name,
            ty: inner.unwrap_or(&field.ty),
            optional: inner.is_some(),
            default: None,
        };
        if matches!(attribute.meta, Meta::Path(_)) {
            return property;
        }
        report.ok(attribute.parse_nested_meta(|option| {
            let word = option.path.to_token_stream().to_string();
            match word.as_str() {
                "name" => property.name = option.value()?.parse::<LitStr>()?.value(),
                "default" if option.input.peek(Token![=]) => {
                    property.default = Some(property_value(&option.value()?.parse::<Expr>()?.into_token_stream()));
                }
                "default" if property.optional => {}
                "default" => {
                    let span = at(&option.path);
                    property.default = Some(quote_spanned!(span=> ::core::option::Option::Some(::core::default::Default::default())));
                }
                _ => return Err(option.error(format!("`#[property]` has no option `{word}`{}", hint(&word, &["default", "name"])))),
            }
            Ok(())
        }));
        property
    }

    fn required(&self) -> bool {
        !self.optional && self.default.is_none()
    }

    fn check_and_value(&self) -> (Option<TokenStream>, TokenStream) {
        let (ident, name, ty) = (&self.field.ident, &self.name, self.ty);
        let mut value = quote_spanned!(at(ty)=> __private::Slot::<#ty>::get(&__properties.#ident));
        if let Some(default) = &self.default {
            value =
                quote!(match #value { ::core::option::Option::None => #default, given => given });
        }
        if !self.optional {
            value = quote!(__private::required::<#ty>(#name, #value)?);
        }
        (self.required().then(|| quote!(__properties.#ident.check(#name)?;)), value)
    }

    fn declared(&self) -> TokenStream {
        let (name, required, ty) = (&self.name, self.required(), self.ty);
        let field = self.field.ident.as_ref().map(|ident| ident.unraw().to_string());
        quote!(__private::Declared { field: #field, name: #name, required: #required, reads: __private::Probe::<#ty>::READS })
    }
}
