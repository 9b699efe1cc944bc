//! Converts parameters and properties to and from text, through serde.
//!
//! What [`to_text`] writes, [`from_text`] reads back. Scalars and unit variants are plain text, a
//! duration is `90s`, `PT1M30S` or a number of seconds, a list is JSON or `a,b,c`, and anything
//! else is JSON.

use std::num::IntErrorKind::{NegOverflow, PosOverflow};
use std::time::Duration;

use jiff::SignedDuration;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Error as _, Expected, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// Reads a value. With `lenient`, as JSR-352 has it, any text but `true` is a false boolean.
pub(crate) fn from_text<T: DeserializeOwned>(text: &str, lenient: bool) -> Result<T, Error> {
    T::deserialize(Text { text, lenient })
}

/// Writes a value, or gives `None` for a `None`.
pub(crate) fn to_text<T: Serialize + ?Sized>(value: &T) -> serde_json::Result<Option<String>> {
    let json = serde_json::to_string(value)?;
    Ok(Some(match serde_json::from_str(&json)? {
        serde_json::Value::Null => return Ok(None),
        serde_json::Value::String(text) => text,
        // A `Value` orders the keys of a map, so equal maps give equal text.
        object @ serde_json::Value::Object(_) => {
            match Duration::deserialize(&object).map(SignedDuration::try_from) {
                Ok(Ok(duration)) if json.starts_with(r#"{"secs""#) => format!("{duration:#}"),
                _ => object.to_string(),
            }
        }
        _ => json,
    }))
}

#[derive(Clone, Copy)]
struct Text<'a> {
    text: &'a str,
    lenient: bool,
}

impl Text<'_> {
    fn json(self) -> Result<serde_json::Value, Error> {
        serde_json::from_str(self.text)
            .map_err(|error| Error::custom(format_args!("expected JSON: {error}")))
    }

    fn duration(self) -> Option<Duration> {
        match self.text.trim().parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => self.text.trim().parse::<SignedDuration>().ok()?.try_into().ok(),
        }
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident $ty:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            let nonzero = (&visitor as &dyn Expected).to_string().starts_with("a nonzero");
            let least = if nonzero && <$ty>::MIN == 0 { 1 } else { <$ty>::MIN };
            let range = match self.text.trim().parse::<$ty>() {
                Ok(number) if number >= least => return visitor.$visit(number),
                Err(error) if matches!(error.kind(), NegOverflow | PosOverflow) => {
                    format!(" from {least} to {}", <$ty>::MAX)
                }
                _ if <$ty>::MIN == 0 => format!(", {least} or more"),
                _ => String::new(),
            };
            Err(Error::custom(format_args!("expected a whole number{range}")))
        }
    )*};
}

macro_rules! floats {
    ($($method:ident $visit:ident $ty:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            let number = self.text.trim().parse::<$ty>().ok().filter(|number| number.is_finite());
            visitor.$visit(number.ok_or_else(|| Error::custom("expected a number"))?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Text<'de> {
    type Error = Error;

    integers! {
        deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16, deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64, deserialize_i128 visit_i128 i128,
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_u128 visit_u128 u128
    }
    floats! { deserialize_f32 visit_f32 f32, deserialize_f64 visit_f64 f64 }
    serde::forward_to_deserialize_any! { str string bytes byte_buf unit unit_struct identifier ignored_any }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_str(self.text)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let is = |word| self.text.trim().eq_ignore_ascii_case(word);
        if !(self.lenient || is("true") || is("false")) {
            return Err(Error::custom("expected `true` or `false`"));
        }
        visitor.visit_bool(is("true"))
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_char(self.text.parse().map_err(|_| Error::custom("expected one character"))?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.text.is_empty() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.text.trim_start().starts_with('[') {
            return self.json()?.deserialize_seq(visitor).map_err(Error::custom);
        }
        let entries =
            self.text.split_terminator(',').map(|entry| Text { text: entry.trim(), ..self });
        SeqDeserializer::new(entries).deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.json()?.deserialize_map(visitor).map_err(Error::custom)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if fields != ["secs", "nanos"] {
            return self.deserialize_map(visitor);
        }
        let duration = self
            .duration()
            .ok_or_else(|| Error::custom("expected a duration, such as `500ms`, `90s` or `2h`"))?;
        let fields = [("secs", duration.as_secs()), ("nanos", duration.subsec_nanos().into())];
        visitor.visit_map(MapDeserializer::new(fields.into_iter()))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.text.starts_with('{') {
            return self.json()?.deserialize_enum(name, variants, visitor).map_err(Error::custom);
        }
        visitor.visit_enum(self.text.trim().into_deserializer())
    }
}

impl<'de> IntoDeserializer<'de> for Text<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
