//! The graph: elements and their transitions.

use batch_model::{Action, Artifact, Choice, Element, Kind, Pattern, Transition, Value};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};

use super::artifact::probe;
use super::{Expander, complain, optional};
use crate::syntax::{at, at_name};

impl<'a> Expander<'a> {
    pub(super) fn elements(self, elements: &'a [Element<TokenStream>]) -> TokenStream {
        let elements = elements.iter().map(|element| self.element(element));
        quote!(::std::vec![#(#elements),*])
    }

    /// Each element is a function of its own, since rustc is slow to check one long function.
    fn element(self, element: &'a Element<TokenStream>) -> TokenStream {
        let id = &element.id.text;
        let name = format!("{} `{id}`", element.keyword());
        let (statements, kind, outcomes) = match &element.kind {
            Kind::Step(step) => {
                let batchlets = step.batchlet.iter().filter(|_| step.partition.is_none());
                let outcomes = self.outcomes(element, &name, "Batchlet", batchlets);
                (self.step(step), quote!(Step(::std::boxed::Box::new(__step))), outcomes)
            }
            Kind::Decision(decision) => {
                // The transitions see the decider's properties, which in JSL are the decision's.
                let first = decision.decider.iter().flat_map(Choice::options).take(1);
                let visible = first
                    .flat_map(|decider| &decider.properties)
                    .filter(|one| matches!(one.value, Value::Template(_)));
                let level = self.level(false, visible);
                let decider =
                    decision.decider.as_ref().map_or(quote!(::core::unreachable!()), |choice| {
                        self.choice(choice, None, |decider| self.in_role("IsDecider", decider))
                    });
                let outcomes = self.outcomes(element, &name, "Decider", decision.decider.iter());
                (quote!(let __decider = #decider; #level), quote!(Decision(__decider)), outcomes)
            }
            Kind::Flow(_) | Kind::Split(_) => {
                let variant =
                    if let Kind::Flow(_) = element.kind { quote!(Flow) } else { quote!(Split) };
                let children = self.elements(element.children());
                (quote!(), quote!(#variant(#children)), quote!())
            }
        };
        let next = optional(element.next.as_ref().map(|next| owned(&next.text)));
        let transitions = element.transitions.iter().map(|transition| self.transition(transition));
        quote!({
            fn __element(__level: &__private::Level) -> ::batch_core::Result<__private::Element> {
                let __scope = &mut __level.whole()?;
                #statements
                #outcomes
                let __transitions = ::std::vec![#(#transitions),*];
                __private::Ok(__private::Element { id: #id.into(), next: #next, transitions: __transitions, kind: __private::Kind::#kind })
            }
            __level.element(#name, __element)?
        })
    }

    fn transition(self, transition: &Transition<TokenStream>) -> TokenStream {
        let on = match &transition.on {
            Pattern::Glob(glob) => {
                let glob = &glob.text;
                quote!(__scope.template(#glob)?.unwrap_or_default())
            }
            Pattern::Variant(variant) => {
                let variant = &variant.at;
                quote_spanned!(at(variant)=> __private::pattern_of(#variant))
            }
        };
        let (status, exit_status, restart) = match &transition.action {
            Action::Next(target) => {
                let target = owned(&target.text);
                return quote!(__private::Transition { on: #on, action: __private::Action::Next(#target) });
            }
            Action::End(exit_status) => (quote!(Completed), exit_status, &None),
            Action::Fail(exit_status) => (quote!(Failed), exit_status, &None),
            Action::Stop { exit_status, restart } => (quote!(Stopped), exit_status, restart),
        };
        let exit_status = self.setting("exit status", "Text", exit_status.as_ref());
        let restart = optional(restart.as_ref().map(|target| owned(&target.text)));
        let action = quote! {
            __private::Action::End { status: ::batch_core::BatchStatus::#status, exit_status: #exit_status, restart: #restart }
        };
        quote!(__private::Transition { on: #on, action: #action })
    }

    /// Checks that the variants in transitions are the artifact's, and that they leave none out.
    fn outcomes<'c>(
        self,
        element: &Element<TokenStream>,
        name: &str,
        role: &str,
        artifacts: impl Iterator<Item = &'c Choice<Artifact<TokenStream>, TokenStream>>,
    ) -> TokenStream {
        let (mut variants, mut covered, mut open) =
            (Vec::new(), Vec::new(), element.next.is_some());
        for transition in &element.transitions {
            match &transition.on {
                Pattern::Variant(variant) => {
                    let name =
                        variant.text.rsplit("::").next().map(|name| name.trim_start_matches("r#"));
                    covered.push(quote!(__private::Key::Field(#name)));
                    variants.push(&variant.at);
                }
                Pattern::Glob(glob) => {
                    let status = &glob.text;
                    covered.push(quote!(__private::Key::Name(#status)));
                    open |= status == "*";
                }
            }
        }
        let (outcomes, role) =
            (format_ident!("{}_OUTCOMES", role.to_uppercase()), format_ident!("{role}"));
        let check = |artifact: &Artifact<TokenStream>| {
            let (ty, probe) = (&artifact.name.at, probe(artifact));
            let complaint =
                quote!(__private::uncovered_outcomes(#name, #probe::#outcomes, &[#(#covered),*]));
            let coverage = (!open).then(|| complain(at(&element.id.at), &complaint));
            quote_spanned!(at_name(ty)=> #coverage let _: [<#ty as ::batch_core::artifact::#role>::Outcome; _] = [#(#variants),*];)
        };
        artifacts.flat_map(Choice::options).filter(|_| !variants.is_empty()).map(check).collect()
    }
}

fn owned(text: &str) -> TokenStream {
    quote!(::std::string::String::from(#text))
}
