//! The job's graph as data, for drawing at run time, and as names, for an editor.

use batch_model::graph::{Edge, Graph, Node, Target};
use batch_model::{At, Job};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use syn::Ident;

use super::optional;

/// Lets an editor go from a target to its element, and rename both.
pub(super) fn links(job: &Job<TokenStream>) -> TokenStream {
    let ident = |name: &At<TokenStream>| syn::parse2::<Ident>(name.at.clone()).ok();
    let elements = job.all_elements();
    let ids: Vec<_> = elements.iter().filter_map(|element| ident(&element.id)).collect();
    let targets = elements.iter().flat_map(|element| element.targets()).filter_map(ident);
    let targets = targets.filter(|target| ids.contains(target));
    quote!(fn __links() { #(let #ids = ();)* #(let _ = #targets;)* })
}

pub(super) fn graph(Graph { name, nodes }: &Graph) -> TokenStream {
    let nodes = nodes.iter().map(node);
    quote!(__private::graph::Graph { name: #name.into(), nodes: ::std::vec![#(#nodes),*] })
}

fn node(Node { id, shape, detail, children, edges, .. }: &Node) -> TokenStream {
    let (shape, children, edges) =
        (format_ident!("{shape:?}"), children.iter().map(node), edges.iter().map(edge));
    quote!(__private::node(#id, __private::graph::Shape::#shape, #detail, [#(#children),*], [#(#edges),*]))
}

fn edge(Edge { on, to }: &Edge) -> TokenStream {
    let on = optional(on.as_ref().map(|on| quote!(#on.into())));
    let to = match to {
        Target::Node(id) => quote!(Node(#id.into())),
        Target::End => quote!(End),
        Target::Fail => quote!(Fail),
        Target::Stop => quote!(Stop),
    };
    quote!(__private::graph::Edge { on: #on, to: __private::graph::Target::#to })
}
