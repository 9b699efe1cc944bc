//! Marks each checkpoint with what made it, so that nothing resumes from another's.

use std::any::type_name;

use anyhow::ensure;

use crate::Result;
use crate::artifact::Saved;
use crate::repository::Checkpoint;
use crate::text::AFRESH;

/// A type's name without paths or arguments, which stays when the type moves or the compiler
/// changes: `(CsvWriter, Audit)`.
pub(super) fn kind<T>() -> String {
    let (mut name, mut word, mut depth, mut last) = (String::new(), 0, 0, ' ');
    for letter in type_name::<T>().chars() {
        match letter {
            '<' => depth += 1,
            '>' if last != '-' => depth -= 1,
            _ if depth > 0 => {}
            ':' => name.truncate(word),
            '(' | ' ' => {
                name.push(letter);
                word = name.len();
            }
            _ => name.push(letter),
        }
        last = letter;
    }
    name
}

/// What a `T` stored, or nothing on a first run.
pub(super) fn made_by<T>(checkpoint: &Option<Checkpoint>) -> Result<Saved> {
    stored(checkpoint, &kind::<T>())
}

pub(super) fn stored(checkpoint: &Option<Checkpoint>, kind: &str) -> Result<Saved> {
    let Some(Checkpoint { by, at }) = checkpoint else { return Ok(Saved::default()) };
    ensure!(
        by == kind,
        "the checkpoint was made by `{by}`, and `{kind}` cannot resume from it; \
         {AFRESH}"
    );
    Ok(at.clone())
}
