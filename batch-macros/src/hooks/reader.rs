//! Readers: an `impl` with `read`, or a function that returns an iterator.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{
    GenericArgument, PathArguments, ReturnType, Signature, Type, TypeParamBound, parse_quote,
};

use super::call::Call;
use super::hook::{Context, Hook, source};
use super::lifecycle::{CHECKPOINT, CLOSE, OPEN, position};
use super::{Found, Role};
use crate::report::Report;
use crate::syntax::{argument_of, at, bare, success_of};

const READ: Hook = Hook::new("read", &[]).returning("::core::option::Option<Self::Item>");
/// A function that returns an iterator is called when the reader opens.
pub(super) const ITERATE: Hook = Hook::new("iterate", &[]);

/// What a reader says of itself. These cannot fail, so `returns` is their whole type.
const FACTS: [Hook; 3] = [
    Hook::new("origin", &[]).with(Context::None).returning("::batch_core::artifact::Origin"),
    Hook::new("progress", &[]).with(Context::None).returning("::batch_core::artifact::Progress"),
    Hook::new("repeats_failed_read", &[]).with(Context::None).returning("bool"),
];

pub(crate) const READER: Role = Role {
    attribute: "item_reader",
    options: &[],
    main: Some("read"),
    hooks: &[READ, OPEN, CHECKPOINT, CLOSE, FACTS[0], FACTS[1], FACTS[2]],
    implement: reader,
};

fn reader(found: &Found, report: &mut Report) -> TokenStream {
    if let Some(call) = found.call(ITERATE.name) {
        return iterator_reader(found, call);
    }
    let Some(read) = found.call("read") else { return TokenStream::new() };
    let Some(item) = argument_of(&read.output, "Option") else {
        report.error(
            &read.ident,
            "a reader returns an `Option` of its item, which is `None` at the end of the input",
        );
        return TokenStream::new();
    };
    let (position, methods) = (position(found, report), found.methods(&[READ, CLOSE]));
    let resumes = found.call("checkpoint").is_some();
    let facts = FACTS.iter().filter_map(|hook| found.call(hook.name)).map(
        |Call { hook, ident, value, .. }| {
            let returns = source(hook.returns);
            quote!(fn #ident(&self) -> #returns { #value })
        },
    );
    let members = quote! {
        type Item = #item;
        #position
        #methods
        #(#facts)*
        fn resumes(&self) -> bool { #resumes }
    };
    found.implement_trait(quote!(ItemReader), members)
}

/// Whether a function gives all its items at once. If so, an `impl Trait` is kept from borrowing its arguments.
pub(super) fn returns_iterator(signature: &mut Signature) -> bool {
    let ReturnType::Type(_, declared) = &mut signature.output else { return false };
    let success = success_of(declared);
    if argument_of(success.as_ref().unwrap_or(declared), "Option").is_some() {
        return false;
    }
    let mut output = &mut **declared;
    if success.is_some() {
        let Type::Path(result) = output else { return true };
        let Some(PathArguments::AngleBracketed(list)) =
            result.path.segments.last_mut().map(|last| &mut last.arguments)
        else {
            return true;
        };
        let Some(GenericArgument::Type(inner)) = list.args.first_mut() else { return true };
        output = inner;
    }
    if let Type::ImplTrait(opaque) = output
        && opaque.bounds.iter().all(|bound| matches!(bound, TypeParamBound::Trait(_)))
    {
        let parameters = signature.generics.type_params().map(|parameter| &parameter.ident);
        let bounds = &opaque.bounds;
        *output = parse_quote!(impl #bounds + use<#(#parameters),*>);
    }
    true
}

/// The reader's item, and whether the iterator yields a `Result` of it.
fn iterated(output: &Type) -> (Type, bool) {
    let bounds = match bare(argument_of(output, "Box").unwrap_or(output)) {
        Type::ImplTrait(opaque) => Some(&opaque.bounds),
        Type::TraitObject(object) => Some(&object.bounds),
        _ => None,
    };
    let named = bounds.into_iter().flatten().find_map(|bound| {
        let TypeParamBound::Trait(bound) = bound else { return None };
        let PathArguments::AngleBracketed(list) = &bound.path.segments.last()?.arguments else {
            return None;
        };
        list.args.iter().find_map(|argument| {
            if let GenericArgument::AssocType(item) = argument { Some(&item.ty) } else { None }
        })
    });
    match named.or(argument_of(output, "Vec")) {
        Some(entry) => success_of(entry).map_or((entry.clone(), false), |item| (item, true)),
        None => (
            syn::parse_quote_spanned!(at(output)=> <#output as ::core::iter::IntoIterator>::Item),
            false,
        ),
    }
}

fn is_stream(output: &Type) -> bool {
    let Type::ImplTrait(opaque) = bare(output) else { return false };
    let is_named_so =
        |path: &syn::Path| path.segments.last().is_some_and(|last| last.ident == "Stream");
    opaque
        .bounds
        .iter()
        .any(|bound| matches!(bound, TypeParamBound::Trait(bound) if is_named_so(&bound.path)))
}

pub(super) fn iterator_state(found: &Found) -> TokenStream {
    let item = found.call(ITERATE.name).map(|call| iterated(&call.output).0);
    quote!(__items: ::batch_core::__private::Counted<#item>)
}

fn iterator_reader(found: &Found, call: &Call) -> TokenStream {
    let ((item, fallible), value) = (iterated(&call.output), &call.value);
    let value = match is_stream(&call.output) {
        true => quote!(::batch_core::__private::iterate(#value)?),
        false => value.clone(),
    };
    let entry = if fallible { quote!(entry?) } else { quote!(entry) };
    let open = OPEN.method(&quote_spanned! {at(&call.output)=>
        let items = ::core::iter::IntoIterator::into_iter(#value);
        let items = ::core::iter::Iterator::map(items, |entry| ::core::result::Result::Ok(#entry));
        self.__items = ::batch_core::__private::Counted::resume(items, __from)?;
        ::core::result::Result::Ok(())
    });
    let read = READ.method(&quote!(self.__items.read()));
    let checkpoint =
        CHECKPOINT.method(&quote!(::core::result::Result::Ok(self.__items.checkpoint())));
    let close = CLOSE.method(&quote!(self.__items.close()));
    let members = quote! {
        type Item = #item;
        type Checkpoint = ::batch_core::__private::Taken;
        #open #read #checkpoint #close
        fn repeats_failed_read(&self) -> bool { false }
        fn progress(&self) -> ::batch_core::artifact::Progress { self.__items.progress() }
    };
    found.implement_trait(quote!(ItemReader), members)
}
