//! Gives one column's value to a field, whichever way the database stores it. Nothing is rounded
//! to make it fit, unless the field is a floating-point number.

use std::any::type_name;
use std::borrow::Cow;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::de::value::{SeqDeserializer, StrDeserializer};
use serde::de::{Deserializer, Error, Visitor};

use super::decode::Misfit;
use crate::io::sql::value::Value;

/// Types for dates and times take either an offset or none, and many columns have none.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    AsStored,
    Civil,
    Utc,
}

impl Form {
    pub(super) const ALL: [Self; 3] = [Self::AsStored, Self::Civil, Self::Utc];

    #[inline]
    pub(super) fn of(self, value: Value) -> Value {
        if self == Self::AsStored { value } else { self.convert(&value).unwrap_or(value) }
    }

    fn convert(self, value: &Value) -> Option<Value<'static>> {
        let text = value.text().filter(|text| text.contains(':'))?;
        let instant = text.parse::<Timestamp>().map(|instant| TimeZone::UTC.to_datetime(instant));
        let civil = instant.or_else(|_| text.parse::<DateTime>()).ok()?;
        Some(Value::Text(format!("{civil}{}", if self == Self::Utc { "Z" } else { "" }).into()))
    }
}

pub(in crate::io::sql) struct Cell<'a>(pub Value<'a>);

impl Cell<'_> {
    /// What the value would be in a column of text.
    #[inline]
    fn text(&self) -> Result<Cow<'_, str>, Misfit> {
        match &self.0 {
            Value::Null => {
                Err(Misfit::custom("the value is NULL, and the field is not an `Option`"))
            }
            Value::Bytes(bytes) => {
                str::from_utf8(bytes).map(Cow::from).map_err(|_| Misfit::custom("it is not UTF-8"))
            }
            value => Ok(value.text().map_or_else(|| value.to_string().into(), Cow::from)),
        }
    }

    fn parse<N: FromStr>(&self) -> Result<N, Misfit> {
        let text = self.text()?;
        let whole = text.split_once('.').filter(|(_, rest)| rest.bytes().all(|byte| byte == b'0'));
        let number = whole.map_or(&*text, |(whole, _)| whole).trim().parse();
        number.map_err(|_| Misfit::custom(format!("the value does not fit `{}`", type_name::<N>())))
    }

    pub(super) fn json(&self) -> Result<serde_json::Value, Misfit> {
        self.text()?.parse().map_err(|error| Misfit::custom(format!("it is not JSON: {error}")))
    }

    fn bytes(&self) -> Option<&[u8]> {
        match &self.0 {
            Value::Bytes(bytes) => Some(bytes),
            value => value.text().map(str::as_bytes),
        }
    }
}

macro_rules! numbers {
    ($kind:ident $visit_kind:ident: $($method:ident $visit:ident),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
            match self.0 {
                Value::$kind(number) => visitor.$visit_kind(number),
                _ => visitor.$visit(self.parse()?),
            }
        }
    )*};
}

macro_rules! from_json {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, Misfit> {
            self.json()?.$method($($argument,)* visitor).map_err(Misfit::custom)
        }
    )*};
}

impl<'de> Deserializer<'de> for Cell<'_> {
    type Error = Misfit;

    numbers!(Real visit_f64: deserialize_f32 visit_f32, deserialize_f64 visit_f64);
    numbers!(Int visit_i64: deserialize_i8 visit_i8, deserialize_i16 visit_i16,
        deserialize_i32 visit_i32, deserialize_i64 visit_i64, deserialize_i128 visit_i128,
        deserialize_u8 visit_u8, deserialize_u16 visit_u16, deserialize_u32 visit_u32,
        deserialize_u64 visit_u64, deserialize_u128 visit_u128);

    from_json! {
        deserialize_map() deserialize_tuple(length: usize)
        deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
    }

    serde::forward_to_deserialize_any!(unit unit_struct identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match (&self.0, self.text()) {
            (Value::Null, _) => visitor.visit_unit(),
            (Value::Bool(value), _) => visitor.visit_bool(*value),
            (Value::Int(value), _) => visitor.visit_i64(*value),
            (Value::Real(value), _) => visitor.visit_f64(*value),
            // MySQL calls text with a binary collation bytes.
            (_, Ok(text)) => visitor.visit_str(&text),
            (_, Err(_)) => self.deserialize_bytes(visitor),
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match &self.0 {
            Value::Text(text) => visitor.visit_str(text),
            _ => visitor.visit_str(&self.text()?),
        }
    }

    #[inline]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        self.deserialize_str(visitor)
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.bytes() {
            Some(bytes) => visitor.visit_bytes(bytes),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.bytes().filter(|_| type_name::<V::Value>() == type_name::<Vec<u8>>()) {
            Some(bytes) => visitor.visit_seq(SeqDeserializer::new(bytes.iter().copied())),
            None => self.json()?.deserialize_seq(visitor).map_err(Misfit::custom),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.0.truth() {
            Some(truth) => visitor.visit_bool(truth),
            None => self.text().and(Err(Misfit::custom("the value is not true, false, 1 or 0"))),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if matches!(self.0, Value::Null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let text = self.text()?;
        if text.starts_with('{') {
            return self.json()?.deserialize_enum(name, variants, visitor).map_err(Misfit::custom);
        }
        visitor.visit_enum(StrDeserializer::new(&text))
    }
}
