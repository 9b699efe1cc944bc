//! Asks an item type which columns it wants.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error, IntoDeserializer, Visitor};

use super::aliases::Aliases;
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
        Probe { shape: Self::Open, aliases: None }.ask::<T>().shape
    }

    pub(crate) fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Struct { fields, .. } => fields,
            Self::Open => &[],
        }
    }
}

/// The names of each of a struct's fields, in its order.
pub(crate) fn names_by_field<T: DeserializeOwned>(shape: Shape) -> Vec<Vec<&'static str>> {
    let aliases = Some(Aliases(shape.fields().iter().map(|name| vec![*name]).collect()));
    Probe { shape, aliases }.ask::<T>().aliases.map_or_default(|aliases| aliases.0)
}

/// Notes what it is asked for, then always fails.
struct Probe {
    shape: Shape,
    /// Sought in place of the shape, since a visitor answers one question.
    aliases: Option<Aliases>,
}

impl Probe {
    fn ask<T: DeserializeOwned>(mut self) -> Self {
        let _ = T::deserialize(&mut self);
        self
    }
}

pub(super) fn probed() -> RowError {
    RowError::custom("probed")
}

impl<'de> Deserializer<'de> for &mut Probe {
    type Error = RowError;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, RowError> {
        Err(probed())
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, RowError> {
        if let Some(aliases) = &mut self.aliases {
            return visitor.visit_map(aliases);
        }
        let mut takes_sequence = false;
        let nothing = std::iter::from_fn(|| {
            takes_sequence = true;
            None::<Sample>
        });
        drop(visitor.visit_seq(SeqDeserializer::new(nothing)));
        self.shape = Shape::Struct { fields, takes_sequence };
        Err(probed())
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
