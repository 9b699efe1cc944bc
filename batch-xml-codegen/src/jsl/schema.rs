//! Checks a tree against JSL's grammar, and brings the forms that are tolerated into it.
//!
//! A misspelt name is reported and then mended, so that later checks find other mistakes and
//! not echoes of this one. Children may come in any order.

use batch_model::suggest;

use crate::report::Report;
use crate::xml::Node;

const NAMESPACES: [&str; 3] =
    ["https://jakarta.ee/xml/ns/jakartaee", "http://xmlns.jcp.org/xml/ns/javaee", ""];

/// Lists of names, with a space between them.
struct Rule {
    elements: &'static str,
    required: &'static str,
    optional: &'static str,
    /// Children that may be there once.
    once: &'static str,
    /// Children that may repeat.
    many: &'static str,
}

const LEAF: Rule = Rule { elements: "", required: "", optional: "", once: "", many: "" };

const GRAMMAR: &[Rule] = &[
    Rule {
        elements: "job",
        required: "id",
        optional: "version restartable parent abstract jsl-name",
        once: "properties listeners",
        many: "step flow split decision",
    },
    Rule {
        elements: "step",
        required: "id",
        optional: "next start-limit allow-start-if-complete parent abstract jsl-name",
        once: "properties listeners batchlet chunk partition",
        many: "next end fail stop",
    },
    Rule {
        elements: "flow",
        required: "id",
        optional: "next parent abstract jsl-name",
        once: "",
        many: "step flow split decision next end fail stop",
    },
    Rule { elements: "split", required: "id", optional: "next", many: "flow", ..LEAF },
    Rule {
        elements: "decision",
        required: "id ref",
        once: "properties",
        many: "next end fail stop",
        ..LEAF
    },
    Rule {
        elements: "chunk",
        optional: "checkpoint-policy item-count time-limit skip-limit retry-limit",
        once: "reader processor writer checkpoint-algorithm skippable-exception-classes \
               retryable-exception-classes no-rollback-exception-classes",
        ..LEAF
    },
    Rule {
        elements: "skippable-exception-classes retryable-exception-classes \
                   no-rollback-exception-classes",
        optional: "merge",
        many: "include exclude",
        ..LEAF
    },
    Rule { elements: "include exclude", required: "class", ..LEAF },
    Rule { elements: "partition", once: "mapper plan collector analyzer reducer", ..LEAF },
    Rule { elements: "plan", optional: "partitions threads", many: "properties", ..LEAF },
    Rule { elements: "listeners", optional: "merge", many: "listener", ..LEAF },
    Rule {
        elements: "batchlet reader processor writer checkpoint-algorithm listener mapper \
                   collector analyzer reducer",
        required: "ref",
        once: "properties",
        ..LEAF
    },
    Rule { elements: "properties", optional: "partition merge", many: "property", ..LEAF },
    Rule { elements: "property", required: "name value", ..LEAF },
    Rule { elements: "next", required: "on to", ..LEAF },
    Rule { elements: "end fail", required: "on", optional: "exit-status", ..LEAF },
    Rule { elements: "stop", required: "on", optional: "exit-status restart", ..LEAF },
    Rule { elements: "batch-artifacts", many: "ref", ..LEAF },
    Rule { elements: "ref", required: "id class", ..LEAF },
];

fn names(list: &'static str) -> impl Iterator<Item = &'static str> + Clone {
    list.split_whitespace()
}

fn has(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

fn rule(element: &str) -> Option<&'static Rule> {
    GRAMMAR.iter().find(|rule| has(rule.elements, element))
}

/// `` `a`, `b` ``, or `none`.
fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

/// Gives the document back if it is a `<job>` or a `<batch-artifacts>`.
pub(super) fn check(mut root: Node, report: &mut Report) -> Option<Node> {
    if root.name == "beans" || root.namespace.contains("springframework") {
        report.error(root.at, "this is Spring's XML, not JSR-352's; write the job with `job!`");
        return None;
    }
    if !has("job batch-artifacts", &root.name) {
        let message =
            format!("a file holds a `<job>` or `<batch-artifacts>`, not `<{}>`", root.name);
        report.error(root.at, message);
        return None;
    }
    if let Some(version) = root.attribute("version")
        && !has("1.0 2.0 2.1", version.text.trim())
    {
        report.error(version.at, "JSL's versions are `1.0` and `2.0`");
    }
    element(&mut root, "", report);
    Some(root)
}

fn element(node: &mut Node, outer_namespace: &str, report: &mut Report) {
    let Some(rule) = rule(&node.name) else { return };
    if node.namespace != outer_namespace && !NAMESPACES.contains(&node.namespace.as_str()) {
        let message =
            format!("`{}` is not JSL's namespace; use `{}`", node.namespace, NAMESPACES[0]);
        report.error(node.at, message);
    }
    if let Some(text) = node.text {
        report.error(text, format!("`<{}>` holds no text; values go in attributes", node.name));
    }
    tolerate(node, report);
    attributes(node, rule, report);
    children(node, rule, report);
    for child in &mut node.children {
        element(child, &node.namespace, report);
    }
}

fn attributes(node: &mut Node, rule: &Rule, report: &mut Report) {
    let (element, known) = (&node.name, names(rule.required).chain(names(rule.optional)));
    let mut absent: Vec<_> = known.clone().filter(|name| node.attribute(name).is_none()).collect();
    for attribute in &mut node.attributes {
        let name = &mut attribute.name;
        if known.clone().any(|known| known == name.text) {
            continue;
        }
        let unknown = format!("`<{element}>` has no attribute `{}`", name.text);
        let hint = match suggest(&name.text, absent.iter().copied()) {
            _ if name.text == "to" && has("end fail stop", element) => {
                "it ends the job, so use `<next>`, or remove `to`".to_owned()
            }
            Some(meant) => {
                meant.clone_into(&mut name.text);
                absent.retain(|name| *name != meant);
                format!("did you mean `{meant}`?")
            }
            None => format!("it takes {}", listed(known.clone())),
        };
        report.error(name.at, format!("{unknown}; {hint}"));
    }
    node.attributes.retain(|attribute| known.clone().any(|known| known == attribute.name.text));
    for name in absent.into_iter().filter(|name| has(rule.required, name)) {
        if name != "ref" || node.child("script").is_none() {
            report.error(node.at, format!("`<{element}>` needs the attribute `{name}`"));
        }
        report.explain(node.at);
    }
    if let Some(id) = node.attribute("id").filter(|id| element != "ref" && !is_name(id.text.trim()))
    {
        report.error(id.at, "an id is a letter or `_`, then letters, digits, `_`, `-` and `.`");
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| unicode_ident::is_xid_continue(c) || "-.".contains(c))
}

fn children(node: &mut Node, rule: &Rule, report: &mut Report) {
    let (outer, known) = (&node.name, names(rule.once).chain(names(rule.many)));
    let mut seen = Vec::<&str>::new();
    node.children.retain_mut(|child| {
        if !known.clone().any(|known| known == child.name) {
            let (message, meant) = unexpected(outer, &child.name, known.clone());
            report.error(child.at, message);
            let Some(meant) = meant else { return false };
            meant.clone_into(&mut child.name);
        }
        let Some(name) = names(rule.once).find(|name| *name == child.name) else { return true };
        let rivals = ["batchlet chunk", "mapper plan"].into_iter().find(|pair| has(pair, name));
        let Some(first) = seen.iter().copied().find(|first| has(rivals.unwrap_or(name), first))
        else {
            seen.push(name);
            return true;
        };
        let message = format!("`<{outer}>` already has a `<{first}>`; keep one of the two");
        report.error(child.at, message);
        false
    });
}

/// Why `name` cannot be in `outer`, and what it may be a misspelling of.
fn unexpected(
    outer: &str,
    name: &str,
    known: impl Iterator<Item = &'static str> + Clone,
) -> (String, Option<&'static str>) {
    let homes = GRAMMAR.iter().filter(|rule| has(rule.once, name) || has(rule.many, name));
    let (hint, meant) = match suggest(name, known.clone()) {
        _ if name == "script" => {
            ("JBeret's scripts are not supported; name a Rust artifact with `ref`".to_owned(), None)
        }
        _ if homes.clone().next().is_some() => {
            (format!("move it into {}", listed(homes.flat_map(|rule| names(rule.elements)))), None)
        }
        Some(meant) => (format!("did you mean `<{meant}>`?"), Some(meant)),
        None => (format!("it holds {}", listed(known)), None),
    };
    (format!("`<{outer}>` cannot hold `<{name}>`; {hint}"), meant)
}

/// Forms that the schema forbids, but that published tutorials show and whose meaning is plain.
fn tolerate(node: &mut Node, report: &mut Report) {
    if node.name == "chunk"
        && let Some(buffer) = node.take_attribute("buffer-items")
    {
        if buffer.text.trim() == "true" {
            report.warning(buffer.at, "items are always buffered; remove `buffer-items`");
        } else {
            let message =
                "items are always buffered; remove `buffer-items`, and use `item-count=\"1\"`";
            report.error(buffer.at, message);
        }
    }
    if node.name != "step" {
        return;
    }
    let mut strays = node.take_children("listener");
    if let Some(at) = strays.first().map(|first| first.at) {
        if let Some(listeners) = node.child_mut("listeners") {
            listeners.children.append(&mut strays);
            listeners.children.sort_by_key(|listener| listener.at);
        } else {
            node.children.push(Node {
                name: "listeners".into(),
                at,
                children: strays,
                ..Node::default()
            });
        }
    }
    for name in names("collector analyzer reducer") {
        for stray in node.take_children(name) {
            let advice = format!("move `<{name}>` into `<partition>`");
            match node.child_mut("partition") {
                Some(partition) if partition.child(name).is_none() => {
                    report.warning(stray.at, advice);
                    partition.children.push(stray);
                }
                Some(_) => report.error(stray.at, format!("there are two; keep one, and {advice}")),
                None => report.error(stray.at, format!("this step has no partitions; {advice}")),
            }
        }
    }
}
