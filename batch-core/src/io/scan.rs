//! Searches text many bytes at a time. Most fields are too short to pay for a call to `memchr`.
//!
//! Loads that overlap cover any length in a class with no loop, whose end would be mispredicted.

use memchr::memchr;
use wide::bytemuck::cast;
use wide::{u8x16, u8x32};

const LANE: usize = 32;
const WINDOW: usize = 4 * LANE;

/// Finds one byte again and again, further on in a text each time.
pub(super) struct Finder<'a> {
    byte: u8,
    bytes: &'a [u8],
    /// A bit for each place of the byte in the window that begins at `start`.
    found: u128,
    start: usize,
}

impl<'a> Finder<'a> {
    #[inline(always)]
    pub(super) fn new(byte: u8, bytes: &'a [u8]) -> Self {
        Self::at(byte, bytes, 0)
    }

    #[inline(always)]
    fn at(byte: u8, bytes: &'a [u8], start: usize) -> Self {
        let lane = |at: usize| u128::from(places(byte, bytes, start + at)) << at;
        let mut found = lane(0);
        // A short text would be padded again for each lane.
        if bytes.len() > LANE {
            found |= lane(LANE) | lane(2 * LANE) | lane(3 * LANE);
        }
        Self { byte, bytes, found, start }
    }

    /// Its first offset that is at least `from`.
    #[inline(always)]
    pub(super) fn find(&mut self, from: usize) -> Option<usize> {
        if from - self.start >= WINDOW {
            *self = Self::at(self.byte, self.bytes, from);
        }
        match self.found >> (from - self.start) {
            0 => find_far(self.byte, self.bytes, self.start + WINDOW),
            found => Some(from + found.trailing_zeros() as usize),
        }
    }
}

/// The first offset of `byte` that is at least `from`.
#[inline(always)]
pub(super) fn find(byte: u8, bytes: &[u8], from: usize) -> Option<usize> {
    match places(byte, bytes, from) {
        0 => find_far(byte, bytes, from + LANE),
        found => Some(from + found.trailing_zeros() as usize),
    }
}

#[inline(always)]
fn find_far(byte: u8, bytes: &[u8], from: usize) -> Option<usize> {
    memchr(byte, bytes.get(from..)?).map(|found| from + found)
}

/// A bit for each `byte` in the lane that begins at `from`, which may be past the end.
#[inline(always)]
fn places(byte: u8, bytes: &[u8], from: usize) -> u32 {
    let in_lane = |lane| u8x32::from_array(lane).simd_eq(u8x32::splat(byte)).to_bitmask();
    let Some(last) = bytes.last_chunk() else {
        return in_lane(padded(bytes, !byte)).unbounded_shr(from as u32);
    };
    match bytes.get(from..).and_then(<[u8]>::first_chunk) {
        Some(lane) => in_lane(*lane),
        None => in_lane(*last).unbounded_shr((from + LANE - bytes.len()) as u32),
    }
}

#[inline(never)]
fn padded(short: &[u8], filler: u8) -> [u8; LANE] {
    let mut lane = [filler; LANE];
    lane[..short.len()].copy_from_slice(short);
    lane
}

/// Whether `text` is surely free of the delimiter, quotes and line ends.
#[inline(always)]
pub(super) fn is_plain(text: &[u8], delimiter: u8) -> bool {
    has_none(text, [delimiter, b'"'], b'\r')
}

/// Whether `text` can stand in a JSON string as it is.
#[inline(always)]
pub(super) fn needs_no_escape(text: &[u8]) -> bool {
    has_none(text, *br#""\"#, b' ' - 1)
}

/// Whether `text` has neither of two bytes, nor any up to `control`.
#[inline(always)]
fn has_none(text: &[u8], bytes: [u8; 2], control: u8) -> bool {
    let marks = |lane: [u8; 16]| {
        let lane = u8x16::from_array(lane);
        let [one, other] = bytes.map(|byte| lane.simd_eq(u8x16::splat(byte)));
        one | other | lane.simd_le(u8x16::splat(control))
    };
    let found = if let Some([first, last]) = ends::<16>(text) {
        let mut found = marks(first) | marks(last);
        if text.len() > 32 {
            text.as_chunks().0.iter().for_each(|lane| found |= marks(*lane));
        }
        found
    } else if let Some(ends) = ends::<8>(text) {
        marks(cast(ends))
    } else if let Some(ends) = ends::<4>(text) {
        marks(cast([ends; 2]))
    } else if let Some([[first], [last]]) = ends::<1>(text) {
        marks(cast([[first, text[text.len() / 2], last, last]; 4]))
    } else {
        return true;
    };
    found.to_bitmask() == 0
}

#[inline(always)]
fn ends<const N: usize>(text: &[u8]) -> Option<[[u8; N]; 2]> {
    Some([*text.first_chunk()?, *text.last_chunk()?])
}
