//! Writers.

use proc_macro2::TokenStream;
use quote::quote;

use super::call::Call;
use super::hook::{Context, Given, Hook, Shape};
use super::lifecycle::{CHECKPOINT, CLOSE, OPEN, position};
use super::{Found, Role};
use crate::report::Report;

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
