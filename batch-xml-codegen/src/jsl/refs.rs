//! Lowers refs and exception classes, which name types and so cannot be just any text at launch.

use std::collections::BTreeSet;

use batch_model::{Artifact, At, Choice, Scope, Template, Value};

use super::lower::{Lower, required};
use crate::rust::ANY_EXCEPTION;
use crate::source::Span;
use crate::xml::Node;

impl Lower<'_> {
    /// The text of `source`, which must be the same at every launch.
    pub(super) fn constant(
        &mut self,
        source: &At<Span>,
        what: &str,
        scope: &Scope<'_>,
    ) -> Option<String> {
        let text = scope.fold(&source.text);
        if text.is_none() {
            let message = match Template::parse(&source.text) {
                Ok(_) => format!(
                    "{what} must be known at compile time; write it out, or use only constant \
                     job properties"
                ),
                Err(malformed) => malformed.to_string(),
            };
            self.report.error(source.at, message);
        }
        text
    }

    /// An artifact whose types the step's other artifacts depend on.
    pub(super) fn fixed(
        &mut self,
        node: Option<&Node>,
        scope: &Scope<'_>,
    ) -> Option<Artifact<Span>> {
        let node = node?;
        let mut name = required(node, "ref");
        match self.constant(&name, &format!("the `ref` of a `<{}>`", node.name), scope) {
            Some(text) if text.trim().is_empty() && name.at != node.at => {
                self.report.error(name.at, "this `ref` is empty; name an artifact");
            }
            Some(text) => text.trim().clone_into(&mut name.text),
            None => {}
        }
        Some(Artifact { name, properties: self.properties(node.child("properties"), scope).0 })
    }

    /// A batchlet, a decider or a listener, which a launch may pick.
    pub(super) fn chosen(
        &mut self,
        node: &Node,
        scope: &Scope<'_>,
    ) -> Choice<Artifact<Span>, Span> {
        let source = required(node, "ref");
        if scope.fold(&source.text).is_some()
            && let Some(artifact) = self.fixed(Some(node), scope)
        {
            return Choice::Fixed(artifact);
        }
        let properties = self.properties(node.child("properties"), scope).0;
        self.choice(source, None, scope, |name| Artifact { name, properties: properties.clone() })
    }

    /// An `<include>` or an `<exclude>`, unless its class is empty.
    pub(super) fn class(
        &mut self,
        node: &Node,
        scope: &Scope<'_>,
    ) -> Option<Choice<At<Span>, Span>> {
        let source = required(node, "class");
        match scope.fold(&source.text).as_deref().map(str::trim) {
            Some("") => None,
            Some(class) => Some(Choice::Fixed(At::new(class, source.at))),
            None => Some(self.choice(source, Some(ANY_EXCEPTION), scope, |class| class)),
        }
    }

    /// A launch picks from what [`Config::choices`](crate::Config::choices) lists, and the default.
    fn choice<T>(
        &mut self,
        source: At<Span>,
        last_resort: Option<&str>,
        scope: &Scope<'_>,
        option: impl Fn(At<Span>) -> T,
    ) -> Choice<T, Span> {
        let at = source.at;
        let used = Template::parse(&source.text).unwrap_or_default().references();
        let listed = used.iter().filter_map(|(_, name)| self.config.choices.get(*name));
        let mut texts: BTreeSet<_> = listed.flatten().cloned().collect();
        let unlisted = texts.is_empty();
        let default = scope.default_text(&source.text);
        texts.extend(Some(default.trim().to_owned()).filter(|default| !default.is_empty()));
        if unlisted {
            let name = used.first().map_or("", |(_, name)| name);
            let only = texts.pop_first().unwrap_or_else(|| last_resort.unwrap_or(name).to_owned());
            let message = format!(
                "a launch can choose only `{only}` here; list the others with \
                 `Config::choices({name:?}, [..])`"
            );
            self.report.warning(at, message);
            texts.insert(only);
        }
        let arm = |text: String| (Some(At::new(&text, at)), option(At::new(text, at)));
        let arms = texts.into_iter().map(arm).collect();
        Choice::Match { value: Value::Template(self.template(source)), arms }
    }
}
