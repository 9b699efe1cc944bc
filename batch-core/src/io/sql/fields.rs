//! Takes an item apart into named values, through serde.

use std::any::type_name;
use std::borrow::Cow;
use std::fmt::{Display, Write};

use serde::ser::{self, Error as _, Impossible, Serialize, Serializer};

use super::value::{Unpack, Value, is_instant};

/// One item's values. Those of a tuple, and a lone value, are named `1`, `2` and so on.
#[derive(Default)]
pub(super) struct Fields {
    pub names: Vec<Cow<'static, str>>,
    pub naming: Naming,
    starts: Vec<usize>,
    packed: Vec<u8>,
    scratch: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Naming {
    #[default]
    Position,
    /// Every item has the same names.
    Struct,
    Map,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Unfit {
    #[error("an enum with data cannot be a row")]
    Nested,
    #[error("{0}")]
    Other(String),
}

impl ser::Error for Unfit {
    fn custom<T: Display>(message: T) -> Self {
        Self::Other(message.to_string())
    }
}

impl Fields {
    #[inline]
    pub(super) fn fill(&mut self, item: &impl Serialize) -> Result<(), Unfit> {
        self.names.clear();
        self.starts.clear();
        self.packed.clear();
        self.naming = Naming::Position;
        item.serialize(Packing::<true>(self))?;
        if self.names.is_empty() && !self.packed.is_empty() {
            self.names.push("1".into());
            self.starts.push(0);
        }
        Ok(())
    }

    /// `value` as a column would get it.
    pub(super) fn one(value: &(impl Serialize + ?Sized)) -> Result<Value<'static>, Unfit> {
        let mut fields = Self::default();
        fields.add(value)?;
        Ok(fields.get(0).into_owned())
    }

    #[inline]
    pub(super) fn get(&self, field: usize) -> Value<'_> {
        Unpack(&self.packed[self.starts[field]..]).next().unwrap_or(Value::Null)
    }

    #[inline]
    fn add(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Unfit> {
        self.starts.push(self.packed.len());
        match value.serialize(Packing::<false>(self)) {
            Err(Unfit::Nested) => {
                let json = serde_json::to_string(value).map_err(Unfit::custom)?;
                Packing::<false>(self).put(&Value::Text(json.into()))
            }
            result => result,
        }
    }

    fn add_next(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Unfit> {
        self.names.push((self.names.len() + 1).to_string().into());
        self.add(value)
    }
}

/// Serializes a whole `ROW`, or one value in it.
struct Packing<'a, const ROW: bool>(&'a mut Fields);

impl<'a, const ROW: bool> Packing<'a, ROW> {
    #[inline]
    fn put(self, value: &Value) -> Result<(), Unfit> {
        value.pack(&mut self.0.packed);
        Ok(())
    }

    #[inline]
    fn open(self, naming: Naming) -> Result<&'a mut Fields, Unfit> {
        if !ROW {
            return Err(Unfit::Nested);
        }
        self.0.naming = naming;
        Ok(self.0)
    }
}

macro_rules! scalars {
    ($($($method:ident($type:ty))* => |$value:ident| $made:expr;)*) => {$($(
        #[inline]
        fn $method(self, $value: $type) -> Result<(), Unfit> {
            self.put(&$made)
        }
    )*)*};
}

macro_rules! compounds {
    ($($method:ident($($argument:ty),*) -> $result:ident $made:expr;)*) => {$(
        #[inline]
        fn $method(self, $(_: $argument),*) -> Result<Self::$result, Unfit> {
            $made(self)
        }
    )*};
}

type Refused = Impossible<(), Unfit>;

impl<'a, const ROW: bool> Serializer for Packing<'a, ROW> {
    type Ok = ();
    type Error = Unfit;
    type SerializeSeq = &'a mut Fields;
    type SerializeTuple = &'a mut Fields;
    type SerializeTupleStruct = &'a mut Fields;
    type SerializeMap = &'a mut Fields;
    type SerializeStruct = &'a mut Fields;
    type SerializeTupleVariant = Refused;
    type SerializeStructVariant = Refused;

    scalars! {
        serialize_bool(bool) => |value| Value::Bool(value);
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_u8(u8) serialize_u16(u16)
            serialize_u32(u32) => |value| Value::Int(value.into());
        serialize_i64(i64) => |value| Value::Int(value);
        serialize_u64(u64) serialize_i128(i128) serialize_u128(u128) => |value|
            i64::try_from(value).map_or_else(|_| Value::Decimal(value.to_string().into()), Value::Int);
        // Widening by value would turn 0.1 into 0.10000000149.
        serialize_f32(f32) => |value| Value::Real(value.to_string().parse().unwrap_or(value.into()));
        serialize_f64(f64) => |value| Value::Real(value);
        serialize_char(char) => |value| Value::Text(value.to_string().into());
        serialize_str(&str) => |value| Value::Text(value.into());
        serialize_bytes(&[u8]) => |value| Value::Bytes(value.into());
        serialize_unit_struct(&'static str) => |_name| Value::Null;
    }

    compounds! {
        serialize_none() -> Ok |this: Self| this.put(&Value::Null);
        serialize_unit() -> Ok |this: Self| this.put(&Value::Null);
        serialize_seq(Option<usize>) -> SerializeSeq |this: Self| this.open(Naming::Position);
        serialize_tuple(usize) -> SerializeTuple |this: Self| this.open(Naming::Position);
        serialize_tuple_struct(&str, usize) -> SerializeTupleStruct |this: Self| this.open(Naming::Position);
        serialize_map(Option<usize>) -> SerializeMap |this: Self| this.open(Naming::Map);
        serialize_struct(&str, usize) -> SerializeStruct |this: Self| this.open(Naming::Struct);
        serialize_tuple_variant(&str, u32, &str, usize) -> SerializeTupleVariant |_| Err(Unfit::Nested);
        serialize_struct_variant(&str, u32, &str, usize) -> SerializeStructVariant |_| Err(Unfit::Nested);
    }

    /// Dates and decimals come this way. A `String` does not, so it is never taken for an instant.
    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<(), Unfit> {
        let Fields { scratch, packed, .. } = self.0;
        scratch.clear();
        write!(scratch, "{value}").map_err(Unfit::custom)?;
        let kind = if is_instant(scratch) { Value::Instant } else { Value::Text };
        kind(scratch.as_str().into()).pack(packed);
        Ok(())
    }

    /// Only its type tells an empty `Vec<u8>` from an empty list.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, list: I) -> Result<(), Unfit> {
        if type_name::<I::Item>() != type_name::<&u8>() {
            let fields = self.open(Naming::Position)?;
            return list.into_iter().try_for_each(|value| fields.add_next(&value));
        }
        let byte = |byte| serde_json::to_value(byte).and_then(serde_json::from_value::<u8>);
        let bytes: Result<Vec<u8>, _> = list.into_iter().map(byte).collect();
        self.put(&Value::Bytes(bytes.map_err(Unfit::custom)?.into()))
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Unfit> {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<(), Unfit> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<(), Unfit> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        _: &str,
        _: &T,
    ) -> Result<(), Unfit> {
        Err(Unfit::Nested)
    }
}

macro_rules! rows {
    ($($trait:ident { $($methods:tt)* })*) => {$(
        impl ser::$trait for &mut Fields {
            type Ok = ();
            type Error = Unfit;

            $($methods)*

            fn end(self) -> Result<(), Unfit> {
                Ok(())
            }
        }
    )*};
}

rows! {
    SerializeSeq {
        fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Unfit> {
            self.add_next(value)
        }
    }
    SerializeTuple {
        fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Unfit> {
            self.add_next(value)
        }
    }
    SerializeTupleStruct {
        fn serialize_field<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Unfit> {
            self.add_next(value)
        }
    }
    SerializeMap {
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Unfit> {
            self.names.push(Fields::one(key)?.to_string().into());
            Ok(())
        }

        fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Unfit> {
            self.add(value)
        }
    }
    SerializeStruct {
        #[inline]
        fn serialize_field<T: Serialize + ?Sized>(
            &mut self,
            name: &'static str,
            value: &T,
        ) -> Result<(), Unfit> {
            self.names.push(name.into());
            self.add(value)
        }

        fn skip_field(&mut self, name: &'static str) -> Result<(), Unfit> {
            self.serialize_field(name, &())
        }
    }
}
