//! Files, whose format is in their name: `.csv`, `.json`, `.jsonl`, `.xml`, `.fixed` or `.groups`
//! (a JSON array on each line), with `.sjis` before it for Shift_JIS, and `.gz` after it for gzip.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use serde::de::{self, DeserializeOwned, Deserializer as _, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::Beat;
use super::fixed::Fixed;

const BUFFER: usize = 64 << 10;

pub fn format_of(path: &str) -> &str {
    path.trim_end_matches(".gz").rsplit('.').next().unwrap_or_default()
}

/// The text of a file.
pub fn open(path: &str) -> Result<BufReader<Box<dyn Read>>> {
    let mut bytes: Box<dyn Read> = Box::new(File::open(path)?);
    if path.ends_with(".gz") {
        bytes = Box::new(MultiGzDecoder::new(bytes));
    }
    if path.contains(".sjis.") {
        let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
        bytes = Box::new(decoder.encoding(Some(encoding_rs::SHIFT_JIS)).build(bytes));
    }
    Ok(BufReader::with_capacity(BUFFER, bytes))
}

/// The files of a folder in name order, without a series' own list; or the one file.
pub fn list(path: &str) -> Result<Vec<String>> {
    if !Path::new(path).is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let paths = std::fs::read_dir(path)?.map(|entry| Ok(entry?.path().display().to_string()));
    let mut paths = paths.collect::<Result<Vec<_>>>()?;
    paths.retain(|file| !file.ends_with(".series"));
    paths.sort();
    Ok(paths)
}

/// Calls `each` with every line, without its end.
pub fn lines(path: &str, mut each: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let (mut text, mut line) = (open(path)?, String::new());
    while text.read_line(&mut line)? > 0 {
        each(line.trim_end_matches('\n'))?;
        line.clear();
    }
    Ok(())
}

/// Calls `each` with every record. A row of CSV that does not fit is passed over.
pub fn read<T: DeserializeOwned + Fixed>(
    path: &str,
    mut each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    match format_of(path) {
        "csv" => csv::Reader::from_reader(open(path)?).deserialize().flatten().try_for_each(each),
        "jsonl" => lines(path, |line| each(serde_json::from_str(line)?)),
        "groups" => lines(path, |line| {
            serde_json::from_str::<Vec<T>>(line)?.into_iter().try_for_each(&mut each)
        }),
        "fixed" => lines(path, |line| each(T::parse(line)?)),
        "json" => {
            let mut array = serde_json::Deserializer::from_reader(open(path)?);
            Ok(array.deserialize_seq(Elements(each, PhantomData))?)
        }
        // Each record starts a line, which saves framing them with the parser.
        "xml" => {
            let mut record = String::new();
            lines(path, |line| {
                if line.starts_with("<row>") {
                    record.clear();
                }
                record.extend([line, "\n"]);
                if line.ends_with("</row>") {
                    each(quick_xml::de::from_str(&record)?)
                } else {
                    Ok(())
                }
            })
        }
        other => bail!("no format is called {other}"),
    }
}

/// Streams the elements of an array.
struct Elements<F, T>(F, PhantomData<T>);

impl<'de, T: Deserialize<'de>, F: FnMut(T) -> Result<()>> Visitor<'de> for Elements<F, T> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element()? {
            self.0(element).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}

/// A file that is synced as it grows, and takes its name when it is whole.
pub struct Output {
    path: PathBuf,
    file: File,
    beat: Beat,
}

pub type Bytes = BufWriter<Box<dyn Write>>;

impl Output {
    pub fn create(path: &str) -> Result<(Self, Bytes)> {
        let file = File::create(Path::new(path).with_extension("part"))?;
        let mut bytes: Box<dyn Write> = Box::new(file.try_clone()?);
        if path.ends_with(".gz") {
            bytes = Box::new(GzEncoder::new(bytes, Compression::default()));
        }
        let output = Self { path: std::path::absolute(path)?, file, beat: Beat::default() };
        Ok((output, BufWriter::with_capacity(BUFFER, bytes)))
    }

    #[inline]
    pub fn wrote_record(&mut self, flush: impl FnOnce() -> std::io::Result<()>) -> Result<()> {
        if self.beat.is_due() {
            flush()?;
            self.file.sync_data()?;
            self.beat.synced();
        }
        Ok(())
    }

    pub fn publish(self, mut bytes: Bytes) -> Result<()> {
        bytes.flush()?;
        drop(bytes);
        self.file.sync_data()?;
        std::fs::rename(self.path.with_extension("part"), &self.path)?;
        Ok(File::open(self.path.with_file_name(""))?.sync_all()?)
    }
}

/// What a source of records hands each one to.
pub type Put<'a, T> = &'a mut dyn FnMut(&T) -> Result<()>;

/// Writes the records that `source` puts, as CSV.
pub fn write_csv<T: Serialize>(
    path: &str,
    source: impl FnOnce(Put<T>) -> Result<()>,
) -> Result<()> {
    let (mut output, mut bytes) = Output::create(path)?;
    let mut csv = csv::Writer::from_writer(&mut bytes);
    source(&mut |record| {
        csv.serialize(record)?;
        output.wrote_record(|| csv.flush())
    })?;
    csv.flush()?;
    drop(csv);
    output.publish(bytes)
}

/// Writes the records that `source` puts.
pub fn write<T: Serialize + Fixed>(
    path: &str,
    source: impl FnOnce(Put<T>) -> Result<()>,
) -> Result<()> {
    let format = format_of(path);
    let (head, separator, tail) = match format {
        "csv" => return write_csv(path, source),
        "json" => ("[", ",", "]\n"),
        "xml" => ("<rows>\n", "", "</rows>\n"),
        _ => ("", "", ""),
    };
    let (mut output, mut bytes) = Output::create(path)?;
    let (mut before, mut text) = (head, String::new());
    source(&mut |record| {
        bytes.write_all(std::mem::replace(&mut before, separator).as_bytes())?;
        text.clear();
        match format {
            "xml" => _ = quick_xml::se::to_writer_with_root(&mut text, "row", record)?,
            "fixed" => record.print(&mut text)?,
            _ => serde_json::to_writer(&mut bytes, record)?,
        }
        text.push('\n');
        bytes.write_all(text.as_bytes())?;
        output.wrote_record(|| bytes.flush())
    })?;
    bytes.write_all(tail.as_bytes())?;
    output.publish(bytes)
}
