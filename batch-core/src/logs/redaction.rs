//! Masks secrets in text that is about to be stored or shown.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::database::{MASK, mask_passwords};

/// The secrets of one execution.
#[derive(Clone, Default)]
pub(crate) struct Redaction(Arc<[String]>);

impl Redaction {
    pub(crate) fn new(secrets: Vec<String>) -> Self {
        let spellings =
            secrets.into_iter().filter(|secret| !secret.is_empty()).flat_map(|secret| {
                let quoted = [format!("{secret:?}"), serde_json::Value::from(&*secret).to_string()];
                quoted.map(|text| text[1..text.len() - 1].to_owned()).into_iter().chain([secret])
            });
        let mut spellings: Vec<_> = spellings.collect();
        // One secret may be part of another.
        spellings.sort_by_key(|secret| Reverse(secret.len()));
        spellings.dedup();
        Self(spellings.into())
    }

    /// The text without these secrets, as they are or as `{:?}` and JSON spell them, and without
    /// the password of any URL.
    pub(crate) fn apply(&self, text: &str) -> String {
        let masked = self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK));
        mask_passwords(&masked)
    }
}
