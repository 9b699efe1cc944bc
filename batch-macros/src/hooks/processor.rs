//! Processors.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::call::Call;
use super::hook::{Given, Hook, Shape};
use super::lifecycle::{CHECKPOINT, CLOSE, OPEN, checkpoint_type};
use super::{Found, Role};
use crate::report::Report;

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
        OPEN,
        CHECKPOINT.returning("::batch_core::artifact::Saved"),
        CLOSE,
    ],
    implement: processor,
};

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

    let (input_type, (output, value)) = (&input.ty, process.optional_output());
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
