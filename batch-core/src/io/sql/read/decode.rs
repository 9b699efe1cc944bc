//! Makes an item of a packed row, through serde.

use std::any::type_name;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use serde_json::Value as Json;

use super::cell::{Cell, Form};
use crate::io::cells::{Shape, names_by_field};
use crate::io::error::without_value;
use crate::io::sql::value::{Unpack, Value};

/// Why a row is not an item.
#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub(in crate::io::sql) struct Misfit {
    reason: String,
    pub column: Option<usize>,
    /// The item type and the columns disagree, so every row is bad.
    pub always: bool,
}

impl Misfit {
    fn always(reason: String) -> Self {
        Self { reason, column: None, always: true }
    }
}

impl de::Error for Misfit {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self { reason: without_value(&message.to_string()), column: None, always: false }
    }

    fn missing_field(field: &'static str) -> Self {
        Self::always(format!("there is no column `{field}`"))
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::always(format!("the column `{field}` is repeated"))
    }
}

/// Reads the first columns of rows, which have these names.
#[derive(Clone)]
pub(in crate::io::sql) struct Decoder {
    pub names: Vec<String>,
    /// The form in which each column's field last took a date and time.
    forms: Vec<Form>,
    /// Whether the names are all of the item's fields, in its order.
    in_order: bool,
}

impl Decoder {
    pub(in crate::io::sql) fn new<T: DeserializeOwned>(names: Vec<String>) -> Self {
        let shape = Shape::of::<T>();
        // An alias has a name, but no place of its own.
        let in_order = matches!(shape, Shape::Struct { takes_sequence: true, .. })
            && names == shape.fields()
            && names_by_field::<T>(shape).len() == names.len();
        Self { forms: vec![Form::AsStored; names.len()], names, in_order }
    }

    #[inline]
    pub(in crate::io::sql) fn decode<T: DeserializeOwned>(
        &mut self,
        row: &Unpack,
    ) -> Result<T, Misfit> {
        self.attempt(row).or_else(|misfit| self.try_other_forms(row, misfit))
    }

    #[inline]
    fn attempt<T: DeserializeOwned>(&self, row: &Unpack) -> Result<T, Misfit> {
        T::deserialize(&mut Reading {
            decoder: self,
            values: row.clone(),
            next: 0,
            is_struct: false,
        })
    }

    #[cold]
    fn try_other_forms<T: DeserializeOwned>(
        &mut self,
        row: &Unpack,
        misfit: Misfit,
    ) -> Result<T, Misfit> {
        let Some(column) = misfit.column else { return Err(misfit) };
        for form in Form::ALL {
            self.forms[column] = form;
            match self.attempt(row) {
                Err(again) if again.column == Some(column) => {}
                Err(later) if later.column > Some(column) => {
                    return self.try_other_forms(row, later);
                }
                result => return result,
            }
        }
        self.forms[column] = Form::AsStored;
        Err(misfit)
    }
}

struct Reading<'a> {
    decoder: &'a Decoder,
    values: Unpack<'a>,
    next: usize,
    is_struct: bool,
}

impl<'a> Reading<'a> {
    #[inline(always)]
    fn cell<T>(&mut self, read: impl FnOnce(Cell<'a>) -> Result<T, Misfit>) -> Result<T, Misfit> {
        let column = self.next;
        self.next += 1;
        let value = self.decoder.forms[column].of(self.values.next().unwrap_or(Value::Null));
        read(Cell(value)).map_err(|misfit| Misfit { column: Some(column), always: false, ..misfit })
    }

    fn expect(&self, wanted: usize) -> Result<(), Misfit> {
        match self.decoder.names.len() {
            found if found == wanted => Ok(()),
            found => Err(Misfit::always(format!(
                "there are {found} columns, but the item takes {wanted}"
            ))),
        }
    }
}

macro_rules! from_only_cell {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, Misfit> {
            self.expect(1)?;
            self.cell(|cell| cell.$method($($argument,)* visitor))
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Reading<'_> {
    type Error = Misfit;

    from_only_cell! {
        deserialize_bool() deserialize_char() deserialize_str() deserialize_string()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_f32() deserialize_f64() deserialize_bytes() deserialize_byte_buf()
        deserialize_option() deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    serde::forward_to_deserialize_any!(unit unit_struct map identifier ignored_any);

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_map(self)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.is_struct = true;
        if self.decoder.in_order { visitor.visit_seq(self) } else { visitor.visit_map(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_seq(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.expect(length)?;
        visitor.visit_seq(self)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        visitor.visit_newtype_struct(self)
    }
}

impl<'de> de::MapAccess<'de> for Reading<'_> {
    type Error = Misfit;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Misfit> {
        let name = self.decoder.names.get(self.next);
        name.map(|name| seed.deserialize(StrDeserializer::new(name))).transpose()
    }

    #[inline(always)]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Misfit> {
        // A field that takes anything would take a document for a string.
        let json = [type_name::<Json>(), type_name::<Option<Json>>()];
        let wants_json = self.is_struct && json.contains(&type_name::<V::Value>());
        self.cell(|cell| match wants_json.then(|| cell.json()) {
            Some(Ok(json)) => seed.deserialize(json).map_err(de::Error::custom),
            _ => seed.deserialize(cell),
        })
    }
}

impl<'de> de::SeqAccess<'de> for Reading<'_> {
    type Error = Misfit;

    #[inline(always)]
    fn next_element_seed<V: DeserializeSeed<'de>>(
        &mut self,
        seed: V,
    ) -> Result<Option<V::Value>, Misfit> {
        if self.next == self.decoder.names.len() {
            return Ok(None);
        }
        de::MapAccess::next_value_seed(self, seed).map(Some)
    }
}
