//! Asks a struct which of its names are those of one field.
//!
//! serde lists names and aliases alike. But a derived struct reads each key into an enum with a
//! variant for each field, from any of the field's names or from its position.

use std::mem::discriminant;

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer, U64Deserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error as _, MapAccess, Visitor};

/// The names of each field, in the struct's order.
pub(super) fn names_by_field<T: DeserializeOwned>() -> Vec<Vec<&'static str>> {
    let mut probe = Probe(Vec::new());
    // The probe notes what it is asked for, then always fails.
    let _ = T::deserialize(&mut probe);
    probe.0
}

/// It begins with a field for each name, which stands if the keys are not such an enum.
struct Probe(Vec<Vec<&'static str>>);

impl<'de> Deserializer<'de> for &mut Probe {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("probed"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.0 = names.iter().map(|name| vec![*name]).collect();
        visitor.visit_map(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de> MapAccess<'de> for Probe {
    type Error = Error;

    fn next_key<K: Deserialize<'de>>(&mut self) -> Result<Option<K>, Error> {
        let variant = |key: Result<K, Error>| key.map(|key| discriminant(&key));
        let names = self.0.concat();
        let mut fields = Vec::new();
        for name in &names {
            let key = variant(K::deserialize(StrDeserializer::new(name)))?;
            let is_at = |position: &usize| {
                variant(K::deserialize(U64Deserializer::new(*position as u64))) == Ok(key)
            };
            let position = (0..names.len()).find(is_at).ok_or_else(|| Error::custom("probed"))?;
            fields.resize(fields.len().max(position + 1), Vec::new());
            fields[position].push(*name);
        }
        self.0 = fields;
        Err(Error::custom("probed"))
    }

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, _: K) -> Result<Option<K::Value>, Error> {
        Err(Error::custom("probed"))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("probed"))
    }
}
