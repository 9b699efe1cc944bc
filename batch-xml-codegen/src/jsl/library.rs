//! Finds and reads JSL documents, each once.
//!
//! A document names another only by its file's stem, which is compared with the files that are
//! in the folders. So no text in a document can lead to a file elsewhere.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use batch_model::{At, did_you_mean};

use super::schema;
use crate::report::Report;
use crate::source::{Sources, Span};
use crate::xml::{self, Node};

pub(super) struct Library<'a> {
    pub(super) sources: &'a mut Sources,
    pub(super) report: &'a mut Report,
    /// Where a parent is looked for, after the heir's own folder.
    folders: Vec<PathBuf>,
    listings: HashMap<PathBuf, Vec<PathBuf>>,
    documents: HashMap<PathBuf, Option<Rc<Node>>>,
}

impl<'a> Library<'a> {
    pub(super) fn new(
        folders: Vec<PathBuf>,
        sources: &'a mut Sources,
        report: &'a mut Report,
    ) -> Self {
        Self { sources, report, folders, listings: HashMap::new(), documents: HashMap::new() }
    }

    /// The XML files directly in `folder`, in order, without hidden ones.
    pub(super) fn list(&mut self, folder: &Path) -> &[PathBuf] {
        self.listings.entry(folder.to_owned()).or_insert_with(|| {
            let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
            let entries = entries.map_err(|error| self.report.unreadable(folder, &error));
            let mut files: Vec<_> = entries.iter().flatten().map(fs::DirEntry::path).collect();
            files.retain(|file| {
                file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml"))
                    && !stem(file).starts_with('.')
                    && !file.is_dir()
            });
            files.sort();
            files
        })
    }

    /// The root of the file. If there is none, the reason has been reported.
    pub(super) fn read(&mut self, path: &Path) -> Option<Rc<Node>> {
        let read = || {
            let file = self.sources.read(path, self.report)?;
            let root = xml::parse(file, &self.sources.get(file).text, self.report)?;
            schema::check(root, self.report).map(Rc::new)
        };
        self.documents.entry(path.to_owned()).or_insert_with(read).clone()
    }

    /// The document that `name` names.
    pub(super) fn named(&mut self, name: &At<Span>) -> Option<Rc<Node>> {
        let own = folder_of(&self.sources.get(name.at.file).path).to_owned();
        let folders: Vec<_> = [own].into_iter().chain(self.folders.clone()).collect();
        let wanted = name.text.trim().trim_end_matches(".xml");
        let mut stems = Vec::new();
        for folder in folders {
            let files = self.list(&folder);
            if let Some(file) = files.iter().find(|file| stem(file) == wanted).cloned() {
                return self.read(&file);
            }
            stems.extend(files.iter().map(|file| stem(file)));
        }
        let hint = did_you_mean(wanted, stems.iter().map(String::as_str));
        self.report.error(name.at, format!("there is no `{wanted}.xml` to inherit from{hint}"));
        None
    }
}

pub(super) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.is_empty()).unwrap_or(Path::new("."))
}
