//! JSL's substitution syntax: literal text mixed with `#{operator['name']}?:default;`.
//!
//! Substituted text is never scanned again, so a value cannot smuggle in an expression.

use std::fmt;

use crate::did_you_mean;

/// How many defaults may stand inside one another.
const MAX_NESTING: usize = 32;

/// Where an expression looks its name up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    /// The parameters of this execution.
    JobParameters,
    /// Earlier properties of the same list, then the step's, then the job's.
    JobProperties,
    /// Settings of the whole process.
    SystemProperties,
    /// The properties of this partition.
    PartitionPlan,
    /// The process's environment.
    EnvironmentVariables,
}

impl Operator {
    const ALL: [Self; 5] = [
        Self::JobParameters,
        Self::JobProperties,
        Self::SystemProperties,
        Self::PartitionPlan,
        Self::EnvironmentVariables,
    ];

    /// The operator as a template spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::JobParameters => "jobParameters",
            Self::JobProperties => "jobProperties",
            Self::SystemProperties => "systemProperties",
            Self::PartitionPlan => "partitionPlan",
            Self::EnvironmentVariables => "environmentVariables",
        }
    }
}

/// A parsed template.
///
/// ```
/// use batch_model::Template;
///
/// let template = Template::parse("#{jobParameters['day']}?:today;.csv")?;
/// assert_eq!(template.resolve(&mut |_, _| Some("monday".into())), "monday.csv");
/// assert_eq!(template.resolve(&mut |_, _| None), "today.csv");
/// # Ok::<(), batch_model::TemplateError>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Template<'a>(Vec<Part<'a>>);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Part<'a> {
    Text(&'a str),
    Lookup { operator: Operator, name: &'a str, default: Template<'a> },
}

/// Why a text is not a template.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TemplateError(String);

impl fmt::Display for TemplateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for TemplateError {}

impl<'a> Template<'a> {
    /// Parses `text`. A default ends at the first `;`, or else at the end of the text.
    pub fn parse(mut text: &'a str) -> Result<Self, TemplateError> {
        Self::parse_at_depth(&mut text, 0)
    }

    /// Inside a default, stops before the `;`, which ends every default that is open.
    fn parse_at_depth(rest: &mut &'a str, depth: usize) -> Result<Self, TemplateError> {
        if depth > MAX_NESTING {
            return Err(TemplateError(format!("defaults are nested more than {MAX_NESTING} deep")));
        }
        let mut parts = Vec::new();
        loop {
            let ends_text =
                |&(at, c): &(usize, char)| rest[at..].starts_with("#{") || (depth > 0 && c == ';');
            let end = rest.char_indices().find(ends_text).map_or(rest.len(), |(at, _)| at);
            let text;
            (text, *rest) = rest.split_at(end);
            if !text.is_empty() {
                parts.push(Part::Text(text));
            }
            let Some(inside) = rest.strip_prefix("#{") else { return Ok(Self(parts)) };
            let (operator, name);
            (operator, name, *rest) = expression(inside)?;
            let mut default = Self::default();
            if let Some(after) = rest.strip_prefix("?:") {
                *rest = after;
                default = Self::parse_at_depth(rest, depth + 1)?;
                if depth == 0 {
                    *rest = rest.trim_prefix(';');
                }
            }
            parts.push(Part::Lookup { operator, name, default });
        }
    }

    /// Every name that the template may look up, those in defaults too.
    pub fn references(&self) -> Vec<(Operator, &'a str)> {
        let mut found = Vec::new();
        for part in &self.0 {
            if let Part::Lookup { operator, name, default } = part {
                found.push((*operator, *name));
                found.extend(default.references());
            }
        }
        found
    }

    /// The text, with each expression replaced. A missing or empty value gives way to its default.
    pub fn resolve(&self, lookup: &mut dyn FnMut(Operator, &str) -> Option<String>) -> String {
        let mut text = String::new();
        for part in &self.0 {
            match part {
                Part::Text(literal) => text.push_str(literal),
                Part::Lookup { operator, name, default } => {
                    let value = lookup(*operator, name).filter(|value| !value.is_empty());
                    text.push_str(&value.unwrap_or_else(|| default.resolve(lookup)));
                }
            }
        }
        text
    }
}

/// Splits `operator['name']}rest`.
fn expression(text: &str) -> Result<(Operator, &str, &str), TemplateError> {
    let malformed = || {
        let shown: String =
            text.split_inclusive('}').next().unwrap_or_default().chars().take(60).collect();
        TemplateError(format!(
            "`#{{{shown}` is not a substitution; write `#{{jobParameters['name']}}`"
        ))
    };
    let (word, rest) = text.split_once("['").ok_or_else(malformed)?;
    let (name, rest) = rest.split_once('\'').ok_or_else(malformed)?;
    let rest = rest.strip_prefix("]}").ok_or_else(malformed)?;
    if name.is_empty() || word.is_empty() || !word.chars().all(char::is_alphanumeric) {
        return Err(malformed());
    }
    let operator =
        Operator::ALL.into_iter().find(|operator| operator.name() == word).ok_or_else(|| {
            let names = Operator::ALL.map(Operator::name);
            let mut hint = did_you_mean(word, names);
            if hint.is_empty() {
                hint = format!("; there are `{}`", names.join("`, `"));
            }
            TemplateError(format!("there is no substitution operator `{word}`{hint}"))
        })?;
    Ok((operator, name, rest))
}
