//! Gives each job, ref and exception class a Rust type.
//!
//! `com.acme.LogReader` and its bean name `logReader` both give `LogReader`. Classes that share a
//! simple name take as much of their packages as tells them apart.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::names::{Names, camel_case};
use super::visit::{Mention, Role, mentions};
use crate::config::Config;
use crate::jobs::Imported;
use crate::jsl::Classes;
use crate::report::Report;
use crate::source::Span;

/// The class that covers every error.
pub(crate) const ANY_EXCEPTION: &str = "java.lang.Exception";

/// The types that generated code declares or expects.
#[derive(Debug)]
pub(crate) struct Types {
    /// Each job's, in the order of the jobs.
    pub(super) jobs: Vec<String>,
    /// Those that the program must declare, by name.
    pub(super) expected: BTreeMap<String, Expected>,
}

/// All that the jobs ask of one type.
#[derive(Debug, Default)]
pub(super) struct Expected {
    pub(super) class: String,
    pub(super) first_use: Span,
    pub(super) roles: BTreeSet<Role>,
    pub(super) properties: BTreeSet<String>,
}

/// Whether it is an exception, and its class or bean name.
type Key = (bool, String);

impl Types {
    /// Replaces each ref and class in `jobs` by its type.
    pub(crate) fn assign(
        jobs: &mut [Imported],
        classes: &Classes,
        config: &Config,
        report: &mut Report,
    ) -> Self {
        let launch_names: Vec<_> = jobs.iter().map(|job| job.launch_name.clone()).collect();
        let mut settings = Settings { config, used: BTreeSet::new() };
        let mut unnamed = BTreeMap::<Key, Vec<Mention<'_>>>::new();
        for Imported { launch_name, batchlets, job } in jobs {
            for mut mention in mentions(job) {
                if mention.role == Role::Batchlet {
                    mention.role = *batchlets;
                }
                let (is_error, written) = (mention.role == Role::Error, &mention.name.text);
                let class = classes.get(written).filter(|_| !is_error).map_or(written, |c| &c.text);
                match settings.type_of(launch_name, &mention, class) {
                    Some(given) => given.clone_into(&mut mention.name.text),
                    None => unnamed.entry((is_error, class.clone())).or_default().push(mention),
                }
            }
        }
        settings.warn_of_unused(report);
        join_beans(&mut unnamed);

        let mut names = Names::of_types();
        let mut expected = BTreeMap::new();
        for (text, ((is_error, class), mentions)) in distinct(&unnamed).into_iter().zip(unnamed) {
            let name = names.type_name(&text, if is_error { "Error" } else { "Artifact" });
            let first_use =
                mentions.iter().map(|mention| mention.name.at).min().unwrap_or_default();
            let mut needs = Expected { class, first_use, ..Expected::default() };
            for mention in mentions {
                needs.roles.insert(mention.role);
                needs.properties.extend(mention.properties.iter().map(|p| p.name.text.clone()));
                mention.name.text.clone_from(&name);
            }
            expected.insert(name, needs);
        }
        for given in config.artifacts.values().chain(config.errors.values()) {
            given.split(|c: char| !c.is_alphanumeric()).for_each(|word| names.reserve(word));
        }
        let jobs = launch_names.iter().map(|name| names.type_name(name, "Job")).collect();
        Self { jobs, expected }
    }
}

/// The types that [`Config`] gives.
struct Settings<'a> {
    config: &'a Config,
    used: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> Settings<'a> {
    fn type_of(&mut self, job: &str, mention: &Mention<'_>, class: &str) -> Option<&'a str> {
        if mention.role == Role::Error {
            let Some((class, given)) = self.config.errors.get_key_value(class) else {
                let is_any = [ANY_EXCEPTION, "java.lang.Throwable"].contains(&class);
                return is_any.then_some("::batch_core::prelude::AnyError");
            };
            self.used.insert(("", class));
            return Some(given);
        }
        let places = [format!("{job}/{}", mention.element), job.to_owned(), String::new()];
        let mut keys = places.iter().flat_map(|place| {
            [&mention.name.text, class].map(|name| (place.clone(), name.to_owned()))
        });
        let ((place, name), given) =
            keys.find_map(|key| self.config.artifacts.get_key_value(&key))?;
        self.used.insert((place, name));
        Some(given)
    }

    fn warn_of_unused(&self, report: &mut Report) {
        let artifacts = self.config.artifacts.keys().map(|(place, name)| (&**place, &**name));
        let errors = self.config.errors.keys().map(|class| ("", &**class));
        for (place, name) in artifacts.chain(errors).filter(|key| !self.used.contains(key)) {
            let place = if place.is_empty() { "any job".to_owned() } else { format!("`{place}`") };
            report.warning(None, format!("`{name}` is given a type, but is not used in {place}"));
        }
    }
}

/// A class's last part, if `name` looks like a class and not like a bean name with dots in it.
fn simple_name(name: &str) -> Option<&str> {
    name.rsplit('.')
        .next()
        .filter(|last| last.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase()))
}

/// A bean name stands for the class that it is the default name of, if there is just one.
fn join_beans(unnamed: &mut BTreeMap<Key, Vec<Mention<'_>>>) {
    let mut by_bean = BTreeMap::<String, Vec<Key>>::new();
    for key in unnamed.keys().filter(|(is_error, _)| !is_error) {
        let mut letters = simple_name(&key.1).unwrap_or_default().chars();
        let bean: String =
            letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect();
        if !bean.is_empty() && bean != key.1 {
            by_bean.entry(bean).or_default().push(key.clone());
        }
    }
    for (bean, classes) in by_bean {
        if let [class] = &classes[..]
            && let Some(mentions) = unnamed.remove(&(false, bean))
        {
            unnamed.entry(class.clone()).or_default().extend(mentions);
        }
    }
}

/// For each key, the shortest end of its name that gives no other key's type name.
fn distinct<T>(unnamed: &BTreeMap<Key, T>) -> Vec<String> {
    let mut counts = HashMap::<String, usize>::new();
    for end in unnamed.keys().flat_map(|(_, name)| ends(name)) {
        *counts.entry(camel_case(end)).or_default() += 1;
    }
    let shortest = |(_, name): &Key| {
        ends(name).find(|end| counts[&camel_case(end)] == 1).unwrap_or(name).to_owned()
    };
    unnamed.keys().map(shortest).collect()
}

/// `Log`, `out.Log`, and so on up to the whole name.
fn ends(name: &str) -> impl Iterator<Item = &str> {
    const MAX_PARTS: usize = 8;
    let parts = if simple_name(name).is_some() { MAX_PARTS } else { 0 };
    name.rmatch_indices('.').take(parts).map(|(dot, _)| &name[dot + 1..]).chain([name])
}
