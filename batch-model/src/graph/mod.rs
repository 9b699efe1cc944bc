//! A job's graph without its payload, drawn as Mermaid or SVG.
//!
//! Names and patterns are escaped, so a drawing is safe to put in a page.

mod layout;
mod mermaid;
mod svg;

use crate::{Action, Choice, Element, Job, Kind, Pattern, Step, Writer};

/// What there is to draw of a job.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Graph {
    /// The job's name.
    pub name: String,
    /// The job begins at the first.
    pub nodes: Vec<Node>,
}

/// A step, a flow, a split or a decision.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Node {
    /// Its id.
    pub id: String,
    /// Which of the four it is.
    pub shape: Shape,
    /// A line under the id: the types of its artifacts.
    pub detail: String,
    /// A batch status, such as `FAILED`, which is shown and gives the node its colour.
    pub status: Option<String>,
    /// What a flow or a split holds.
    pub children: Vec<Node>,
    /// The ways on, in the order in which they are tried.
    pub edges: Vec<Edge>,
}

/// The kinds of [`Node`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A step.
    Step,
    /// A flow.
    Flow,
    /// A split.
    Split,
    /// A decision.
    Decision,
}

/// A transition.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edge {
    /// The pattern that it matches; `None` for `next`.
    pub on: Option<String>,
    /// Where it leads.
    pub to: Target,
}

/// Where an [`Edge`] leads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// To the sibling with this id.
    Node(String),
    /// The job completes.
    End,
    /// The job fails.
    Fail,
    /// The job stops.
    Stop,
}

impl Graph {
    /// The CSS for [`svg_element`](Self::svg_element), light and dark. Every rule is under
    /// `.batch-graph`, and the colours are custom properties on it.
    pub const STYLE: &'static str = include_str!("style.css");

    /// The graph of a checked job.
    pub fn of<P>(job: &Job<P>) -> Self {
        Self { name: job.name.text.clone(), nodes: job.elements.iter().map(Node::of).collect() }
    }

    /// Gives each step the status that `status_of` has for its id.
    #[must_use]
    pub fn with_statuses(mut self, status_of: impl Fn(&str) -> Option<String>) -> Self {
        let mut pending: Vec<_> = self.nodes.iter_mut().collect();
        while let Some(node) = pending.pop() {
            if node.shape == Shape::Step {
                node.status = status_of(&node.id);
            }
            pending.extend(&mut node.children);
        }
        self
    }

    /// A Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        mermaid::draw(self)
    }

    /// An SVG image with its own style.
    pub fn svg(&self) -> String {
        svg::draw(self, &format!("<style>\n{}</style>\n", Self::STYLE))
    }

    /// An `<svg>` element for a page that has [`STYLE`](Self::STYLE) in its own style sheet.
    ///
    /// Each node is a `<g>` with `data-id`, and its shape and status as classes in lower case.
    pub fn svg_element(&self) -> String {
        svg::draw(self, "")
    }
}

impl Node {
    fn of<P>(element: &Element<P>) -> Self {
        let (shape, detail) = match &element.kind {
            Kind::Step(step) => (Shape::Step, artifacts(step)),
            Kind::Flow(_) => (Shape::Flow, String::new()),
            Kind::Split(_) => (Shape::Split, String::new()),
            Kind::Decision(decision) => (Shape::Decision, choices(&decision.decider)),
        };
        let transitions = element.transitions.iter().map(|transition| {
            let (Pattern::Glob(on) | Pattern::Variant(on)) = &transition.on;
            let to = match &transition.action {
                Action::Next(target) => Target::Node(target.text.clone()),
                Action::End(_) => Target::End,
                Action::Fail(_) => Target::Fail,
                Action::Stop { .. } => Target::Stop,
            };
            let on = match transition.on {
                Pattern::Glob(_) => &on.text,
                Pattern::Variant(_) => bare(&on.text),
            };
            Edge { on: Some(on.to_owned()), to }
        });
        let next =
            element.next.iter().map(|next| Edge { on: None, to: Target::Node(next.text.clone()) });
        Self {
            id: element.id.text.clone(),
            shape,
            detail,
            status: None,
            children: element.children().iter().map(Self::of).collect(),
            edges: transitions.chain(next).collect(),
        }
    }

    /// The line under the id.
    fn caption(&self) -> &str {
        self.status.as_deref().unwrap_or(&self.detail)
    }

    /// The status as a class name.
    fn status_class(&self) -> String {
        let letters = self.status.iter().flat_map(|status| status.chars());
        letters
            .filter(char::is_ascii_alphabetic)
            .map(|letter| letter.to_ascii_lowercase())
            .collect()
    }
}

impl Shape {
    fn word(self) -> &'static str {
        match self {
            Self::Step => "step",
            Self::Flow => "flow",
            Self::Split => "split",
            Self::Decision => "decision",
        }
    }
}

impl Target {
    fn word(&self) -> &str {
        match self {
            Self::Node(id) => id,
            Self::End => "end",
            Self::Fail => "fail",
            Self::Stop => "stop",
        }
    }
}

/// A path's last name, without its arguments.
fn bare(path: &str) -> &str {
    let mut names = path.split(['<', '(', '{']).next().unwrap_or(path).rsplit("::").map(str::trim);
    names.find(|name| !name.is_empty()).unwrap_or(path)
}

fn choices<P>(choice: &Option<Choice<crate::Artifact<P>, P>>) -> String {
    let options = choice.iter().flat_map(Choice::options);
    options.map(|artifact| bare(&artifact.name.text)).collect::<Vec<_>>().join(" or ")
}

fn artifacts<P>(step: &Step<P>) -> String {
    let writers = step.writer.iter().flat_map(Writer::artifacts).take(1);
    let chain = step.reader.iter().chain(&step.processors).chain(writers);
    let chain: Vec<_> = chain.map(|artifact| bare(&artifact.name.text)).collect();
    let partitioned = if step.partition.is_some() { "partitioned: " } else { "" };
    format!("{partitioned}{}{}", choices(&step.batchlet), chain.join(" → "))
}
