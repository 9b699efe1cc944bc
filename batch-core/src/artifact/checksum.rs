//! A checksum of serde values. It is stored, so unlike `Hash` it must be the same in every build.

use std::fmt::Display;

use serde::Serialize;

use super::walk::Visit;

#[derive(Clone, Copy, Default)]
pub(crate) struct Checksum(u64);

impl Checksum {
    #[inline]
    pub(crate) fn add<T: Serialize + ?Sized>(&mut self, value: &T) {
        let before = self.0;
        // A value that refuses to be serialized may stop in a map, which has set the rest aside.
        if self.walk(value).is_err() {
            self.word(before);
        }
    }

    /// Half of the bits, from which a single value cannot be worked out.
    pub(crate) fn value(self) -> u32 {
        (self.0 ^ self.0 >> 32) as u32
    }
}

impl Visit for Checksum {
    #[inline]
    fn word(&mut self, word: u64) {
        self.0 = (self.0 ^ !word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    }

    fn take(&mut self) -> u64 {
        // `word` is nearly linear, so unmixed digests would add up alike when two values swap.
        let mix = |it: u64| (it ^ it >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        mix(mix(std::mem::take(&mut self.0)))
    }

    fn float(&mut self, number: f64) -> serde_json::Result<()> {
        self.word(number.to_bits());
        Ok(())
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.word(bytes.len() as u64);
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|word| self.word(u64::from_le_bytes(*word)));
        self.word(rest.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)));
    }

    fn text<T: Display + ?Sized>(&mut self, text: &T) {
        self.bytes(text.to_string().as_bytes());
    }
}
