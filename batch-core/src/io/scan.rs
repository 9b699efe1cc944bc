//! Searches short text eight bytes at a time. Most fields are too short to pay for a call to
//! `memchr`.

const ONES: u64 = u64::from_ne_bytes([1; 8]);

/// Sets the top bit of the first byte of `word` that is less than `limit`, and maybe of later ones.
#[inline(always)]
fn below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7)
}

#[inline(always)]
fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}

/// The offset of the first `byte`.
#[inline(always)]
pub(super) fn find(byte: u8, bytes: &[u8]) -> Option<usize> {
    let (words, _) = bytes.as_chunks::<8>();
    let mut at = 0;
    for word in words.iter().take(4) {
        match equal(u64::from_le_bytes(*word), byte) {
            0 => at += 8,
            found => return Some(at + found.trailing_zeros() as usize / 8),
        }
    }
    match &bytes[at..] {
        rest if rest.len() < 8 => rest.iter().position(|other| *other == byte),
        rest => memchr::memchr(byte, rest),
    }
    .map(|found| at + found)
}

/// Whether `text` is surely free of the delimiter, quotes and line ends.
#[inline(always)]
pub(super) fn is_plain(text: &[u8], delimiter: u8) -> bool {
    short_has_none(text, [delimiter, b'"'], b'\r' + 1).unwrap_or_else(|| {
        memchr::memchr3(delimiter, b'"', b'\n', text)
            .or_else(|| memchr::memchr(b'\r', text))
            .is_none()
    })
}

/// Whether `text` can stand in a JSON string as it is.
#[inline(always)]
pub(super) fn needs_no_escape(text: &[u8]) -> bool {
    const ESCAPED: [u8; 2] = *br#""\"#;
    short_has_none(text, ESCAPED, b' ').unwrap_or_else(|| {
        let mut words = text.as_chunks().0.iter().chain(text.last_chunk());
        words.all(|word| marks(u64::from_le_bytes(*word), ESCAPED, b' ') == 0)
    })
}

#[inline(always)]
fn marks(word: u64, [one, other]: [u8; 2], limit: u8) -> u64 {
    equal(word, one) | equal(word, other) | below(word, limit)
}

/// The eight bytes from `at` on, or else the last eight.
#[inline(always)]
fn word(text: &[u8], at: usize) -> u64 {
    text[at.min(text.len() - 8)..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word))
}

#[inline(always)]
fn half(text: &[u8], at: usize) -> u64 {
    text[at..].first_chunk().map_or(0, |half| u64::from(u32::from_le_bytes(*half)))
}

/// Whether `text` has neither of `bytes`, nor any below `limit`; `None` unless it is short.
#[inline(always)]
fn short_has_none(text: &[u8], bytes: [u8; 2], limit: u8) -> Option<bool> {
    // Loads that overlap cover any length in a class with no loop, whose end would be mispredicted.
    let length = text.len();
    let found = match length {
        0 => 0,
        1..4 => {
            let ends = [text[0], text[length / 2], text[length - 1], text[0]];
            marks(u64::from(u32::from_le_bytes(ends)) * 0x1_0000_0001, bytes, limit)
        }
        4..8 => marks(half(text, 0) | half(text, length - 4) << 32, bytes, limit),
        8..=24 => {
            marks(word(text, 0), bytes, limit)
                | marks(word(text, 8), bytes, limit)
                | marks(word(text, 16), bytes, limit)
        }
        _ => return None,
    };
    Some(found == 0)
}
