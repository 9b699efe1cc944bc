//! Writes structs, lists and scalars as serde_json does, but copies a name or text that needs no
//! escape in one go. serde_json looks at each byte, which is a third of a job's time.

use std::fmt::Display;

use serde::ser::{self, Impossible, Serialize, Serializer};

use crate::io::scan::needs_no_escape;

/// The value has another shape, or fails to serialize. Either way it is left to serde_json.
#[derive(Debug, thiserror::Error)]
#[error("the value is not plain")]
pub(super) struct NotPlain;

impl ser::Error for NotPlain {
    fn custom<T: Display>(_: T) -> Self {
        Self
    }
}

type Result<T = ()> = std::result::Result<T, NotPlain>;
type Name = &'static str;
type Refused = Impossible<(), NotPlain>;

pub(super) struct Plain<'a>(pub(super) &'a mut Vec<u8>);

impl<'a> Plain<'a> {
    #[inline]
    fn scalar(self, value: impl Serialize) -> Result {
        serde_json::to_writer(self.0, &value).map_err(|_| NotPlain)
    }

    #[inline]
    fn open(self, bracket: u8) -> Result<Members<'a>> {
        self.0.push(bracket);
        Ok(Members { out: self.0, is_first: true })
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result {
            self.scalar(value)
        }
    )*};
}

macro_rules! methods {
    ($($method:ident($($argument:tt: $type:ty),*) -> $result:ident |$this:tt| $made:expr;)*) => {$(
        #[inline]
        fn $method(self, $($argument: $type),*) -> Result<Self::$result> {
            let $this = self;
            $made
        }
    )*};
}

impl<'a> Serializer for Plain<'a> {
    type Ok = ();
    type Error = NotPlain;
    type SerializeSeq = Members<'a>;
    type SerializeStruct = Members<'a>;
    type SerializeTuple = Refused;
    type SerializeTupleStruct = Refused;
    type SerializeTupleVariant = Refused;
    type SerializeMap = Refused;
    type SerializeStructVariant = Refused;

    scalars! {
        serialize_bool(bool) serialize_char(char)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
    }

    methods! {
        serialize_f32(n: f32) -> Ok |this| if n.is_finite() { this.scalar(n) } else { Err(NotPlain) };
        serialize_f64(n: f64) -> Ok |this| if n.is_finite() { this.scalar(n) } else { Err(NotPlain) };
        serialize_none() -> Ok |this| this.scalar(());
        serialize_unit_variant(_: Name, _: u32, name: Name) -> Ok |this| this.serialize_str(name);
        serialize_seq(_: Option<usize>) -> SerializeSeq |this| this.open(b'[');
        // serde_json's raw values and long numbers are structs with such a name.
        serialize_struct(name: Name, _: usize) -> SerializeStruct |this|
            if name.starts_with('$') { Err(NotPlain) } else { this.open(b'{') };
        serialize_bytes(_: &[u8]) -> Ok |_| Err(NotPlain);
        serialize_unit() -> Ok |_| Err(NotPlain);
        serialize_unit_struct(_: Name) -> Ok |_| Err(NotPlain);
        serialize_tuple(_: usize) -> SerializeTuple |_| Err(NotPlain);
        serialize_tuple_struct(_: Name, _: usize) -> SerializeTupleStruct |_| Err(NotPlain);
        serialize_tuple_variant(_: Name, _: u32, _: Name, _: usize) -> SerializeTupleVariant |_| Err(NotPlain);
        serialize_map(_: Option<usize>) -> SerializeMap |_| Err(NotPlain);
        serialize_struct_variant(_: Name, _: u32, _: Name, _: usize) -> SerializeStructVariant |_| Err(NotPlain);
    }

    #[inline(always)]
    fn serialize_str(self, text: &str) -> Result {
        if !needs_no_escape(text.as_bytes()) {
            return self.scalar(text);
        }
        self.0.push(b'"');
        self.0.extend_from_slice(text.as_bytes());
        self.0.push(b'"');
        Ok(())
    }

    fn collect_str<T: Display + ?Sized>(self, text: &T) -> Result {
        serde_json::Serializer::new(self.0).collect_str(text).map_err(|_| NotPlain)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: ?Sized>(self, _: Name, _: u32, _: Name, _: &T) -> Result {
        Err(NotPlain)
    }
}

/// Those of a list or a struct.
pub(super) struct Members<'a> {
    out: &'a mut Vec<u8>,
    is_first: bool,
}

impl Members<'_> {
    #[inline(always)]
    fn next(&mut self) -> Plain<'_> {
        if !std::mem::take(&mut self.is_first) {
            self.out.push(b',');
        }
        Plain(self.out)
    }
}

impl ser::SerializeSeq for Members<'_> {
    type Ok = ();
    type Error = NotPlain;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        value.serialize(self.next())
    }

    #[inline]
    fn end(self) -> Result {
        self.out.push(b']');
        Ok(())
    }
}

impl ser::SerializeStruct for Members<'_> {
    type Ok = ();
    type Error = NotPlain;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result {
        self.next().serialize_str(name)?;
        self.out.push(b':');
        value.serialize(Plain(self.out))
    }

    #[inline]
    fn end(self) -> Result {
        self.out.push(b'}');
        Ok(())
    }
}
