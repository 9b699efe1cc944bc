//! Goes through every part of a serde value, and writes nothing.

use std::fmt::Display;

use serde::ser::{self, Serialize};
use serde_json::{Error, Result};

type Name = &'static str;

/// Is shown the parts of a value, in order.
pub(super) trait Visit: Sized {
    fn float(&mut self, number: f64) -> Result<()>;

    /// The name of the field that comes next.
    fn field(&mut self, _name: Name) {}

    /// An integer, or a mark of the value's structure.
    fn word(&mut self, _word: u64) {}

    fn bytes(&mut self, _bytes: &[u8]) {}

    fn text<T: Display + ?Sized>(&mut self, _text: &T) {}

    /// Gives a digest of the parts so far, and begins anew.
    fn take(&mut self) -> u64 {
        0
    }

    #[inline]
    fn walk<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        value.serialize(Walk(self))
    }
}

struct Walk<'a, V>(&'a mut V);

/// Methods whose value is one part.
macro_rules! leaves {
    ($($name:ident($($argument:tt: $type:ty),*) => $visit:ident($part:expr);)*) => {$(
        #[inline]
        fn $name(self, $($argument: $type),*) -> Result<()> {
            self.0.$visit($part);
            Ok(())
        }
    )*};
}

/// Methods that begin a list or a struct.
macro_rules! openings {
    ($($name:ident($($argument:tt: $type:ty),*) => $mark:expr;)*) => {$(
        #[inline]
        fn $name(self, $($argument: $type),*) -> Result<Self> {
            self.0.word($mark);
            Ok(self)
        }
    )*};
}

impl<'a, V: Visit> ser::Serializer for Walk<'a, V> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Map<'a, V>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    leaves! {
        serialize_i8(n: i8) => word(n as u64);
        serialize_i16(n: i16) => word(n as u64);
        serialize_i32(n: i32) => word(n as u64);
        serialize_i64(n: i64) => word(n as u64);
        serialize_i128(n: i128) => bytes(&n.to_le_bytes());
        serialize_u8(n: u8) => word(n.into());
        serialize_u16(n: u16) => word(n.into());
        serialize_u32(n: u32) => word(n.into());
        serialize_u64(n: u64) => word(n);
        serialize_u128(n: u128) => bytes(&n.to_le_bytes());
        serialize_bool(truth: bool) => word(truth.into());
        serialize_char(c: char) => word(c.into());
        serialize_str(text: &str) => bytes(text.as_bytes());
        serialize_bytes(all: &[u8]) => bytes(all);
        serialize_none() => word(0);
        serialize_unit() => word(0);
        serialize_unit_struct(_: Name) => word(0);
        serialize_unit_variant(_: Name, variant: u32, _: Name) => word(variant.into());
    }

    openings! {
        serialize_seq(_: Option<usize>) => 0;
        serialize_tuple(_: usize) => 0;
        serialize_tuple_struct(_: Name, _: usize) => 0;
        serialize_struct(_: Name, _: usize) => 0;
        serialize_tuple_variant(_: Name, variant: u32, _: Name, _: usize) => variant.into();
        serialize_struct_variant(_: Name, variant: u32, _: Name, _: usize) => variant.into();
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Map<'a, V>> {
        Ok(Map { before: self.0.take(), sum: 0, visit: self.0 })
    }

    fn serialize_f64(self, number: f64) -> Result<()> {
        self.0.float(number)
    }

    fn serialize_f32(self, number: f32) -> Result<()> {
        self.0.float(number.into())
    }

    fn collect_str<T: Display + ?Sized>(self, text: &T) -> Result<()> {
        self.0.text(text);
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        self.0.word(1);
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        variant: u32,
        _: Name,
        value: &T,
    ) -> Result<()> {
        self.0.word(variant.into());
        value.serialize(self)
    }
}

/// Adds up the digests of a map's entries, since a `HashMap` gives them in any order.
struct Map<'a, V> {
    visit: &'a mut V,
    before: u64,
    sum: u64,
}

impl<V: Visit> ser::SerializeMap for Map<'_, V> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.visit.walk(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.visit.walk(value)?;
        self.sum = self.sum.wrapping_add(self.visit.take());
        Ok(())
    }

    fn end(self) -> Result<()> {
        self.visit.word(self.before);
        self.visit.word(self.sum);
        Ok(())
    }
}

macro_rules! compounds {
    ($($kind:ident: $name:ident($($field:ident)?);)*) => {$(
        impl<V: Visit> ser::$kind for Walk<'_, V> {
            type Ok = ();
            type Error = Error;

            fn $name<T: Serialize + ?Sized>(&mut self, $($field: Name,)? value: &T) -> Result<()> {
                $(self.0.field($field);)?
                self.0.walk(value)
            }

            fn end(self) -> Result<()> {
                self.0.word(u64::MAX);
                Ok(())
            }
        }
    )*};
}

compounds! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeStruct: serialize_field(field);
    SerializeStructVariant: serialize_field(field);
}
