//! Listeners. Each is generic over the item types that none of its hooks names.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Generics, Type, parse_quote};

use super::call::Call;
use super::hook::{Context, Given, Hook, Shape};
use super::{Found, Role};
use crate::report::Report;
use crate::syntax::{bare, is_named};

const ERROR: Given = Given {
    name: "error",
    ty: "&::batch_core::Error",
    written: "&Error",
    shape: Shape::Named("Error"),
};
const ITEM: Given = Given { name: "item", ty: "&__In", written: "&In", shape: Shape::Borrowed };
/// The step keeps the input for a listener that asks for it, so only the end of the input is `None`.
const KEPT_ITEM: Given =
    Given { ty: "::core::option::Option<&__In>", shape: Shape::IfPresent, ..ITEM };
const READ_ITEM: Given =
    Given { written: "Option<&In>", shape: Shape::OptionalBorrow, ..KEPT_ITEM };
const OUTPUT: Given = Given {
    name: "output",
    ty: "::core::option::Option<&__Out>",
    written: "Option<&Out>",
    shape: Shape::OptionalBorrow,
};
const ITEMS: Given =
    Given { name: "items", ty: "&[__Out]", written: "&[Out]", shape: Shape::Slice };

/// How many of [`HOOKS`] belong to `Listener`; the rest are `ItemListener`'s.
const UNTYPED: usize = 7;
const HOOKS: [Hook; 22] = [
    Hook::new("after_step", &[]),
    Hook::new("before_step", &[]),
    Hook::new("before_job", &[]).with(Context::Job),
    Hook::new("after_job", &[]).with(Context::Job),
    Hook::new("before_chunk", &[]),
    Hook::new("after_chunk", &[]),
    Hook::new("on_chunk_error", &[ERROR]),
    Hook::new("before_read", &[]),
    Hook::new("after_read", &[READ_ITEM, KEPT_ITEM]),
    Hook::new("on_read_error", &[ERROR]),
    Hook::new("before_process", &[ITEM]),
    Hook::new("after_process", &[KEPT_ITEM, OUTPUT]),
    Hook::new("on_process_error", &[KEPT_ITEM, ERROR]),
    Hook::new("before_write", &[ITEMS]),
    Hook::new("after_write", &[ITEMS]),
    Hook::new("on_write_error", &[ITEMS, ERROR]),
    Hook::new("on_skip_read", &[ERROR]),
    Hook::new("on_skip_process", &[KEPT_ITEM, ERROR]),
    Hook::new("on_skip_write", &[ITEMS, ERROR]),
    Hook::new("on_retry_read", &[ERROR]),
    Hook::new("on_retry_process", &[KEPT_ITEM, ERROR]),
    Hook::new("on_retry_write", &[ITEMS, ERROR]),
];

pub(crate) const LISTENER: Role =
    Role { attribute: "listener", options: &[], main: None, hooks: &HOOKS, implement };

fn implement(found: &Found, _: &mut Report) -> TokenStream {
    let any =
        |test: fn(&str, &Call) -> bool| found.calls.iter().any(|call| test(call.hook.name, call));
    let job = any(|name, _| name.ends_with("_job"));
    let step = any(|name, _| name.ends_with("_step"));
    let chunk = any(|name, _| !name.ends_with("_job") && !name.ends_with("_step"));
    let items = any(|name, _| {
        !name.ends_with("_job") && !name.ends_with("_step") && !name.starts_with("on_")
    });
    let inputs = any(|name, call| {
        name.contains("process") && name != "before_process" && call.taken("item").is_some()
    });
    let watches =
        quote!(::batch_core::artifact::Watches { step: #step, items: #items, inputs: #inputs });
    let hooks = quote! {
        const HOOKS: ::batch_core::__private::Hooks = ::batch_core::__private::Hooks { job: #job, chunk: #chunk, watches: #watches };
    };

    let mut generics = found.generics.clone();
    let input = item_type(found, "__In", &["item"], &mut generics);
    let output = item_type(found, "__Out", &["output", "items"], &mut generics);
    let typed = substitute(found.methods(&HOOKS[UNTYPED..]), &input, &output);
    [
        found.implement_trait(quote!(Listener), found.methods(&HOOKS[..UNTYPED])),
        found.implement(&generics, quote!(artifact::ItemListener<#input, #output>), typed),
        found.implement(&found.generics, quote!(__private::Listens), hooks),
    ]
    .into_iter()
    .collect()
}

/// The type that the hooks name in `arguments`, or else a new parameter with the bounds that they ask for.
fn item_type(found: &Found, parameter: &str, arguments: &[&str], generics: &mut Generics) -> Type {
    let mut bounds = Vec::new();
    for call in &found.calls {
        for taken in call.taken.iter().filter(|taken| arguments.contains(&taken.name)) {
            let own =
                call.generics.type_params().find(|own| is_named(&taken.ty, &own.ident.to_string()));
            match (bare(&taken.ty), own) {
                (Type::ImplTrait(opaque), _) => bounds.extend(&opaque.bounds),
                (_, Some(own)) => bounds.extend(&own.bounds),
                (named, None) => return named.clone(),
            }
        }
    }
    let parameter = format_ident!("{parameter}");
    generics.params.push(parse_quote!(#parameter: 'static #(+ #bounds)*));
    parse_quote!(#parameter)
}

fn substitute(tokens: TokenStream, input: &Type, output: &Type) -> TokenStream {
    use proc_macro2::{Group, TokenTree};
    let replace = |token| match token {
        TokenTree::Ident(ident) if ident == "__In" => quote!(#input),
        TokenTree::Ident(ident) if ident == "__Out" => quote!(#output),
        TokenTree::Group(group) => {
            let mut replaced =
                Group::new(group.delimiter(), substitute(group.stream(), input, output));
            replaced.set_span(group.span());
            quote!(#replaced)
        }
        token => quote!(#token),
    };
    tokens.into_iter().map(replace).collect()
}
