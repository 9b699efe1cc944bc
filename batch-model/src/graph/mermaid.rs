//! Writes a graph as a Mermaid flowchart. Nodes are numbered, so no id is ever read as syntax.

use std::collections::HashMap;

use super::{Graph, Node, Shape, Target};

pub(super) fn draw(graph: &Graph) -> String {
    let mut chart = Chart { lines: vec!["flowchart TD".to_owned()], count: 0 };
    chart.siblings(&graph.nodes, "    ");
    chart.lines.join("\n") + "\n"
}

struct Chart {
    lines: Vec<String>,
    count: usize,
}

impl Chart {
    fn siblings(&mut self, nodes: &[Node], indent: &str) {
        let numbers: HashMap<_, _> =
            nodes.iter().map(|node| (node.id.as_str(), self.node(node, indent))).collect();
        for node in nodes {
            for edge in &node.edges {
                let to = match &edge.to {
                    Target::Node(id) if let Some(number) = numbers.get(id.as_str()) => {
                        format!("n{number}")
                    }
                    ending => format!("n{}([\"{}\"])", self.number(), escape(ending.word())),
                };
                let label = edge.on.as_ref().filter(|on| !on.is_empty());
                let label = label.map_or_default(|on| format!("|\"{}\"|", escape(on)));
                self.lines.push(format!("{indent}n{} -->{label} {to}", numbers[node.id.as_str()]));
            }
        }
    }

    fn node(&mut self, node: &Node, indent: &str) -> usize {
        let (number, id) = (self.number(), escape(&node.id));
        let (open, close) = match node.shape {
            Shape::Step => ("[", "]"),
            Shape::Decision => ("{{", "}}"),
            Shape::Flow | Shape::Split => {
                self.lines
                    .push(format!("{indent}subgraph n{number} [\"{} {id}\"]", node.shape.word()));
                self.siblings(&node.children, &format!("{indent}    "));
                self.lines.push(format!("{indent}end"));
                return number;
            }
        };
        let class = Some(node.status_class()).filter(|class| !class.is_empty());
        let class = class.map_or_default(|class| format!(":::{class}"));
        let caption = escape(node.caption());
        self.lines.push(format!("{indent}n{number}{open}\"{id}<br>{caption}\"{close}{class}"));
        number
    }

    fn number(&mut self) -> usize {
        self.count += 1;
        self.count
    }
}

/// Mermaid reads HTML, Markdown and its own directives inside quotes, and `#35;` as a character.
fn escape(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        c if c.is_alphanumeric() || " -._,?→".contains(c) => c.to_string(),
        c => format!("#{};", u32::from(c)),
    });
    escaped.collect()
}
