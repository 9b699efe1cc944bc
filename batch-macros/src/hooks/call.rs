//! A call from a trait's method to the user's function, with just the arguments that it asks for.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{
    Attribute, FnArg, Generics, Ident, PatType, ReceiverKind, ReturnType, Signature, Type,
    parse_quote,
};

use super::function::Artifact;
use crate::report::Report;
use crate::syntax::{argument_of, at, element_of, is_named, owner_of, referent, success_of};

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
    /// Its name in errors, and the name under which [`Call::taken`] has its type.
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

/// An argument that the user's function takes.
pub(super) struct Taken {
    pub(super) name: &'static str,
    pub(super) ty: Type,
    pub(super) borrowed: bool,
}

pub(super) struct Call {
    pub(super) hook: &'static Hook,
    pub(super) ident: Ident,
    pub(super) generics: Generics,
    pub(super) taken: Vec<Taken>,
    pub(super) transaction: Option<Attribute>,
    /// The function's return type, without its `Result`.
    pub(super) output: Type,
    /// An expression of type `output`, which returns early on an error.
    pub(super) value: TokenStream,
}

impl Shape {
    /// The type that `ty` names, and the expression that gives a `ty` from `variable`.
    fn fit(self, ty: &Type, variable: &Ident) -> Option<(Type, TokenStream)> {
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

pub(super) fn marker<'a>(argument: &'a PatType, word: &str) -> Option<&'a Attribute> {
    argument.attrs.iter().find(|attribute| attribute.path().is_ident(word))
}

/// Takes out what rustc does not allow on an argument.
pub(super) fn strip_markers(signature: &mut Signature) {
    for input in &mut signature.inputs {
        let FnArg::Typed(argument) = input else { continue };
        let is_marker = |attribute: &Attribute| {
            ["property", "resource", "tx", "doc"].iter().any(|word| attribute.path().is_ident(word))
        };
        argument.attrs.retain(|attribute| !is_marker(attribute));
    }
}

/// A hook's signature is dictated by its role, so advice on that signature cannot be followed.
pub(super) fn allowances() -> Attribute {
    parse_quote!(#[allow(clippy::too_many_arguments, clippy::needless_pass_by_value, clippy::unused_self, clippy::ptr_arg)])
}

impl Call {
    /// `function` is the struct that a free function was given; a method has its own.
    pub(super) fn new(
        hook: &'static Hook,
        signature: &Signature,
        function: Option<&Artifact>,
        report: &mut Report,
    ) -> Self {
        let ident = signature.ident.clone();
        let declared = if let ReturnType::Type(_, ty) = &signature.output {
            (**ty).clone()
        } else {
            parse_quote!(())
        };
        let success = success_of(&declared);
        let span =
            if let ReturnType::Default = signature.output { at(&ident) } else { at(&declared) };
        let mut call = Self {
            hook,
            generics: signature.generics.clone(),
            taken: Vec::new(),
            transaction: None,
            output: success.clone().unwrap_or(declared),
            value: TokenStream::new(),
            ident,
        };
        let mut arguments = Vec::new();
        for input in &signature.inputs {
            let argument = match input {
                FnArg::Typed(argument) => call.argument(argument, function),
                FnArg::Receiver(receiver)
                    if matches!(receiver.kind, ReceiverKind::Reference(..)) =>
                {
                    Ok(quote!(self))
                }
                FnArg::Receiver(receiver) => {
                    Err(syn::Error::new_spanned(receiver, "a hook takes `&self` or `&mut self`"))
                }
            };
            arguments.push(report.ok(argument).unwrap_or_else(|| quote!(::core::unreachable!())));
        }
        let ident = &call.ident;
        let callee = function.map_or_else(|| quote!(Self::#ident), Artifact::function);
        let mut value = quote_spanned!(span=> #callee(#(#arguments),*));
        if signature.asyncness.is_some() {
            value = quote_spanned!(span=> ::batch_core::__private::wait(#value)?);
        }
        call.value = if success.is_some() { quote_spanned!(span=> #value?) } else { value };
        call
    }

    fn argument(
        &mut self,
        argument: &PatType,
        function: Option<&Artifact>,
    ) -> syn::Result<TokenStream> {
        let (ty, span, hook) = (&*argument.ty, at(&argument.ty), self.hook);
        if let Some(attribute) = marker(argument, "property").or(marker(argument, "resource")) {
            let misplaced = || {
                syn::Error::new_spanned(
                    attribute,
                    "in an `impl`, this goes on a field of the struct",
                )
            };
            return function
                .ok_or_else(misplaced)
                .and_then(|_| super::function::argument(argument));
        }
        let is_a = |name| referent(ty).is_some_and(|ty| is_named(ty, name));
        let transaction = marker(argument, "tx");
        let context = match hook.context {
            Context::Step if transaction.is_some() => {
                self.transaction = transaction.cloned();
                Some(quote_spanned!(span=> &mut *__step.transaction()?))
            }
            Context::Step if is_a("StepContext") => Some(quote_spanned!(span=> __step)),
            Context::Step if is_a("StopSignal") => Some(quote_spanned!(span=> __step.stop())),
            Context::Step if is_a("JobContext") => Some(quote_spanned!(span=> __step.job())),
            Context::Job if is_a("JobContext") => Some(quote_spanned!(span=> __job)),
            _ => None,
        };
        if let Some(context) = context {
            return Ok(context);
        }
        let is_context = transaction.is_some()
            || ["StepContext", "StopSignal", "JobContext"].into_iter().any(is_a);
        for given in
            hook.gives.iter().filter(|given| !is_context && self.taken(given.name).is_none())
        {
            if let Some((named, expression)) =
                given.shape.fit(ty, &format_ident!("__{}", given.name, span = span))
            {
                self.taken.push(Taken {
                    name: given.name,
                    ty: named,
                    borrowed: referent(ty).is_some(),
                });
                return Ok(expression);
            }
        }
        let mut offers: Vec<_> =
            hook.gives.iter().map(|given| format!("`{}: {}`", given.name, given.written)).collect();
        offers.extend(match hook.context {
            Context::Step => {
                Some("a `&StepContext`, a `&JobContext`, a `&StopSignal`, `#[tx]`".to_owned())
            }
            Context::Job => Some("a `&JobContext`".to_owned()),
            Context::None => None,
        });
        offers.extend(function.map(|_| "`#[property]`, `#[resource]`".to_owned()));
        let offers = if offers.is_empty() { "only `self`".to_owned() } else { offers.join(", ") };
        Err(syn::Error::new_spanned(
            ty,
            format!("`{}` cannot be given this; it may take {offers}", self.ident),
        ))
    }

    pub(super) fn taken(&self, name: &str) -> Option<&Taken> {
        self.taken.iter().find(|taken| taken.name == name)
    }

    /// The trait's method, which returns `value`.
    pub(super) fn method(&self, value: &TokenStream) -> TokenStream {
        let body = quote_spanned!(at(&self.output)=> ::core::result::Result::Ok(#value));
        self.hook.method(&body)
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
