//! The hooks that readers, processors and writers share: `open`, `checkpoint` and `close`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Type, parse_quote};

use super::Found;
use super::call::Call;
use super::hook::{Context, Given, Hook, Shape};
use crate::report::Report;
use crate::syntax::show;

const FROM: Given = Given {
    name: "from",
    ty: "::core::option::Option<Self::Checkpoint>",
    written: "Option<Checkpoint>",
    shape: Shape::Optional,
};
pub(super) const OPEN: Hook = Hook::new("open", &[FROM]);
pub(super) const CHECKPOINT: Hook =
    Hook::new("checkpoint", &[]).with(Context::None).returning("Self::Checkpoint");
pub(super) const CLOSE: Hook = Hook::new("close", &[]);

/// The type of the checkpoint. One that is saved and never read, or the reverse, is a mistake.
pub(super) fn checkpoint_type(found: &Found, report: &mut Report) -> Type {
    let resumed = found.call("open").and_then(|open| Some((open, open.taken("from")?)));
    match (found.call("checkpoint"), resumed) {
        (Some(checkpoint), Some(_)) => checkpoint.output.clone(),
        (Some(checkpoint), None) => {
            let is_empty = matches!(&checkpoint.output, Type::Tuple(unit) if unit.elems.is_empty());
            if found.call("publish").is_none() && !is_empty {
                let ty = show(&checkpoint.output);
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
pub(super) fn position(found: &Found, report: &mut Report) -> TokenStream {
    let ty = checkpoint_type(found, report);
    let unsaved = |call: &&Call| call.taken("from").is_some() && found.call("checkpoint").is_none();
    let method = |hook: &Hook| match found.call(hook.name).filter(|call| !unsaved(call)) {
        Some(call) => call.method(&call.value),
        None => hook.method(&quote!(::core::result::Result::Ok(()))),
    };
    let (open, checkpoint) = (method(&OPEN), method(&CHECKPOINT));
    quote!(type Checkpoint = #ty; #open #checkpoint)
}
