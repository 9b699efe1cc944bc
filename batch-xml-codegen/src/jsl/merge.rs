//! What an heir takes from its parent. The rules are those of JBeret's mergers.

use std::collections::{HashMap, HashSet};

use batch_model::{Operator, Template};

use crate::report::Report;
use crate::xml::Node;

const NOT_INHERITED: [&str; 5] = ["id", "version", "parent", "abstract", "jsl-name"];
const ELEMENTS: [&str; 4] = ["step", "flow", "split", "decision"];
const TRANSITIONS: [&str; 4] = ["next", "end", "fail", "stop"];

/// A boolean attribute. As in Java, any text but `true` is false.
pub(super) fn flag(node: &Node, name: &str, report: &mut Report) -> Option<bool> {
    let value = node.attribute(name)?;
    let text = value.text.trim().to_lowercase();
    if text != "true" && text != "false" {
        report.warning(
            value.at,
            format!("`{}` counts as `false`; write that, or `true`", value.text),
        );
    }
    Some(text == "true")
}

/// Merges a job, a step, a flow or a chunk with its parent, whose own parents are merged in.
pub(super) fn merge(heir: &mut Node, parent: Node, report: &mut Report) {
    for attribute in parent.attributes {
        let name = attribute.name.text.as_str();
        if !NOT_INHERITED.contains(&name) && heir.attribute(name).is_none() {
            heir.attributes.push(attribute);
        }
    }
    let is_flow = heir.name == "flow";
    for ignored in heir.children.extract_if(.., |own| is_flow && ELEMENTS.contains(&&*own.name)) {
        report.warning(
            ignored.at,
            "this never runs: a flow with a `parent` runs the parent's elements",
        );
    }
    let has_body = heir.child("batchlet").or(heir.child("chunk")).is_some();
    let has_transitions = heir.children.iter().any(|own| TRANSITIONS.contains(&&*own.name));
    for inherited in parent.children {
        let name = inherited.name.as_str();
        if ELEMENTS.contains(&name) {
            heir.children.extend(is_flow.then_some(inherited));
        } else if TRANSITIONS.contains(&name) {
            if !has_transitions {
                report.warning(
                    heir.at,
                    "the parent's transitions are not inherited; repeat them here",
                );
            }
        } else if let Some(own) = heir.child_mut(name) {
            merge_part(own, inherited, report);
        } else if !(has_body && matches!(name, "batchlet" | "chunk")) {
            heir.children.push(inherited);
        }
    }
}

/// Lists are joined. An artifact or a partition of the heir's replaces the parent's whole.
fn merge_part(own: &mut Node, mut inherited: Node, report: &mut Report) {
    if flag(own, "merge", report) == Some(false) {
        return;
    }
    match own.name.as_str() {
        "chunk" => merge(own, inherited, report),
        "listeners" => add_absent(own, inherited, "ref"),
        "properties" => {
            add_absent(own, inherited, "name");
            own.children = in_order_of_use(std::mem::take(&mut own.children));
        }
        name if name.ends_with("-exception-classes") => {
            own.children.append(&mut inherited.children)
        }
        _ => {}
    }
}

fn text<'a>(node: &'a Node, attribute: &str) -> &'a str {
    node.attribute(attribute).map_or("", |value| &value.text)
}

fn add_absent(own: &mut Node, mut inherited: Node, key: &str) {
    let present: HashSet<_> = own.children.iter().map(|child| text(child, key)).collect();
    inherited.children.retain(|child| !present.contains(text(child, key)));
    own.children.append(&mut inherited.children);
}

/// A property sees only earlier ones, but an heir's may use its parent's and the reverse. So each
/// goes after those that it uses.
fn in_order_of_use(properties: Vec<Node>) -> Vec<Node> {
    let by_name: HashMap<_, _> =
        properties.iter().enumerate().map(|(index, one)| (text(one, "name"), index)).collect();
    let used_by = |index: usize| {
        let template = Template::parse(text(&properties[index], "value")).unwrap_or_default();
        let used = template.references().into_iter();
        used.filter(|(operator, _)| *operator == Operator::JobProperties)
            .filter_map(|(_, name)| by_name.get(name).copied())
    };
    let (mut ordered, mut entered) = (Vec::new(), HashSet::new());
    let mut pending: Vec<_> = (0..properties.len()).rev().map(|index| (index, false)).collect();
    while let Some((index, ready)) = pending.pop() {
        if ready {
            ordered.push(properties[index].clone());
        } else if entered.insert(index) {
            pending.push((index, true));
            pending.extend(used_by(index).map(|used| (used, false)));
        }
    }
    ordered
}
