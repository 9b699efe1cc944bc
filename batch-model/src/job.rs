//! A job and its graph.

use crate::{Artifact, At, Choice, Property, Step, Value};

/// Which defaults a job follows where `job!` and the standard differ.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Rules {
    /// The defaults of `job!`.
    #[default]
    Safe,
    /// JSR-352 exactly. An undeclared name in a template is then empty text, not a mistake.
    Jsr352,
}

/// A job, as written.
#[derive(Debug, Clone, Default)]
pub struct Job<P> {
    /// The name that the repository records: JSL's `id`.
    pub name: At<P>,
    /// Which defaults apply.
    pub rules: Rules,
    /// The declared parameters.
    pub parameters: Vec<Parameter<P>>,
    /// Whether a failed or stopped execution may be restarted.
    pub restartable: Option<Value<P>>,
    /// The job's own properties.
    pub properties: Vec<Property<P>>,
    /// Job listeners.
    pub listeners: Vec<Choice<Artifact<P>, P>>,
    /// The job begins at the first.
    pub elements: Vec<Element<P>>,
}

/// A declared parameter of a job.
#[derive(Debug, Clone)]
pub struct Parameter<P> {
    /// Its name at launch and in templates.
    pub name: At<P>,
    /// Its name in Rust expressions, if the job has any.
    pub variable: Option<String>,
    /// Whether its value must never be stored or printed.
    pub secret: bool,
}

/// A node of the graph, with its edges.
#[derive(Debug, Clone)]
pub struct Element<P> {
    /// Unique in the whole job.
    pub id: At<P>,
    /// What the element does.
    pub kind: Kind<P>,
    /// The sibling that follows when no transition matches.
    pub next: Option<At<P>>,
    /// Tried in order against the exit status.
    pub transitions: Vec<Transition<P>>,
}

/// The four kinds of element.
#[derive(Debug, Clone)]
pub enum Kind<P> {
    /// Does work.
    Step(Box<Step<P>>),
    /// Groups elements.
    Flow(Flow<P>),
    /// Runs flows at the same time.
    Split(Split<P>),
    /// Computes an exit status to branch on.
    Decision(Decision<P>),
}

/// A sequence of elements with a scope of its own.
#[derive(Debug, Clone, Default)]
pub struct Flow<P> {
    /// The flow begins at the first.
    pub elements: Vec<Element<P>>,
}

/// Flows that run at the same time.
#[derive(Debug, Clone, Default)]
pub struct Split<P> {
    /// Each must be a [`Kind::Flow`].
    pub flows: Vec<Element<P>>,
}

/// A call to a decider.
#[derive(Debug, Clone, Default)]
pub struct Decision<P> {
    /// Required. In JSL, the decision's properties are the decider's.
    pub decider: Option<Choice<Artifact<P>, P>>,
}

/// `on PATTERN => ACTION`.
#[derive(Debug, Clone)]
pub struct Transition<P> {
    /// The exit statuses that it applies to.
    pub on: Pattern<P>,
    /// What happens then.
    pub action: Action<P>,
}

/// What a transition matches.
#[derive(Debug, Clone)]
pub enum Pattern<P> {
    /// A template that gives a pattern for [`status_matches`](crate::status_matches).
    Glob(At<P>),
    /// The path of a variant of the element's outcome enum.
    Variant(At<P>),
}

/// Where a transition leads. All but `Next` end the whole job, and may set its exit status.
#[derive(Debug, Clone)]
pub enum Action<P> {
    /// Goes on to a sibling.
    Next(At<P>),
    /// Ends the job COMPLETED.
    End(Option<Value<P>>),
    /// Ends the job FAILED.
    Fail(Option<Value<P>>),
    /// Ends the job STOPPED.
    Stop {
        /// The job's exit status.
        exit_status: Option<Value<P>>,
        /// The element of the job's top level at which a restart begins.
        restart: Option<At<P>>,
    },
}

impl<P> Element<P> {
    /// `step`, `flow`, `split` or `decision`.
    pub fn keyword(&self) -> &'static str {
        match self.kind {
            Kind::Step(_) => "step",
            Kind::Flow(_) => "flow",
            Kind::Split(_) => "split",
            Kind::Decision(_) => "decision",
        }
    }

    /// The elements directly inside a flow or a split.
    pub fn children(&self) -> &[Element<P>] {
        match &self.kind {
            Kind::Flow(Flow { elements }) | Kind::Split(Split { flows: elements }) => elements,
            Kind::Step(_) | Kind::Decision(_) => &[],
        }
    }

    /// The siblings that may follow, in the order in which they are tried.
    pub fn targets(&self) -> impl Iterator<Item = &At<P>> {
        let conditional =
            self.transitions.iter().filter_map(|transition| match &transition.action {
                Action::Next(target) => Some(target),
                _ => None,
            });
        conditional.chain(&self.next)
    }
}

impl<P> Job<P> {
    /// Every element, at any depth, in the order written.
    pub fn all_elements(&self) -> Vec<&Element<P>> {
        let mut found = Vec::new();
        let mut pending: Vec<_> = self.elements.iter().rev().collect();
        while let Some(element) = pending.pop() {
            found.push(element);
            pending.extend(element.children().iter().rev());
        }
        found
    }
}
