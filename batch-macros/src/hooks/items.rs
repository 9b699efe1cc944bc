//! Readers, processors and writers.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    GenericArgument, PathArguments, ReturnType, Signature, Type, TypeParamBound, parse_quote,
};

use super::call::{Call, Context, Given, Hook, Shape, source};
use super::{Found, Role};
use crate::report::Report;
use crate::syntax::{argument_of, at, bare, success_of};

const FROM: Given = Given {
    name: "from",
    ty: "::core::option::Option<Self::Checkpoint>",
    written: "Option<Checkpoint>",
    shape: Shape::Optional,
};
const OPEN: Hook = Hook::new("open", &[FROM]);
const CHECKPOINT: Hook =
    Hook::new("checkpoint", &[]).with(Context::None).returning("Self::Checkpoint");
const CLOSE: Hook = Hook::new("close", &[]);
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

pub(crate) const PROCESSOR: Role = Role {
    attribute: "item_processor",
    options: &["pure"],
    main: Some("process"),
    hooks: &[
        Hook::new(
            "process",
            &[Given { name: "item", ty: "Self::In", written: "In", shape: Shape::Value }],
        )
        .returning("::core::option::Option<Self::Out>"),
        Hook::new("open", &[FROM]),
        CHECKPOINT.returning("::batch_core::artifact::Saved"),
        CLOSE,
    ],
    implement: processor,
};

const FINISH: Hook = Hook::new("finish", &[]).returning("bool");
const WRITER_HOOKS: [Hook; 8] = [
    OPEN,
    CHECKPOINT,
    FINISH,
    Hook::new(
        "write",
        &[Given { name: "items", ty: "&[Self::Item]", written: "&[Item]", shape: Shape::Slice }],
    ),
    CLOSE,
    Hook::new(
        "publish",
        &[Given {
            name: "finished",
            ty: "Self::Checkpoint",
            written: "Checkpoint",
            shape: Shape::Value,
        }],
    ),
    Hook::new("mark", &[]).with(Context::None),
    Hook::new("undo", &[]).with(Context::None),
];

pub(crate) const WRITER: Role = Role {
    attribute: "item_writer",
    options: &["atomic"],
    main: Some("write"),
    hooks: &WRITER_HOOKS,
    implement: writer,
};

/// The type of the checkpoint. One that is saved and never read, or the reverse, is a mistake.
fn checkpoint_type(found: &Found, report: &mut Report) -> Type {
    let resumed = found.call("open").and_then(|open| Some((open, open.taken("from")?)));
    match (found.call("checkpoint"), resumed) {
        (Some(checkpoint), Some(_)) => checkpoint.output.clone(),
        (Some(checkpoint), None) => {
            if found.call("publish").is_none() {
                let ty = crate::syntax::show(&checkpoint.output);
                report.error(
                    &checkpoint.ident,
                    format!(
                        "a restart would ignore this; add `fn open(&mut self, from: Option<{ty}>)`"
                    ),
                );
            }
            checkpoint.output.clone()
        }
        (None, Some((open, _))) => {
            report.error(
                &open.ident,
                "this takes a checkpoint that nothing saves; add `fn checkpoint(&self)`",
            );
            parse_quote!(())
        }
        (None, None) => parse_quote!(()),
    }
}

/// `Checkpoint`, and the two methods that a reader and a writer must have whatever their hooks.
fn position(found: &Found, report: &mut Report) -> TokenStream {
    let ty = checkpoint_type(found, report);
    let unsaved = |call: &&Call| call.taken("from").is_some() && found.call("checkpoint").is_none();
    let method = |hook: &Hook| match found.call(hook.name).filter(|call| !unsaved(call)) {
        Some(call) => call.method(&call.value),
        None => hook.method(&quote!(::core::result::Result::Ok(()))),
    };
    let (open, checkpoint) = (method(&OPEN), method(&CHECKPOINT));
    quote!(type Checkpoint = #ty; #open #checkpoint)
}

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

pub(super) fn iterator_state(found: &Found) -> TokenStream {
    let item = found.call(ITERATE.name).map(|call| iterated(&call.output).0);
    quote!(__items: ::batch_core::__private::Counted<#item>)
}

fn iterator_reader(found: &Found, call: &Call) -> TokenStream {
    let ((item, fallible), value) = (iterated(&call.output), &call.value);
    let entry = if fallible { quote!(entry?) } else { quote!(entry) };
    let open = OPEN.method(&quote_spanned! {at(&call.output)=>
        let items = ::core::iter::IntoIterator::into_iter(#value);
        let items = ::core::iter::Iterator::map(items, |entry| ::core::result::Result::Ok(#entry));
        self.__items = ::batch_core::__private::Counted::resume(items, __from)?;
        ::core::result::Result::Ok(())
    });
    let read = READ.method(&quote!(self.__items.read()));
    let checkpoint = CHECKPOINT.method(&quote!(::core::result::Result::Ok(self.__items.taken)));
    let close = CLOSE.method(&quote!(self.__items.close()));
    let members = quote! {
        type Item = #item;
        type Checkpoint = u64;
        #open #read #checkpoint #close
        fn repeats_failed_read(&self) -> bool { false }
        fn progress(&self) -> ::batch_core::artifact::Progress { self.__items.progress() }
    };
    found.implement_trait(quote!(ItemReader), members)
}

/// The type of what a call returns without its `Option`, and an expression that always has one.
pub(super) fn optional_output(call: &Call) -> (&Type, TokenStream) {
    let value = &call.value;
    match argument_of(&call.output, "Option") {
        Some(output) => (output, value.clone()),
        None => (&call.output, quote!(::core::option::Option::Some(#value))),
    }
}

fn processor(found: &Found, report: &mut Report) -> TokenStream {
    let Some(process) = found.call("process") else { return TokenStream::new() };
    let Some(input) = process.taken("item") else {
        report.error(&process.ident, "a processor takes an item, as `In` or `&In`");
        return TokenStream::new();
    };
    let state = checkpoint_type(found, report);
    let (pure, checkpoint) = (found.option("pure").is_some(), found.call("checkpoint"));
    let transaction = found.calls.iter().find_map(|call| call.transaction.as_ref());
    let impurity = transaction.map(|tx| (tx.to_token_stream(), "use the step's transaction"));
    if let (true, Some((at, what))) =
        (pure, impurity.or(checkpoint.map(|call| (call.ident.to_token_stream(), "keep state"))))
    {
        report.error(
            at,
            format!(
                "a `pure` processor runs on every core, ahead of the commit, so it cannot {what}"
            ),
        );
    }

    let (input_type, (output, value)) = (&input.ty, optional_output(process));
    let (uses_transaction, keeps_state) = (transaction.is_some(), checkpoint.is_some());
    let method = process.method(&value);
    // A constant has no `self`, so the borrowing form is a method of a private trait.
    let by_ref = input.borrowed.then(|| {
        let (ty, (parameters, _, bounds)) = (&found.ty, found.generics.split_for_impl());
        let signature = quote! {
            fn by_ref(&mut self, __item: &<Self as ::batch_core::artifact::ItemProcessor>::In, __step: &::batch_core::StepContext)
                -> ::batch_core::Result<::core::option::Option<<Self as ::batch_core::artifact::ItemProcessor>::Out>>
        };
        quote! {
            const BY_REF: ::core::option::Option<::batch_core::artifact::ProcessByRef<Self>> = {
                trait __Borrowing: ::batch_core::artifact::ItemProcessor { #signature; }
                impl #parameters __Borrowing for #ty #bounds { #signature { ::core::result::Result::Ok(#value) } }
                ::core::option::Option::Some(<Self as __Borrowing>::by_ref)
            };
        }
    });
    let open = found.call("open").map(|open| {
        let value = &open.value;
        quote! {
            fn open(&mut self, __from: ::batch_core::artifact::Saved, __step: &::batch_core::StepContext) -> ::batch_core::Result<()> {
                let __from = __from.get::<#state>()?;
                ::core::result::Result::Ok(#value)
            }
        }
    });
    let checkpoint = checkpoint.map(|call @ Call { value, .. }| {
        call.method(&quote!(::batch_core::artifact::Saved::of(&#value)?))
    });
    let close = found.methods(&[CLOSE]);
    let members = quote! {
        type In = #input_type;
        type Out = #output;
        const PURE: bool = #pure;
        const USES_TRANSACTION: bool = #uses_transaction;
        const KEEPS_STATE: bool = #keeps_state;
        #by_ref
        #[inline]
        #method
        #open #checkpoint #close
    };
    found.implement_trait(quote!(ItemProcessor), members)
}

fn writer(found: &Found, report: &mut Report) -> TokenStream {
    let errors = report.errors();
    let Some(write) = found.call("write") else { return TokenStream::new() };
    let Some(item) = write.taken("items").map(|items| &items.ty) else {
        if errors == 0 {
            report.error(&write.ident, "a writer takes a chunk's items, as `&[Item]`");
        }
        return TokenStream::new();
    };
    let undo = match (found.call("mark"), found.call("undo")) {
        (Some(_), Some(_)) => quote!(Always),
        (Some(lone), None) | (None, Some(lone)) => {
            report.error(
                &lone.ident,
                "`undo` goes back to the last `mark`, so a writer has both or neither",
            );
            quote!(Never)
        }
        _ if write.transaction.is_some() => quote!(Always),
        _ if found.option("atomic").is_some() => quote!(Atomic),
        _ => quote!(Never),
    };
    let publishes = found.call("publish").is_some();
    let footer = found.call("finish").map(|Call { value, .. }| quote!(let () = #value;));
    let finish = FINISH.method(&quote!(#footer ::core::result::Result::Ok(#publishes)));
    let (position, methods) = (position(found, report), found.methods(&WRITER_HOOKS[3..]));
    let members = quote! {
        type Item = #item;
        #position #methods #finish
        fn undoes(&self) -> ::batch_core::artifact::Undo { ::batch_core::artifact::Undo::#undo }
    };
    found.implement_trait(quote!(ItemWriter), members)
}
