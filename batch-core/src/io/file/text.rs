//! Character encodings, in and out.

use std::io::{self, BufRead, Read};
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use encoding_rs::{Decoder, DecoderResult, EncoderResult, Encoding, UTF_8};

use super::Flaw;

/// The encoding with this label, such as `Shift_JIS`.
pub(crate) fn encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        anyhow!("`encoding`: `{label}` is unknown; try UTF-8, Shift_JIS, EUC-JP or windows-1252")
    })
}

#[derive(Clone)]
pub(crate) struct OutputEncoding {
    pub encoding: &'static Encoding,
    /// A label that WHATWG takes for a wider Windows code page, and the bytes that it lacks.
    narrowed: Option<(String, RangeInclusive<u8>)>,
}

impl OutputEncoding {
    /// The encoding with this label, if it can be written.
    pub(crate) fn new(label: Option<&str>) -> Result<Self> {
        let label = label.unwrap_or(UTF_8.name());
        let encoding = encoding(label)?;
        let name = encoding.name();
        ensure!(encoding.is_ascii_compatible(), "`encoding`: {name} cannot be written");
        let is_narrower = name.strip_prefix("windows-").is_some_and(|page| !label.contains(page));
        let is_ascii = ["ascii", "ansi"].iter().any(|word| label.to_lowercase().contains(word));
        let lacked = 0x80..=if is_ascii { 0xFF } else { 0x9F };
        Ok(Self { encoding, narrowed: is_narrower.then(|| (label.to_owned(), lacked)) })
    }

    /// Refuses encoded text that only the wider code page has.
    #[inline]
    pub(super) fn check(&self, encoded: &[u8]) -> Result<(), Flaw> {
        let Some((label, lacked)) = &self.narrowed else { return Ok(()) };
        let Some(at) = encoded.iter().position(|byte| lacked.contains(byte)) else { return Ok(()) };
        let text = self.encoding.decode_without_bom_handling(&encoded[at..=at]).0;
        Err(lacks(label, text.chars().next().unwrap_or_default()))
    }
}

fn lacks(encoding: &str, lacked: char) -> Flaw {
    Flaw::new(format!("{encoding} lacks the character U+{:04X}", lacked as u32))
}

pub(crate) fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// A record as text. `encoding` is that of the file, which the record was decoded from.
#[inline]
pub(crate) fn as_text<'a>(record: &'a [u8], encoding: &'static Encoding) -> Result<&'a str, Flaw> {
    simdutf8::basic::from_utf8(record)
        .or_else(|_| str::from_utf8(record))
        .map_err(|error| not_in(encoding).at(error.valid_up_to()))
}

pub(crate) fn not_in(encoding: &'static Encoding) -> Flaw {
    Flaw::new(format!("the bytes are not {}; set `encoding` to the file's", encoding.name()))
}

/// Turns the UTF-8 text from `start` to the end of `bytes` into `encoding`.
#[inline]
pub(crate) fn encode_tail(
    bytes: &mut Vec<u8>,
    start: usize,
    encoding: &'static Encoding,
) -> Result<(), Flaw> {
    if encoding == UTF_8 || bytes[start..].is_ascii() {
        return Ok(());
    }
    let tail = bytes.split_off(start);
    let text = as_text(&tail, UTF_8)?;
    // No encoding takes more than twice the bytes of UTF-8.
    bytes.resize(start + 2 * text.len() + 4, 0);
    let (result, _, written) = encoding.new_encoder().encode_from_utf8_without_replacement(
        text,
        &mut bytes[start..],
        true,
    );
    bytes.truncate(start + written);
    match result {
        EncoderResult::Unmappable(lacked) => Err(lacks(encoding.name(), lacked)),
        _ => Ok(()),
    }
}

/// Decodes a stream into UTF-8. Bytes that are not in the encoding become one that is not in
/// UTF-8, so that they are reported with the record that holds them.
pub(crate) struct Decoding<R> {
    input: R,
    decoder: Option<Decoder>,
    decoded: Box<[u8]>,
    unread: std::ops::Range<usize>,
}

impl<R: BufRead> Decoding<R> {
    const SIZE: usize = 32 << 10;

    pub(crate) fn new(input: R, encoding: &'static Encoding) -> Self {
        let decoder = Some(encoding.new_decoder_without_bom_handling());
        Self { input, decoder, decoded: vec![0; Self::SIZE + 1].into(), unread: 0..0 }
    }
}

impl<R: BufRead> Read for Decoding<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let (true, Some(decoder)) = (self.unread.is_empty(), &mut self.decoder) {
            let input = self.input.fill_buf()?;
            let last = input.is_empty();
            let room = &mut self.decoded[..Self::SIZE];
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(input, room, last);
            self.input.consume(read);
            self.unread = 0..written;
            match result {
                DecoderResult::Malformed(..) => {
                    self.decoded[written] = 0xFF;
                    self.unread.end += 1;
                }
                DecoderResult::InputEmpty if last => self.decoder = None,
                _ => {}
            }
        }
        let count = (&self.decoded[self.unread.clone()]).read(out)?;
        self.unread.start += count;
        Ok(count)
    }
}
