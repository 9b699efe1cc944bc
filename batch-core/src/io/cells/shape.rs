//! Asks an item type which columns it wants.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error, IntoDeserializer, Visitor};

use super::{Kind, RowError};

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    /// These names, aliases and optional fields among them.
    Struct { fields: &'static [&'static str], takes_sequence: bool },
    /// Every column: a map, a tuple or a struct with a flattened field.
    Open,
}

impl Shape {
    pub(crate) fn of<T: DeserializeOwned>() -> Self {
        let mut shape = Self::Open;
        // The probe notes what it is asked for, then always fails.
        let _ = T::deserialize(&mut shape);
        shape
    }

    pub(crate) fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Struct { fields, .. } => fields,
            Self::Open => &[],
        }
    }
}

impl<'de> Deserializer<'de> for &mut Shape {
    type Error = RowError;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, RowError> {
        Err(RowError::custom("probed"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, RowError> {
        let mut takes_sequence = false;
        let nothing = std::iter::from_fn(|| {
            takes_sequence = true;
            None::<Sample>
        });
        drop(visitor.visit_seq(SeqDeserializer::new(nothing)));
        *self = Shape::Struct { fields, takes_sequence };
        Err(RowError::custom("probed"))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, RowError> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// A field that `T` cannot do without and that is not among `names`. A field that parses its own
/// text, such as a date, hides the answer until the first row is read.
pub(crate) fn missing_field<'a, T: DeserializeOwned>(
    names: impl Iterator<Item = &'a str>,
) -> Option<&'static str> {
    match T::deserialize(MapDeserializer::new(names.map(|name| (name, Sample)))).err()?.0.kind {
        Kind::Missing(field) => Some(field),
        _ => None,
    }
}

/// A value that most types accept.
struct Sample;

impl IntoDeserializer<'_, RowError> for Sample {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Sample {
    type Error = RowError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        visitor.visit_u8(1)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        visitor.visit_bool(true)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        visitor.visit_str("1")
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        visitor.visit_none()
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
