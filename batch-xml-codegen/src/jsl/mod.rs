//! Reads JSR-352's job XML: check the grammar, resolve inheritance, lower to the model.

mod inherit;
mod library;
mod lower;
mod merge;
mod refs;
mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use batch_model::At;

use self::library::{Library, folder_of, stem};
use crate::config::Config;
use crate::jobs::Imported;
use crate::report::Report;
use crate::rust::Role;
use crate::source::{Sources, Span};
use crate::xml::Node;

/// The class of each id in `batch.xml`.
pub(crate) type Classes = BTreeMap<String, At<Span>>;

/// Every folder whose files can change the result.
pub(crate) fn folders(config: &Config) -> BTreeSet<PathBuf> {
    let own = config.inputs.iter().map(|path| if path.is_dir() { path } else { folder_of(path) });
    let folders = own.chain(config.parents.iter().map(PathBuf::as_path));
    let with_meta_inf = |folder: &Path| {
        let above = Some(folder.join(".."))
            .filter(|above| above.canonicalize().is_ok_and(|above| above.ends_with("META-INF")));
        [folder.to_owned()].into_iter().chain(above)
    };
    folders.flat_map(with_meta_inf).collect()
}

/// The jobs that `config` names, not yet checked, and what the `batch.xml` files near them say.
pub(crate) fn read(
    config: &Config,
    sources: &mut Sources,
    report: &mut Report,
) -> (Vec<Imported>, Classes) {
    let given_folders = config.inputs.iter().filter(|path| path.is_dir());
    let mut library =
        Library::new(given_folders.chain(&config.parents).cloned().collect(), sources, report);
    let mut files = BTreeSet::new();
    for input in &config.inputs {
        if !input.is_dir() {
            files.insert(folder_of(input).join(input.file_name().unwrap_or_default()));
        } else if library.list(input).is_empty() {
            let message = format!("there is no `.xml` file directly in {}", input.display());
            library.report.error(None, message);
        } else {
            files.extend(library.list(input).iter().cloned());
        }
    }
    let maps = folders(config).into_iter().map(|folder| folder.join("batch.xml"));
    files.extend(maps.filter(|map| map.is_file()));

    let (mut jobs, mut classes) = (Vec::new(), Classes::new());
    for file in files {
        let Some(root) = library.read(&file) else { continue };
        if root.name != "job" {
            add_classes(&root, &mut classes, library.report);
        } else if let Some(job) = inherit::resolve(&root, &mut library) {
            let job = lower::job(&job, config, library.report);
            jobs.push(Imported { launch_name: stem(&file), batchlets: Role::Batchlet, job });
        }
    }
    (jobs, classes)
}

fn add_classes(map: &Node, classes: &mut Classes, report: &mut Report) {
    for entry in &map.children {
        let (id, class) = (lower::required(entry, "id"), lower::required(entry, "class"));
        let first = classes.entry(id.text.clone()).or_insert_with(|| class.clone());
        if first.text != class.text {
            report.error(id.at, format!("`{}` already names `{}`; keep one", id.text, first.text));
        }
    }
}
