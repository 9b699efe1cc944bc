use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use batch_core::prelude::*;
use batch_core::testing::Contract;
use proptest::test_runner::{Config, RngSeed};
use serde::{Deserialize, Serialize};

pub(crate) type InputCheckpoint = <LineReader as ItemReader>::Checkpoint;
pub(crate) type OutputCheckpoint = <LineWriter as ItemWriter>::Checkpoint;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Order {
    pub id: i64,
    pub customer_name: String,
}

pub(crate) fn order(id: i64, customer_name: &str) -> Order {
    Order { id, customer_name: customer_name.into() }
}

pub(crate) fn orders(ids: impl IntoIterator<Item = i64>) -> Vec<Order> {
    ids.into_iter().map(|id| order(id, &format!("c{id}"))).collect()
}

pub(crate) fn contract() -> Contract {
    Contract::new().unwrap()
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(352), failure_persistence: None, ..Config::default() }
}

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    pub(crate) fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The one unfinished output.
    pub(crate) fn temporary(&self) -> PathBuf {
        self.path(&self.names().into_iter().find(|name| name.ends_with(".tmp")).unwrap())
    }

    /// An error's text without this folder, marked if it cannot be skipped.
    pub(crate) fn message(&self, error: &Error) -> String {
        let skippable = error.is::<MalformedRecord>() || error.is::<UnwritableItem>();
        let text = format!("{}{error:#}", if skippable { "" } else { "fatal: " });
        text.replace(self.path("").to_str().unwrap(), "")
    }

    /// Every item and error, up to the first error that cannot be skipped.
    pub(crate) fn outcomes<R: ItemReader>(&self, mut reader: R) -> Vec<Result<R::Item, String>> {
        let step = contract().step();
        if let Err(error) = reader.open(None, &step) {
            return vec![Err(self.message(&error))];
        }
        let mut outcomes = Vec::new();
        while let Some(outcome) = reader.read(&step).transpose() {
            let is_last = outcome.as_ref().is_err_and(|error| error.is::<Fatal>());
            outcomes.push(outcome.map_err(|error| self.message(&error)));
            if is_last {
                break;
            }
        }
        outcomes
    }
}

/// Every item and error in a file with these bytes.
pub(crate) fn outcomes<R: ItemReader>(
    bytes: impl AsRef<[u8]>,
    reader: impl Fn(PathBuf) -> R,
) -> Vec<Result<R::Item, String>> {
    let folder = Folder::new();
    folder.outcomes(reader(folder.file("in", bytes)))
}

/// The items in a file with these bytes, or its first error.
pub(crate) fn read<R: ItemReader>(
    bytes: impl AsRef<[u8]>,
    reader: impl Fn(PathBuf) -> R,
) -> Result<Vec<R::Item>, String> {
    outcomes(bytes, reader).into_iter().collect()
}

/// Ends a writer's work as a step that succeeds does.
pub(crate) fn complete<W: ItemWriter>(
    mut writer: W,
    items: &[W::Item],
    step: &StepContext,
) -> Result<()> {
    writer.write(items, step)?;
    writer.finish(step)?;
    let finished = writer.checkpoint()?;
    writer.close(step)?;
    writer.publish(finished, step)
}

pub(crate) fn write_all<W: ItemWriter>(mut writer: W, items: &[W::Item]) -> Result<()> {
    let step = contract().step();
    writer.open(None, &step)?;
    complete(writer, items, &step)
}

/// The bytes that a writer makes of `items`, or its error.
pub(crate) fn write_bytes<W: ItemWriter>(
    items: &[W::Item],
    writer: impl Fn(PathBuf) -> W,
) -> Result<Vec<u8>, String> {
    let folder = Folder::new();
    write_all(writer(folder.path("out")), items).map_err(|error| folder.message(&error))?;
    Ok(fs::read(folder.path("out")).unwrap())
}

pub(crate) fn write<W: ItemWriter>(
    items: &[W::Item],
    writer: impl Fn(PathBuf) -> W,
) -> Result<String, String> {
    write_bytes(items, writer).map(|bytes| String::from_utf8(bytes).unwrap())
}

#[track_caller]
pub(crate) fn assert_fails<T: std::fmt::Debug>(result: Result<T, String>, start: &str) {
    let message = result.unwrap_err();
    assert!(message.starts_with(start), "`{message}` does not start with `{start}`");
}

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A file's bytes, decompressed.
pub(crate) fn contents(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = fs::read(path)?;
    if path.extension().is_some_and(|extension| extension == "gz") {
        flate2::read::MultiGzDecoder::new(&std::mem::take(&mut bytes)[..])
            .read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

pub(crate) fn encode(text: &str, label: &str) -> Vec<u8> {
    match label {
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().encode(text).0.into(),
    }
}
