//! Makes a value of one cell. Text arrives unchanged; anything else may be padded.

use std::any::type_name;
use std::borrow::Cow;
use std::str::FromStr;

use serde::de::value::StrDeserializer;
use serde::de::{Deserializer, Error, Expected, Visitor};

use super::{Kind, RowError, Spelling};

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub text: &'a str,
    pub spelling: &'a Spelling,
    /// Whether a type that takes anything is given numbers and booleans, not only text.
    pub infer: bool,
    /// Whether it is an error that the item has no use for the cell.
    pub strict: bool,
}

impl<'a> Value<'a> {
    /// The cell without its padding, of which something must be left.
    fn trimmed(self) -> Result<&'a str, RowError> {
        match self.text.trim() {
            "" if self.text.is_empty() => Err(RowError::custom("the value is empty")),
            "" => Err(RowError::new(Kind::Blank, "the value is blank")),
            text => Ok(text),
        }
    }

    #[inline]
    fn number<N: FromStr>(self, whole: bool) -> Result<N, RowError> {
        match self.spelling.is_plain(whole).then(|| self.text.trim_ascii().parse()) {
            Some(Ok(number)) => Ok(number),
            _ => self.spelled_number(whole),
        }
    }

    fn spelled_number<N: FromStr>(self, whole: bool) -> Result<N, RowError> {
        let text = &*narrow(self.trimmed()?);
        let number = self.spelling.number(text, whole).map_err(RowError::custom)?;
        number.parse().map_err(|_| {
            let what = if whole { "a whole number" } else { "a number" };
            let hint = if text.contains([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']) {
                Spelling::NUMBER_HINT
            } else {
                ""
            };
            RowError::custom(format!(
                "the value is not {what} that fits `{}`{hint}",
                type_name::<N>()
            ))
        })
    }

    /// For types that parse text themselves, as dates and decimals do.
    fn parsed_by<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        let narrowed;
        let (text, hint) = match Wants::of(&visitor) {
            Wants::Time => (self.spelling.time(self.trimmed()?), Spelling::TIME_HINT),
            Wants::Number => {
                narrowed = narrow(self.trimmed()?);
                let number = self.spelling.number(&narrowed, false);
                (number.map_err(RowError::custom)?, Spelling::NUMBER_HINT)
            }
            Wants::Other => (self.text.into(), ""),
        };
        visitor.visit_str(&text).map_err(|error: RowError| match self.trimmed() {
            Ok(_) => RowError::custom(format!("{error}{hint}")),
            Err(blank) => blank,
        })
    }
}

macro_rules! numbers {
    ($whole:literal: $($method:ident $visit:ident),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
            visitor.$visit(self.number($whole)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Value<'_> {
    type Error = RowError;

    numbers!(false: deserialize_f32 visit_f32, deserialize_f64 visit_f64);
    numbers!(true: deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32,
        deserialize_i64 visit_i64, deserialize_i128 visit_i128, deserialize_u8 visit_u8,
        deserialize_u16 visit_u16, deserialize_u32 visit_u32, deserialize_u64 visit_u64,
        deserialize_u128 visit_u128);

    serde::forward_to_deserialize_any!(seq tuple tuple_struct map struct identifier);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        // Only what prints back the same is taken for more than text, so `007` keeps its zeros.
        fn exactly<T: FromStr + std::fmt::Debug>(text: &str) -> Option<T> {
            text.parse().ok().filter(|value| format!("{value:?}") == text)
        }
        if !self.infer {
            self.parsed_by(visitor)
        } else if let Some(value) = exactly(self.text) {
            visitor.visit_i64(value)
        } else if exactly(self.text).is_some_and(f64::is_finite) {
            self.deserialize_f64(visitor)
        } else if let Some(value) = exactly(self.text) {
            visitor.visit_bool(value)
        } else {
            visitor.visit_str(self.text)
        }
    }

    #[inline(always)]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        visitor.visit_str(self.text)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        self.parsed_by(visitor)
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        visitor.visit_str(self.text)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        visitor.visit_bytes(self.text.as_bytes())
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        let text = self.trimmed()?;
        let among = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        match (among(["true", "yes", "y", "1"]), among(["false", "no", "n", "0"])) {
            (false, false) => {
                Err(RowError::custom("the value is not true, false, yes, no, 1 or 0"))
            }
            (value, _) => visitor.visit_bool(value),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        if self.text.is_empty() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, RowError> {
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, RowError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, RowError> {
        let name = if variants.contains(&self.text) { self.text } else { self.trimmed()? };
        visitor.visit_enum(StrDeserializer::new(name))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        if self.strict {
            return Err(RowError::new(
                Kind::Mismatch,
                "the item has no such field; name it `_` to pass over it",
            ));
        }
        visitor.visit_unit()
    }
}

/// `text` with ASCII in place of full-width characters and the typographic minus.
fn narrow(text: &str) -> Cow<'_, str> {
    let narrow = |c| match c {
        '−' => '-',
        '！'..='～' => char::from_u32(c as u32 - 0xFEE0).unwrap_or(c),
        _ => c,
    };
    if text.is_ascii() { text.into() } else { text.chars().map(narrow).collect() }
}

/// What a type that parses text is after, by its own description.
enum Wants {
    Time,
    Number,
    Other,
}

impl Wants {
    fn of(visitor: &dyn Expected) -> Self {
        use std::fmt::Write;
        let mut wants = Self::Other;
        // The description is only searched, which cannot fail.
        let _ = write!(wants, "{visitor}");
        wants
    }
}

impl std::fmt::Write for Wants {
    fn write_str(&mut self, description: &str) -> std::fmt::Result {
        for word in description.split(' ') {
            match word {
                "date" | "datetime" | "time" | "timestamp" => *self = Self::Time,
                "decimal" | "Decimal" => *self = Self::Number,
                _ => {}
            }
        }
        Ok(())
    }
}
