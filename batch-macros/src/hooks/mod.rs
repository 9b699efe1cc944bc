//! The attribute macros, which implement a role's traits from a function or an inherent `impl`.
//!
//! The user's code stays as it is, without the attributes of its arguments. A [`Role`] lists its
//! hooks; each function that is one becomes a [`Call`], and the role puts the calls in its traits.

mod call;
mod function;
mod hook;
mod lifecycle;
mod listener;
mod others;
mod processor;
mod reader;
mod writer;

use batch_model::suggest;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Generics, Ident, ImplItem, Item, ItemFn, ItemImpl, Token};

use self::call::Call;
use self::hook::Hook;
pub(crate) use self::listener::LISTENER;
pub(crate) use self::others::{ALGORITHM, ANALYZER, BATCHLET, COLLECTOR, DECIDER, MAPPER, REDUCER};
pub(crate) use self::processor::PROCESSOR;
pub(crate) use self::reader::READER;
pub(crate) use self::writer::WRITER;
use crate::report::Report;
use crate::syntax::hint;

/// What one attribute macro accepts and makes.
pub(crate) struct Role {
    attribute: &'static str,
    /// Words that the attribute takes, such as `pure`.
    options: &'static [&'static str],
    /// The hook that an `impl` must have, and that a function is. Without one, a function names its hook.
    main: Option<&'static str>,
    hooks: &'static [Hook],
    implement: fn(&Found, &mut Report) -> TokenStream,
}

/// The hooks of one function or `impl`, and the type that they belong to.
struct Found {
    ty: TokenStream,
    generics: Generics,
    options: Vec<Ident>,
    calls: Vec<Call>,
}

impl Found {
    fn option(&self, word: &str) -> Option<&Ident> {
        self.options.iter().find(|option| *option == word)
    }

    fn call(&self, hook: &str) -> Option<&Call> {
        self.calls.iter().find(|call| call.hook.name == hook)
    }

    /// The trait's methods for those of `hooks` that are present and pass their results on as they are.
    fn methods(&self, hooks: &[Hook]) -> TokenStream {
        hooks
            .iter()
            .filter_map(|hook| self.call(hook.name))
            .map(|call| call.method(&call.value))
            .collect()
    }

    fn implement(
        &self,
        generics: &Generics,
        path: TokenStream,
        members: TokenStream,
    ) -> TokenStream {
        let (ty, (parameters, _, bounds)) = (&self.ty, generics.split_for_impl());
        quote! {
            #[automatically_derived]
            #[allow(unused, clippy::all, clippy::pedantic)]
            impl #parameters ::batch_core::#path for #ty #bounds { #members }
        }
    }

    fn implement_trait(&self, name: TokenStream, members: TokenStream) -> TokenStream {
        self.implement(&self.generics, quote!(artifact::#name), members)
    }
}

impl Role {
    pub(crate) fn expand(
        &self,
        options: TokenStream,
        item: TokenStream,
        report: &mut Report,
    ) -> syn::Result<TokenStream> {
        let mut item: Item = syn::parse2(item)?;
        let options = report.ok(Punctuated::<Ident, Token![,]>::parse_terminated.parse2(options));
        let options = Vec::from_iter(options.unwrap_or_default());
        let mut known = self.options.to_vec();
        if self.main.is_none() && matches!(item, Item::Fn(_)) {
            known.extend(self.hooks.iter().map(|hook| hook.name));
        }
        for option in options.iter().filter(|option| !known.iter().any(|word| option == word)) {
            let hint = hint(&option.to_string(), &known);
            report.error(option, format!("`#[{}]` has no option `{option}`{hint}", self.attribute));
        }
        let generated = match &mut item {
            Item::Fn(function) => self.on_function(function, options, report),
            Item::Impl(block) if block.trait_.is_none() => self.on_impl(block, options, report),
            _ => {
                let message = format!(
                    "`#[{}]` stands on a function, or on an `impl` without a trait",
                    self.attribute
                );
                report.push(syn::Error::new(proc_macro2::Span::call_site(), message));
                TokenStream::new()
            }
        };
        Ok(quote!(#item #generated))
    }

    fn on_function(
        &self,
        item: &mut ItemFn,
        options: Vec<Ident>,
        report: &mut Report,
    ) -> TokenStream {
        let is_named = |hook: &&Hook| {
            self.main == Some(hook.name) || options.iter().any(|option| option == hook.name)
        };
        let mut hooks: Vec<_> = self.hooks.iter().filter(is_named).collect();
        if options.is_empty() && hooks.is_empty() {
            let example = format!("#[{}({})]", self.attribute, self.hooks[0].name);
            report.error(
                &item.sig.ident,
                format!("say which hook this function is, as in `{example}`"),
            );
        }
        let iterates =
            self.attribute == READER.attribute && reader::returns_iterator(&mut item.sig);
        if iterates {
            hooks = vec![&reader::ITERATE];
        }
        // A listener is generic over items in each of its hooks, not in its type.
        let artifact = function::Artifact::new(item, self.attribute != LISTENER.attribute);
        let calls = hooks
            .into_iter()
            .map(|hook| Call::new(hook, &item.sig, Some(&artifact), report))
            .collect();
        let found =
            Found { ty: artifact.ty(), generics: artifact.generics.clone(), options, calls };
        let state = iterates.then(|| reader::iterator_state(&found));
        let definition = artifact.define(item, state, report);
        call::strip_markers(&mut item.sig);
        let implementation = (self.implement)(&found, report);
        quote!(#definition #implementation)
    }

    fn on_impl(
        &self,
        block: &mut ItemImpl,
        options: Vec<Ident>,
        report: &mut Report,
    ) -> TokenStream {
        let errors = report.errors();
        let (mut calls, mut helpers) = (Vec::new(), Vec::new());
        for item in &mut block.items {
            let ImplItem::Fn(method) = item else { continue };
            match self.hooks.iter().find(|hook| method.sig.ident == hook.name) {
                Some(hook) => {
                    // The macro runs before `cfg` is applied, and would call a method that is gone.
                    if let Some(cfg) =
                        method.attrs.iter().find(|attribute| attribute.path().is_ident("cfg"))
                    {
                        report.error(cfg, "a hook cannot be conditional; put `#[cfg]` on the `impl`, or inside the hook");
                    }
                    calls.push(Call::new(hook, &method.sig, None, report));
                    method.attrs.push(call::allowances());
                }
                None => helpers.push(method.sig.ident.clone()),
            }
            call::strip_markers(&mut method.sig);
        }
        let found = Found {
            ty: block.self_ty.to_token_stream(),
            generics: block.generics.clone(),
            options,
            calls,
        };
        for helper in helpers {
            self.check_helper(&helper, &found, report);
        }
        let lacks = match self.main {
            Some(main) => found.call(main).is_none().then(|| format!("a method `{main}`")),
            None => {
                found.calls.is_empty().then(|| format!("a hook, such as `{}`", self.hooks[0].name))
            }
        };
        if let (Some(lacks), true) = (lacks, report.errors() == errors) {
            report.error(&block.self_ty, format!("`#[{}]` needs {lacks}", self.attribute));
        }
        (self.implement)(&found, report)
    }

    /// A hook with a wrong name would never be called, and nothing would say so.
    fn check_helper(&self, helper: &Ident, found: &Found, report: &mut Report) {
        let name = helper.to_string();
        let absent: Vec<_> = self
            .hooks
            .iter()
            .map(|hook| hook.name)
            .filter(|hook| found.call(hook).is_none())
            .collect();
        let like_a_hook = self.main.is_none()
            && ["before_", "after_", "on_"].iter().any(|start| name.starts_with(start));
        let advice = if like_a_hook || suggest(&name, absent.iter().copied()).is_some() {
            hint(&name, &absent)
        } else if self.attribute == BATCHLET.attribute && name == "stop" {
            "; let `process` take a `&StopSignal`".to_owned()
        } else {
            return;
        };
        let attribute = self.attribute;
        report.error(
            helper,
            format!(
                "`#[{attribute}]` has no hook `{name}`{advice} (a helper can go in another `impl`)"
            ),
        );
    }
}
