//! Finds the parents of jobs, steps and flows, as JBeret does, and leaves plain JSL.
//!
//! Inheritance can multiply a small file, so its depth and its result are both limited.

use std::collections::HashMap;
use std::rc::Rc;

use batch_model::{At, did_you_mean};

use super::library::Library;
use super::merge::{flag, merge};
use crate::source::Span;
use crate::xml::{MAX_DEPTH, MAX_ELEMENTS, Node};

const MAX_ANCESTORS: usize = 16;
/// A long value counts as one more element for each of this many bytes.
const BYTES_PER_ELEMENT: usize = 256;

/// The job without its abstract parts, or `None` if it is there only to be inherited from.
pub(super) fn resolve(document: &Rc<Node>, library: &mut Library<'_>) -> Option<Node> {
    let (lineage, top_levels) = Default::default();
    let mut heirs = Heirs { library, lineage, top_levels, orphans: 0, size: 0, spent: false };
    let mut job = heirs.resolve(document, document, 0);
    let is_abstract = flag(&job, "abstract", heirs.library.report) == Some(true);
    let runs = |job: &Node| job.children.iter().any(|child| child.attribute("id").is_some());
    heirs.drop_abstract(&mut job);
    (!heirs.spent && !is_abstract && (runs(&job) || !runs(document))).then_some(job)
}

struct Heirs<'a, 'b> {
    library: &'a mut Library<'b>,
    /// The elements whose parents are being resolved, the youngest first.
    lineage: Vec<(Span, String)>,
    /// For each file, the index of each of the root's children by its id.
    top_levels: HashMap<usize, HashMap<String, usize>>,
    /// How many parents were not found.
    orphans: usize,
    size: usize,
    /// A limit was passed, and reported.
    spent: bool,
}

fn id(node: &Node) -> &str {
    node.attribute("id").map_or("", |id| id.text.trim())
}

impl Heirs<'_, '_> {
    /// A copy of `node`, which is in `document`, with all that it and its children inherit.
    fn resolve(&mut self, node: &Node, document: &Rc<Node>, depth: usize) -> Node {
        let bytes: usize = node.attributes.iter().map(|one| one.value.text.len()).sum();
        self.size += 1 + bytes / BYTES_PER_ELEMENT;
        if self.size > MAX_ELEMENTS {
            self.refuse(node.at, format!("a job has at most {MAX_ELEMENTS} elements"));
        } else if depth > MAX_DEPTH {
            self.refuse(node.at, format!("elements are nested more than {MAX_DEPTH} deep"));
        }
        if self.spent {
            return Node::default();
        }
        let children = node.children.iter().map(|child| self.resolve(child, document, depth + 1));
        let mut copy = Node {
            name: node.name.clone(),
            at: node.at,
            attributes: node.attributes.clone(),
            children: children.collect(),
            ..Node::default()
        };
        if let Some(name) = node.attribute("parent") {
            self.lineage.push((node.at, id(node).to_owned()));
            let orphans = self.orphans;
            match self.parent(node, name, document, depth) {
                Some(parent) => merge(&mut copy, parent, self.library.report),
                None => self.orphans += 1,
            }
            if self.orphans > orphans {
                self.explain(node);
            }
            self.lineage.pop();
        }
        copy
    }

    fn parent(
        &mut self,
        heir: &Node,
        name: &At<Span>,
        own: &Rc<Node>,
        depth: usize,
    ) -> Option<Node> {
        let document = match heir.attribute("jsl-name") {
            _ if heir.name == "job" => self.library.named(name)?,
            Some(file) if !["*", id(own)].contains(&file.text.trim()) => {
                self.library.named(file)?
            }
            _ => Rc::clone(own),
        };
        let parent = if heir.name == "job" { &document } else { self.find(name, &document)? };
        let first = self.lineage.iter().position(|(at, _)| *at == heir.at).unwrap_or_default();
        let problem = if parent.name != heir.name {
            format!("a {} cannot inherit from a {}", heir.name, parent.name)
        } else if first + 1 < self.lineage.len() {
            let ids: Vec<_> = self.lineage[first..].iter().map(|(_, id)| id.as_str()).collect();
            format!("this inheritance is a cycle, {}", ids.join(" -> "))
        } else if self.lineage.len() > MAX_ANCESTORS {
            format!("inheritance is more than {MAX_ANCESTORS} levels deep")
        } else {
            return Some(self.resolve(parent, &document, depth));
        };
        self.library.report.error(name.at, problem);
        None
    }

    fn find<'d>(&mut self, name: &At<Span>, document: &'d Node) -> Option<&'d Node> {
        let top_level = self.top_levels.entry(document.at.file).or_insert_with(|| {
            let children = document.children.iter().enumerate().rev();
            children.map(|(index, child)| (id(child).to_owned(), index)).collect()
        });
        let wanted = name.text.trim();
        let found = top_level.get(wanted).and_then(|index| document.children.get(*index));
        if found.is_none() {
            // Each hint reads every id, so a large job with many orphans gets only a few.
            let affordable = self.orphans * document.children.len() < MAX_ELEMENTS;
            let ids = document.children.iter().take_while(|_| affordable).map(id);
            let hint = did_you_mean(wanted, ids);
            let message =
                format!("job `{}` has no `{wanted}` at its top level{hint}", id(document));
            self.library.report.error(name.at, message);
        }
        found
    }

    /// An heir without its parent lacks parts, through no mistake of its own.
    fn explain(&mut self, heir: &Node) {
        heir.attribute("id").into_iter().for_each(|id| self.library.report.explain(id.at));
    }

    fn refuse(&mut self, at: Span, limit: String) {
        if !std::mem::replace(&mut self.spent, true) {
            self.library.report.error(at, format!("{limit}, counting what is inherited"));
        }
    }

    fn drop_abstract(&mut self, node: &mut Node) {
        node.children.retain(|child| flag(child, "abstract", self.library.report) != Some(true));
        node.children.iter_mut().for_each(|child| self.drop_abstract(child));
    }
}
