//! Names an instance by where its paths lead, so that no other spelling does its work again.
//!
//! An instance keeps the identity of its parameters' text too. So the same command still finds it
//! after its files have moved, or a link has changed.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::OperatorError;
use crate::Parameter;
use crate::database::{Database, Location, mask_passwords};
use crate::repository::Identity;

/// Where the paths of a launch's identifying parameters lead from this process.
pub(super) struct Places {
    /// By parameter.
    resolved: BTreeMap<String, String>,
    /// The same with no link followed, which stays as it is while files come and go.
    unresolved: BTreeMap<String, String>,
    /// The parameters that depend on the working folder.
    relative: Vec<String>,
}

impl Places {
    pub(super) fn new(paths: &BTreeMap<String, Vec<PathBuf>>, repository: &Database) -> Self {
        // What lies under a SQLite repository's folder is named from there, as it moves with it.
        let home = match repository.location() {
            Location::File(file) if !paths.is_empty() => resolve(file).parent().map(Path::to_owned),
            _ => None,
        };
        let places = |locate: fn(&Path) -> PathBuf| {
            let place = |path: &PathBuf| {
                let place = locate(mask_passwords(&path.to_string_lossy()).as_ref());
                let at_home = home.as_ref().and_then(|home| place.strip_prefix(home).ok());
                at_home.unwrap_or(&place).to_string_lossy().into_owned()
            };
            BTreeMap::from_iter(paths.iter().map(|(name, paths)| {
                (name.clone(), serde_json::Value::from_iter(paths.iter().map(place)).to_string())
            }))
        };
        let relative = paths.iter().filter(|(_, paths)| paths.iter().any(|it| it.is_relative()));
        Self {
            resolved: places(resolve),
            unresolved: places(absolute),
            relative: relative.map(|(name, _)| name.clone()).collect(),
        }
    }

    /// The identities with each path in the form of its place: resolved, then unresolved. There
    /// are none without paths.
    pub(super) fn identities(&self, job: &str, parameters: &[Parameter]) -> Vec<Identity> {
        let identity = |places: &BTreeMap<String, String>| {
            let placed = parameters.iter().map(|it| match places.get(&it.name) {
                Some(place) => Parameter { value: place.clone(), ..it.clone() },
                None => it.clone(),
            });
            let has_paths = parameters.iter().any(|it| places.contains_key(&it.name));
            has_paths.then(|| Identity::of_places(job, &Vec::from_iter(placed)))
        };
        [&self.resolved, &self.unresolved].into_iter().filter_map(identity).collect()
    }

    /// The parameters whose place a link may decide.
    pub(super) fn linked(&self) -> impl Iterator<Item = &String> {
        self.resolved.keys().filter(|name| self.resolved[*name] != self.unresolved[*name])
    }

    /// Why an execution that these paths match only as text may not go on: from another folder,
    /// they are other files. `confirmed` says whether the caller vouches for a parameter.
    pub(super) fn doubt(
        &self,
        execution: i64,
        confirmed: impl Fn(&str) -> bool,
    ) -> Option<OperatorError> {
        let parameters = Vec::from_iter(self.relative.iter().filter(|it| !confirmed(it)).cloned());
        (!parameters.is_empty()).then_some(OperatorError::Elsewhere { execution, parameters })
    }
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).map_or_else(|_| path.to_owned(), |it| it.components().collect())
}

/// The absolute path, without `.`, `..` or links. Its end need not exist, as with an output or a glob.
fn resolve(path: &Path) -> PathBuf {
    let Ok(absolute) = std::path::absolute(path) else { return path.to_owned() };
    let (mut place, mut exists) = (PathBuf::new(), true);
    for part in absolute.components() {
        match part {
            Component::ParentDir => drop(place.pop()),
            part => place.push(part),
        }
        match exists.then(|| place.canonicalize()) {
            Some(Ok(real)) => place = real,
            _ => exists = false,
        }
    }
    place
}
