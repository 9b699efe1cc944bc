//! Makes Rust names from any text.

use std::collections::{HashMap, HashSet};

use heck::{ToSnakeCase, ToUpperCamelCase};

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

/// Words that mean something in `job!` where an id or a parameter may stand.
const JOB_WORDS: &str = "end fail stop on step flow split decision partition error";

/// Types that generated code uses by these names.
const TAKEN_TYPES: &str = "Self Option Some None Result Ok Err String Vec Box Default Debug AnyError StepExecution \
    StepContext Connection";

/// Names that are in use in one Rust scope.
pub(super) struct Names {
    taken: HashSet<String>,
    /// The last number that was put after each name.
    numbers: HashMap<String, usize>,
}

impl Names {
    pub(super) fn of_types() -> Self {
        Self::without(&[TAKEN_TYPES])
    }

    pub(super) fn of_fields() -> Self {
        Self::without(&[KEYWORDS, JOB_WORDS])
    }

    fn without(lists: &[&str]) -> Self {
        let taken = lists.iter().flat_map(|list| list.split_whitespace()).map(str::to_owned);
        Self { taken: taken.collect(), numbers: HashMap::new() }
    }

    pub(super) fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_owned());
    }

    /// A new type's name. `kind`, such as `Job`, is added where the text alone will not do.
    pub(super) fn type_name(&mut self, text: &str, kind: &str) -> String {
        self.claim(camel_case(text), kind, kind)
    }

    /// A new field's name.
    pub(super) fn field(&mut self, text: &str) -> String {
        self.claim(words(text).to_snake_case(), "value_", "_value")
    }

    fn claim(&mut self, mut name: String, prefix: &str, suffix: &str) -> String {
        name.retain(unicode_ident::is_xid_continue);
        if !name.starts_with(unicode_ident::is_xid_start) {
            name.insert_str(0, prefix);
        }
        if self.taken.contains(&name) {
            name.push_str(suffix);
        }
        let mut free = name.clone();
        let number = self.numbers.entry(name.clone()).or_insert(1);
        while !self.taken.insert(free.clone()) {
            *number += 1;
            free = format!("{name}{number}");
        }
        free
    }
}

fn words(text: &str) -> String {
    text.replace(|c| !unicode_ident::is_xid_continue(c), " ")
}

pub(super) fn camel_case(text: &str) -> String {
    words(text).to_upper_camel_case()
}

/// An element's id as `job!` takes it: bare where that is plain, else quoted.
pub(super) fn id(text: &str) -> String {
    let bare = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !KEYWORDS
            .split_whitespace()
            .chain(JOB_WORDS.split(' '))
            .any(|word| word.eq_ignore_ascii_case(text));
    if bare { text.to_owned() } else { format!("{text:?}") }
}
