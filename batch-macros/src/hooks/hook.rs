//! The table that describes a role's hooks: what each can give, and how its trait spells it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Ident, Type};

use crate::syntax::{argument_of, element_of, is_named, owner_of, referent};

/// A method of a trait that user code can supply.
#[derive(Clone, Copy)]
pub(super) struct Hook {
    pub(super) name: &'static str,
    /// The method's arguments before its context.
    pub(super) gives: &'static [Given],
    pub(super) context: Context,
    /// The `T` of the method's `Result<T>`.
    pub(super) returns: &'static str,
}

impl Hook {
    /// A hook that has the step's context, and returns nothing.
    pub(super) const fn new(name: &'static str, gives: &'static [Given]) -> Self {
        Self { name, gives, context: Context::Step, returns: "()" }
    }

    pub(super) const fn returning(self, returns: &'static str) -> Self {
        Self { returns, ..self }
    }

    pub(super) const fn with(self, context: Context) -> Self {
        Self { context, ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Step,
    Job,
    None,
}

/// One argument that a hook has to give.
pub(super) struct Given {
    /// Its name in errors, and the name under which a call has its type.
    pub(super) name: &'static str,
    /// Its type in the trait.
    pub(super) ty: &'static str,
    /// Its type as the user writes it.
    pub(super) written: &'static str,
    pub(super) shape: Shape,
}

/// How to know the user's argument by its type, and the `T` that it names.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// `T` or `&T`.
    Value,
    /// `&T`.
    Borrowed,
    /// `&T`, where the trait has an `Option<&T>`: the call is left out when that is `None`.
    IfPresent,
    /// `Option<&T>`.
    OptionalBorrow,
    /// `Option<T>`.
    Optional,
    /// `&[T]`.
    Slice,
    /// `&T`, for the last of the trait's `&[T]`.
    Last,
    /// A type of this name, or a reference to one.
    Named(&'static str),
}

impl Shape {
    /// The type that `ty` names, and the expression that gives a `ty` from `variable`.
    pub(super) fn fit(self, ty: &Type, variable: &Ident) -> Option<(Type, TokenStream)> {
        let plain = |ty: &Type| Some((ty.clone(), quote!(#variable)));
        let item = referent(ty).filter(|item| !is_named(item, "Error") && element_of(ty).is_none());
        let span = variable.span();
        match self {
            Self::Value => referent(ty).map_or_else(
                || plain(ty),
                |item| Some((owner_of(item), quote_spanned!(span=> &#variable))),
            ),
            Self::Borrowed => plain(&owner_of(item?)),
            Self::IfPresent => {
                let present = quote_spanned! {span=> match #variable {
                    ::core::option::Option::Some(item) => item,
                    ::core::option::Option::None => return ::core::result::Result::Ok(()),
                }};
                Some((owner_of(item?), present))
            }
            Self::OptionalBorrow => plain(referent(argument_of(ty, "Option")?)?),
            Self::Optional => plain(argument_of(ty, "Option")?),
            Self::Slice => plain(element_of(ty)?),
            Self::Last => {
                let last = quote_spanned!(span=> ::batch_core::Context::context(#variable.last(), "no step ran before this")?);
                Some((item?.clone(), last))
            }
            Self::Named(name) => {
                plain(Some(referent(ty).unwrap_or(ty)).filter(|ty| is_named(ty, name))?)
            }
        }
    }
}

pub(super) fn source(text: &str) -> TokenStream {
    text.parse().expect("the tables of hooks hold Rust")
}

impl Hook {
    pub(super) fn method(&self, body: &TokenStream) -> TokenStream {
        let mut gives: Vec<_> = self.gives.iter().collect();
        gives.dedup_by_key(|given| given.name);
        let names = gives.iter().map(|given| format_ident!("__{}", given.name));
        let types = gives.iter().map(|given| source(given.ty));
        let context = match self.context {
            Context::Step => quote!(__step: &::batch_core::StepContext),
            Context::Job => quote!(__job: &::batch_core::JobContext),
            Context::None => quote!(),
        };
        let (name, returns) = (format_ident!("{}", self.name), source(self.returns));
        quote!(fn #name(&mut self, #(#names: #types,)* #context) -> ::batch_core::Result<#returns> { #body })
    }
}
