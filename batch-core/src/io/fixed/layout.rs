//! The `layout` of a fixed-width file: `Header(1) date:8 _:11; Payment(2) name:10 amount:09`.

use serde::{Deserialize, Serialize};

use crate::{Context, Result, ensure};

/// The widest field.
const MOST_WIDTH: usize = 1 << 20;

/// What the widths in a layout count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WidthUnit {
    /// Bytes in the file's encoding.
    #[default]
    Bytes,
    /// Unicode characters.
    Chars,
}

/// One kind of record.
#[derive(Clone, Debug)]
pub(super) struct Kind {
    /// The item's variant, in a file with several kinds.
    pub variant: Option<String>,
    /// The text that such a record starts with.
    pub prefix: String,
    pub slots: Vec<Slot>,
}

#[derive(Clone, Debug)]
pub(super) struct Slot {
    /// `None` for filler.
    pub name: Option<String>,
    pub width: usize,
    pub padding: Padding,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Padding {
    /// Spaces: before a number, after anything else.
    Natural,
    After,
    Before,
    Zeros,
}

impl Kind {
    pub(super) fn width(&self) -> usize {
        self.prefix.len() + self.slots.iter().map(|slot| slot.width).sum::<usize>()
    }
}

pub(super) fn parse(layout: &str, line_ends: bool) -> Result<Vec<Kind>> {
    let kinds = layout.split(';').filter(|kind| !kind.trim().is_empty()).map(kind);
    let kinds = kinds.collect::<Result<Vec<_>>>().context("`layout` is not valid")?;
    ensure!(
        !kinds.is_empty() && kinds.iter().all(|kind| kind.width() > 0),
        "`layout` has a record with no fields"
    );
    for (index, later) in kinds.iter().enumerate() {
        ensure!(
            !kinds[..index].iter().any(|earlier| later.prefix.starts_with(&earlier.prefix)),
            "in `layout`, the prefix of record {} starts with that of an earlier one",
            index + 1
        );
        ensure!(
            line_ends || later.width() == kinds[0].width(),
            "without line ends, all records in `layout` must be equally wide"
        );
    }
    Ok(kinds)
}

fn kind(text: &str) -> Result<Kind> {
    let (variant, prefix, slots) = match text.split_once('(') {
        Some((variant, rest)) => {
            let (prefix, slots) = rest.split_once(')').context("`(` is never closed")?;
            (Some(variant.trim().to_owned()), prefix, slots)
        }
        None => (None, "", text),
    };
    ensure!(prefix.is_ascii(), "the prefix `{prefix}` is not ASCII");
    let slots = slots.split([' ', ',', '\t', '\r', '\n']).filter(|word| !word.is_empty());
    let slots = slots.map(|word| {
        slot(word).with_context(|| {
            format!("`{word}` is not like `name:10`, `name:<10`, `name:>10` or `name:010`")
        })
    });
    Ok(Kind { variant, prefix: prefix.to_owned(), slots: slots.collect::<Result<_>>()? })
}

fn slot(word: &str) -> Option<Slot> {
    let (name, width) = word.rsplit_once(':').filter(|(name, _)| !name.is_empty())?;
    let (padding, width) = match width.split_at_checked(1)? {
        ("<", width) => (Padding::After, width),
        (">", width) => (Padding::Before, width),
        ("0", width) => (Padding::Zeros, width),
        _ => (Padding::Natural, width),
    };
    let width = width.parse().ok().filter(|width| (1..=MOST_WIDTH).contains(width))?;
    Some(Slot { name: (name != "_").then(|| name.to_owned()), width, padding })
}
