//! Draws a graph as SVG. A flow or a split is a frame around the drawing of what it holds.

use std::collections::HashMap;
use std::fmt::Write;

use super::layout::{Link, Size, Slot, arrange};
use super::{Graph, Node, Shape, Target};

const PADDING: i64 = 14;
const LINE: i64 = 16;
/// Longer text is cut; the whole of it is the tooltip.
const MAX_CHARS: usize = 60;

/// Part of a drawing, with its top left corner at the origin.
#[derive(Default)]
struct Picture {
    size: Size,
    markup: String,
}

impl Picture {
    fn at(&self, x: i64, y: i64) -> String {
        format!("<g transform=\"translate({x} {y})\">\n{}</g>\n", self.markup)
    }
}

pub(super) fn draw(graph: &Graph, style: &str) -> String {
    let picture = siblings(&graph.nodes);
    let (width, height) = (picture.size.width + 2 * PADDING, picture.size.height + 2 * PADDING);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"batch-graph\" role=\"img\" \
         aria-label=\"The steps of job {}\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\">\n{style}\
         <rect class=\"page\" width=\"{width}\" height=\"{height}\"/>\n{}</svg>\n",
        escape(&graph.name),
        picture.at(PADDING, PADDING)
    )
}

fn siblings(nodes: &[Node]) -> Picture {
    let indexes: HashMap<_, _> =
        nodes.iter().zip(0..).map(|(node, i)| (node.id.as_str(), i)).collect();
    let mut boxes: Vec<_> = nodes.iter().map(node).collect();
    let (mut links, mut labels) = (Vec::new(), Vec::new());
    for (from, node) in nodes.iter().enumerate() {
        for edge in &node.edges {
            let to = match &edge.to {
                Target::Node(id) => indexes.get(id.as_str()).copied(),
                ending => {
                    boxes.push(pill("ending", ending.word(), PADDING));
                    Some(boxes.len() - 1)
                }
            };
            let Some(to) = to else { continue };
            let label = edge.on.as_ref().map_or_default(|on| pill("label", on, 4));
            links.push(Link { from, to, label: label.size });
            labels.push(label);
        }
    }
    let (slots, size) = arrange(&boxes.iter().map(|one| one.size).collect::<Vec<_>>(), &links);
    let mut markup = edges(&slots, boxes.len());
    for (picture, slot) in boxes.iter().chain(&labels).zip(&slots) {
        if !picture.markup.is_empty() {
            markup += &picture.at(slot.centre - slot.size.width / 2, slot.top);
        }
    }
    Picture { size, markup }
}

/// The first `boxes` slots are boxes, at which arrows end.
fn edges(slots: &[Slot], boxes: usize) -> String {
    let (mut lines, mut heads) = (String::new(), String::new());
    for (index, to) in slots.iter().enumerate() {
        let (x, y) = (to.centre, to.top);
        for from in to.sources.iter().map(|source| &slots[*source]) {
            let (start, bend) = (from.centre, (from.bottom + y) / 2);
            let end = if index < boxes { y - 6 } else { y };
            let bottom = from.top + from.size.height;
            _ = write!(
                lines,
                "M{start} {bottom}V{}C{start} {bend} {x} {} {x} {end}",
                from.bottom,
                bend.min(end - 8)
            );
        }
        if index < boxes && !to.sources.is_empty() {
            _ = write!(heads, "M{x} {y}l-4 -7h8z");
        }
    }
    if lines.is_empty() {
        return lines;
    }
    format!("<path class=\"edges\" d=\"{lines}\"/>\n<path class=\"heads\" d=\"{heads}\"/>\n")
}

fn node(node: &Node) -> Picture {
    let (word, caption) = (node.shape.word(), node.caption());
    let Picture { size, markup } = match node.shape {
        Shape::Flow | Shape::Split => {
            frame(&format!("{word} {}", node.id), &siblings(&node.children))
        }
        Shape::Step | Shape::Decision => card(&node.id, caption, node.shape),
    };
    let (id, status, detail) = (escape(&node.id), node.status_class(), escape(&node.detail));
    let markup = format!(
        "<g class=\"{}\" data-id=\"{id}\"><title>{word} {id}\n{detail}</title>\n{markup}</g>\n",
        format!("{word} {status}").trim_end()
    );
    Picture { size, markup }
}

fn card(id: &str, caption: &str, shape: Shape) -> Picture {
    let point = if shape == Shape::Decision { PADDING } else { 0 };
    let width = text_width(id, 8).max(text_width(caption, 7)) + 2 * (PADDING + point);
    let height = 2 * LINE + PADDING;
    let outline = match shape {
        Shape::Decision => {
            let (middle, right) = (height / 2, width - point);
            format!(
                "<path d=\"M0 {middle}L{point} 0H{right}L{width} {middle}L{right} {height}H{point}z\"/>"
            )
        }
        _ => rectangle(width, height, 6),
    };
    let lines = text("id", width / 2, 20, id) + &text("caption", width / 2, 20 + LINE, caption);
    Picture { size: Size { width, height }, markup: outline + &lines }
}

fn frame(title: &str, inside: &Picture) -> Picture {
    let width = inside.size.width.max(text_width(title, 7)) + 2 * PADDING;
    let height = inside.size.height + LINE + 2 * PADDING;
    let markup = rectangle(width, height, 10)
        + &text("caption", width / 2, LINE + 3, title)
        + &inside.at((width - inside.size.width) / 2, LINE + PADDING);
    Picture { size: Size { width, height }, markup }
}

/// An edge's label, or an ending, which has its word as a class.
fn pill(class: &str, word: &str, padding: i64) -> Picture {
    let (width, height) = (text_width(word, 7) + 2 * padding, LINE + padding / 2);
    let kind = if class == "ending" { format!(" {word}") } else { String::new() };
    let (outline, text) =
        (rectangle(width, height, height / 2), text("caption", width / 2, height / 2 + 4, word));
    let markup =
        format!("<g class=\"{class}{kind}\"><title>{}</title>{outline}{text}</g>\n", escape(word));
    Picture { size: Size { width, height }, markup }
}

fn rectangle(width: i64, height: i64, radius: i64) -> String {
    format!("<rect width=\"{width}\" height=\"{height}\" rx=\"{radius}\"/>")
}

fn text(class: &str, x: i64, y: i64, whole: &str) -> String {
    let shown = match whole.char_indices().nth(MAX_CHARS) {
        Some((cut, _)) => format!("{}…", &whole[..cut]),
        None => whole.to_owned(),
    };
    format!("<text class=\"{class}\" x=\"{x}\" y=\"{y}\">{}</text>", escape(&shown))
}

/// The font is monospaced, with East Asian characters twice as wide.
fn text_width(text: &str, column: i64) -> i64 {
    text.chars().take(MAX_CHARS + 1).map(|c| if c < '\u{2E80}' { column } else { 2 * column }).sum()
}

fn escape(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '<' | '>' | '&' | '"' | '\'' => format!("&#{};", u32::from(c)),
        c if c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}') => " ".to_owned(),
        c => c.to_string(),
    });
    escaped.collect()
}
