//! Asks a struct which of its names are those of one field.
//!
//! serde lists names and aliases alike. But a derived struct reads each key into an enum with a
//! variant for each field, from any of the field's names or from its position.

use std::mem::discriminant;

use serde::Deserialize;
use serde::de::value::{StrDeserializer, U64Deserializer};
use serde::de::{DeserializeSeed, MapAccess};

use super::RowError;
use super::shape::probed;

/// The names of each field. They are left as they were if the keys are not such an enum.
pub(super) struct Aliases(pub Vec<Vec<&'static str>>);

impl<'de> MapAccess<'de> for Aliases {
    type Error = RowError;

    fn next_key<K: Deserialize<'de>>(&mut self) -> Result<Option<K>, RowError> {
        let variant = |key: Result<K, RowError>| key.map(|key| discriminant(&key));
        let names = self.0.concat();
        let mut fields = Vec::new();
        for name in &names {
            let key = variant(K::deserialize(StrDeserializer::new(name)))?;
            let is_at = |position: &usize| {
                variant(K::deserialize(U64Deserializer::new(*position as u64))).ok() == Some(key)
            };
            let position = (0..names.len()).find(is_at).ok_or_else(probed)?;
            fields.resize(fields.len().max(position + 1), Vec::new());
            fields[position].push(*name);
        }
        self.0 = fields;
        Err(probed())
    }

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        _: K,
    ) -> Result<Option<K::Value>, RowError> {
        Err(probed())
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, _: V) -> Result<V::Value, RowError> {
        Err(probed())
    }
}
