//! Makes an item of a row's cells.

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};

use super::shape::names_by_field;
use super::value::Value;
use super::{Kind, RowError, Shape, Spans, Spelling};

/// A name that the item knows, and the cell that it takes.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    pub cell: usize,
}

/// Where a struct's field gets its value.
#[derive(Clone, Copy)]
pub(crate) enum Column {
    At(usize),
    Absent(&'static str),
}

/// How to read the records of one layout.
#[derive(Clone, Default)]
pub(crate) struct Row {
    /// With none, cells go to the item by position.
    pub fields: Vec<Field>,
    /// The variant to make, if the item is an enum.
    pub variant: Option<String>,
    /// Whether the item must know every field.
    pub strict: bool,
    /// A struct's columns in its own order. With none, it gets `fields` by name.
    pub order: Vec<Column>,
    pub spelling: Spelling,
}

impl Row {
    /// Gives a struct its fields in order. That is faster than by name, and serde then fills a gap
    /// only from `#[serde(default)]`, where by name it would make any `Option` a `None`.
    pub(crate) fn order_for<T: DeserializeOwned>(&mut self, shape: Shape) -> Result<(), RowError> {
        let Shape::Struct { takes_sequence: true, .. } = shape else { return Ok(()) };
        for names in names_by_field::<T>(shape) {
            let name = names.first().copied().unwrap_or_default();
            let mut found = self.fields.iter().filter(|field| names.contains(&&*field.name));
            self.order.push(found.next().map_or(Column::Absent(name), |one| Column::At(one.cell)));
            if found.next().is_some() {
                return Err(de::Error::duplicate_field(name));
            }
        }
        Ok(())
    }

    /// Names the column, if `error` is for want of one.
    #[cold]
    fn explain(&self, error: RowError) -> RowError {
        let (Kind::Short(field), None) = (error.0.kind, error.0.cell) else { return error };
        let Some(&Column::Absent(name)) = self.order.get(field) else { return error };
        let hint = "if it may be absent, give its field `#[serde(default)]`";
        RowError::new(Kind::Missing(name), format!("there is no column `{name}`; {hint}"))
    }

    #[inline]
    pub(crate) fn read<T: DeserializeOwned>(
        &self,
        record: &str,
        spans: &mut Spans,
    ) -> Result<T, RowError> {
        loop {
            match T::deserialize(&mut Reading { row: self, record, spans, next: 0, infer: false }) {
                // Spaces are a value only for text: anything else is read again as an empty cell.
                Err(error) if error.0.kind == Kind::Blank => match error.0.cell {
                    Some(cell) => spans.make_empty(cell),
                    None => return Err(error),
                },
                Err(error) => return Err(self.explain(error)),
                item => return item,
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Reading<'a> {
    row: &'a Row,
    record: &'a str,
    spans: &'a Spans,
    next: usize,
    infer: bool,
}

impl<'a> Reading<'a> {
    #[inline(always)]
    fn cell<T>(
        &self,
        cell: usize,
        read: impl FnOnce(Value<'a>) -> Result<T, RowError>,
    ) -> Result<T, RowError> {
        let value = Value {
            text: self.spans.get(self.record, cell),
            spelling: &self.row.spelling,
            infer: self.infer,
            strict: self.row.strict,
        };
        read(value).map_err(|error| error.in_cell(cell))
    }

    fn only_cell<T>(
        &self,
        read: impl FnOnce(Value<'a>) -> Result<T, RowError>,
    ) -> Result<T, RowError> {
        self.expect(1)?;
        self.cell(0, read)
    }

    fn expect(&self, wanted: usize) -> Result<(), RowError> {
        match self.spans.len() {
            found if found == wanted => Ok(()),
            found => Err(de::Error::custom(format!(
                "the row has {found} fields, but the item takes {wanted}"
            ))),
        }
    }
}

macro_rules! from_only_cell {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
            self.only_cell(|value| value.$method(visitor))
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Reading<'_> {
    type Error = RowError;

    from_only_cell! {
        deserialize_bool deserialize_char deserialize_str deserialize_string deserialize_option
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_f32 deserialize_f64 deserialize_bytes deserialize_byte_buf
    }

    serde::forward_to_deserialize_any!(unit unit_struct identifier ignored_any);

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        if self.row.fields.is_empty() {
            self.deserialize_seq(visitor)
        } else {
            visitor.visit_map(self)
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, RowError> {
        if self.row.order.is_empty() {
            self.deserialize_any(visitor)
        } else {
            visitor.visit_seq(InOrder { reading: *self, columns: self.row.order.iter() })
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        // serde buffers a flattened struct's values before it knows their types.
        self.infer = true;
        self.deserialize_any(visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        let item = visitor.visit_seq(&mut *self)?;
        self.expect(self.next).map(|()| item)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, RowError> {
        self.expect(length)?;
        visitor.visit_seq(self)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, RowError> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, RowError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, RowError> {
        match &self.row.variant {
            Some(variant) if variants.contains(&variant.as_str()) => visitor.visit_enum(self),
            Some(variant) => {
                Err(RowError::new(Kind::Mismatch, format!("`{name}` has no variant `{variant}`")))
            }
            None => self.only_cell(|value| value.deserialize_enum(name, variants, visitor)),
        }
    }
}

impl<'de> de::MapAccess<'de> for Reading<'_> {
    type Error = RowError;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, RowError> {
        let field = self.row.fields.get(self.next);
        field.map(|field| seed.deserialize(StrDeserializer::new(&field.name))).transpose()
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, RowError> {
        self.next += 1;
        self.cell(self.row.fields[self.next - 1].cell, |value| seed.deserialize(value))
    }
}

impl<'de> de::SeqAccess<'de> for Reading<'_> {
    type Error = RowError;

    #[inline]
    fn next_element_seed<V: DeserializeSeed<'de>>(
        &mut self,
        seed: V,
    ) -> Result<Option<V::Value>, RowError> {
        if self.next == self.spans.len() {
            return Ok(None);
        }
        self.next += 1;
        self.cell(self.next - 1, |value| seed.deserialize(value)).map(Some)
    }
}

/// A struct's fields, without their names.
struct InOrder<'a> {
    reading: Reading<'a>,
    columns: std::slice::Iter<'a, Column>,
}

impl<'de> de::SeqAccess<'de> for InOrder<'_> {
    type Error = RowError;

    #[inline(always)]
    fn next_element_seed<V: DeserializeSeed<'de>>(
        &mut self,
        seed: V,
    ) -> Result<Option<V::Value>, RowError> {
        let Some(&Column::At(cell)) = self.columns.next() else { return Ok(None) };
        self.reading.cell(cell, |value| seed.deserialize(value)).map(Some)
    }

    // serde's own is not inlined, so each field would be returned through memory.
    #[inline(always)]
    fn next_element<V: de::Deserialize<'de>>(&mut self) -> Result<Option<V>, RowError> {
        self.next_element_seed(std::marker::PhantomData)
    }
}

impl<'de> de::EnumAccess<'de> for &mut Reading<'_> {
    type Error = RowError;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self), RowError> {
        let name = self.row.variant.as_deref().unwrap_or_default();
        Ok((seed.deserialize(StrDeserializer::<RowError>::new(name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Reading<'_> {
    type Error = RowError;

    fn unit_variant(self) -> Result<(), RowError> {
        self.expect(0)
    }

    fn newtype_variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<V::Value, RowError> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, RowError> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Result<V::Value, RowError> {
        self.deserialize_any(visitor)
    }
}
