//! The fields for a job's parameters, and what a person put in them.

use maud::{Markup, html};

use crate::database::passwords;
use crate::definition::ParameterDefinition;
use crate::operator::secrets;

/// Sets the fields of parameters apart from the form's own.
const PREFIX: &str = "parameter.";

/// A form as it was sent, to be shown again if it was refused.
#[derive(Default)]
pub(super) struct Entered {
    fields: Vec<(String, String)>,
    pub(super) refusal: Option<String>,
}

impl From<Vec<(String, String)>> for Entered {
    fn from(fields: Vec<(String, String)>) -> Self {
        Self { fields, refusal: None }
    }
}

impl Entered {
    pub(super) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.fields.iter().filter(move |field| field.0 == name).map(|field| field.1.as_str())
    }

    /// A field that was left empty gives no parameter.
    pub(super) fn parameters(&self) -> impl Iterator<Item = (&str, &str)> {
        let filled = self.fields.iter().filter(|(_, value)| !value.is_empty());
        filled.filter_map(|(name, value)| Some((name.strip_prefix(PREFIX)?, value.as_str())))
    }
}

/// A control that suits the parameter's type. Left empty, it stands for the `earlier` value of a
/// restart, or else for the default. No secret is ever put back into a page.
pub(super) fn field(
    parameter: &ParameterDefinition,
    entered: &Entered,
    earlier: Option<&str>,
) -> Markup {
    let ParameterDefinition { name, about, secret, .. } = *parameter;
    let id = format!("{PREFIX}{name}");
    let value = entered.all(&id).last().filter(|it| !secret && passwords(it).next().is_none());
    let otherwise = earlier.filter(|_| !secret).map(str::to_owned).or(parameter.shown_default());
    let otherwise = otherwise.as_deref().map(crate::text::line);
    let required = parameter.required && !secret && earlier.is_none();
    let type_name = parameter.value_type();
    let (kind, step) = match type_name.rsplit("::").next().unwrap_or_default() {
        _ if secret => ("password", None),
        "i8" | "i16" | "i32" | "i64" | "isize" | "u8" | "u16" | "u32" | "u64" | "usize" => {
            ("number", None)
        }
        "f32" | "f64" => ("number", Some("any")),
        "Date" | "NaiveDate" => ("date", None),
        _ => ("text", None),
    };
    let help = format!("{id}.help");
    html! {
        .field {
            label for=(id) {
                (name) " " code { (type_name) }
                @if required { span.end { "required" } }
            }
            @if type_name == "bool" && !secret {
                select id=(id) name=(id) required[required] aria-describedby=(help) {
                    option value="" {
                        @if let Some(it) = &otherwise {
                            (it) " (" (if earlier.is_some() { "as before" } else { "default" }) ")"
                        }
                    }
                    @for option in ["true", "false"] {
                        option selected[value == Some(option)] { (option) }
                    }
                }
            } @else {
                input id=(id) name=(id) type=(kind) step=[step] value=[value]
                    placeholder=[&otherwise] required[required] aria-describedby=(help)
                    spellcheck="false" autocapitalize="off"
                    autocomplete=(if secret { "new-password" } else { "off" });
            }
            small id=(help) {
                (about) " "
                @if secret {
                    "Never stored. Left empty, it is the server's "
                    code { (secrets::variable(name)) } "."
                }
                @if let ("date", Some(date)) = (kind, &otherwise) {
                    "Left empty, it is " (date) "."
                }
            }
        }
    }
}
