//! A call from a trait's method to the user's function, with just the arguments that it asks for.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{
    Attribute, FnArg, Generics, Ident, PatType, ReceiverKind, ReturnType, Signature, Type,
    parse_quote, parse_quote_spanned,
};

use super::function::Artifact;
use super::hook::{Context, Hook};
use crate::report::Report;
use crate::syntax::{argument_of, at, is_named, referent, success_of};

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

pub(super) fn marker<'a>(argument: &'a PatType, word: &str) -> Option<&'a Attribute> {
    argument.attrs.iter().find(|attribute| attribute.path().is_ident(word))
}

/// Takes out what rustc does not allow on an argument.
pub(super) fn strip_markers(signature: &mut Signature) {
    for input in &mut signature.inputs {
        let FnArg::Typed(argument) = input else { continue };
        if marker(argument, "tx").is_some() {
            qualify_connection(&mut argument.ty);
        }
        let is_marker = |attribute: &Attribute| {
            ["property", "resource", "tx", "doc"].iter().any(|word| attribute.path().is_ident(word))
        };
        argument.attrs.retain(|attribute| !is_marker(attribute));
    }
}

/// diesel's prelude has a `Connection` too, and a module with `#[tx]` often imports both.
fn qualify_connection(ty: &mut Type) {
    if let Type::Reference(reference) = ty
        && let Type::Path(named) = &mut *reference.elem
        && named.path.is_ident("Connection")
    {
        named.path = parse_quote_spanned!(at(&named.path)=> ::batch_core::database::Connection);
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

    /// The type of what it returns without its `Option`, and an expression that always has one.
    pub(super) fn optional_output(&self) -> (&Type, TokenStream) {
        let value = &self.value;
        match argument_of(&self.output, "Option") {
            Some(output) => (output, value.clone()),
            None => (&self.output, quote!(::core::option::Option::Some(#value))),
        }
    }

    /// The trait's method, which returns `value`.
    pub(super) fn method(&self, value: &TokenStream) -> TokenStream {
        let body = quote_spanned!(at(&self.output)=> ::core::result::Result::Ok(#value));
        self.hook.method(&body)
    }
}
