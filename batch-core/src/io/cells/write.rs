//! Takes an item apart into cells.

use core::fmt::NumBuffer;

use serde::ser::{self, Serialize, Serializer};

use crate::io::file::Flaw;

/// One value of an item, as text.
#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    /// Its field's name or map key; a tuple's values have none.
    pub name: Option<&'a str>,
    pub text: &'a str,
    pub is_number: bool,
}

/// Receives an item's cells in order.
pub(crate) trait Cells {
    fn cell(&mut self, cell: Cell<'_>) -> Result<(), Flaw>;

    /// Called before a cell that has a name, where that is still a constant to the compiler.
    #[inline]
    fn name(&mut self, _name: &str) {}

    /// Called first, if the item is an enum.
    fn variant(&mut self, _name: &str) -> Result<(), Flaw> {
        Err(Flaw::new("an enum cannot be a row of this format"))
    }
}

impl<F: FnMut(Cell<'_>) -> Result<(), Flaw>> Cells for F {
    #[inline]
    fn cell(&mut self, cell: Cell<'_>) -> Result<(), Flaw> {
        self(cell)
    }
}

#[inline]
pub(crate) fn write_cells(item: &impl Serialize, cells: &mut impl Cells) -> Result<(), Flaw> {
    item.serialize(Writing::<_, true> { cells, name: None })
}

impl ser::Error for Flaw {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::new(message.to_string())
    }
}

/// Serializes a whole `ROW`, or one value in it.
struct Writing<'a, C, const ROW: bool> {
    cells: &'a mut C,
    /// One word, so that this goes to each value in registers. Through memory it stalls the CPU.
    name: Option<&'a &'a str>,
}

impl<'a, C: Cells, const ROW: bool> Writing<'a, C, ROW> {
    #[inline(always)]
    fn put(self, text: &str, is_number: bool) -> Result<(), Flaw> {
        self.cells.cell(Cell { name: self.name.copied(), text, is_number })
    }

    #[inline]
    fn open(self, variant: Option<&str>) -> Result<Fields<'a, C>, Flaw> {
        if !ROW {
            return Err(Flaw::new("a list, map or struct does not fit in one cell")
                .named(self.name.copied()));
        }
        if let Some(variant) = variant {
            self.cells.variant(variant)?;
        }
        Ok(Fields { cells: self.cells, key: String::new() })
    }
}

macro_rules! numbers {
    (|$value:ident| $text:expr; $($method:ident $type:ty),*) => {$(
        #[inline(always)]
        fn $method(self, $value: $type) -> Result<(), Flaw> {
            self.put($text, true)
        }
    )*};
}

impl<'a, C: Cells, const ROW: bool> Serializer for Writing<'a, C, ROW> {
    type Ok = ();
    type Error = Flaw;
    type SerializeSeq = Fields<'a, C>;
    type SerializeTuple = Fields<'a, C>;
    type SerializeTupleStruct = Fields<'a, C>;
    type SerializeTupleVariant = Fields<'a, C>;
    type SerializeMap = Fields<'a, C>;
    type SerializeStruct = Fields<'a, C>;
    type SerializeStructVariant = Fields<'a, C>;

    numbers!(|value| zmij::Buffer::new().format(value); serialize_f32 f32, serialize_f64 f64);
    numbers!(|value| value.format_into(&mut NumBuffer::new()); serialize_i8 i8, serialize_i16 i16,
        serialize_i32 i32, serialize_i64 i64, serialize_i128 i128, serialize_u8 u8,
        serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128);

    #[inline(always)]
    fn serialize_str(self, value: &str) -> Result<(), Flaw> {
        self.put(value, false)
    }

    fn serialize_bool(self, value: bool) -> Result<(), Flaw> {
        self.put(if value { "true" } else { "false" }, false)
    }

    fn serialize_char(self, value: char) -> Result<(), Flaw> {
        self.put(value.encode_utf8(&mut [0; 4]), false)
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<(), Flaw> {
        let text = str::from_utf8(value)
            .map_err(|_| Flaw::new("the bytes are not text").named(self.name.copied()))?;
        self.put(text, false)
    }

    fn serialize_none(self) -> Result<(), Flaw> {
        self.put("", false)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Flaw> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<(), Flaw> {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &str) -> Result<(), Flaw> {
        self.serialize_none()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<(), Flaw> {
        if ROW { self.cells.variant(variant) } else { self.put(variant, false) }
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<(), Flaw> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<(), Flaw> {
        value.serialize(Writing::<_, true> { cells: self.open(Some(variant))?.cells, name: None })
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Fields<'a, C>, Flaw> {
        self.open(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Fields<'a, C>, Flaw> {
        self.open(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Fields<'a, C>, Flaw> {
        self.open(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Fields<'a, C>, Flaw> {
        self.open(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Fields<'a, C>, Flaw> {
        self.open(None)
    }

    #[inline]
    fn serialize_struct(self, _: &str, _: usize) -> Result<Fields<'a, C>, Flaw> {
        self.open(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Fields<'a, C>, Flaw> {
        self.open(Some(variant))
    }
}

struct Fields<'a, C> {
    cells: &'a mut C,
    key: String,
}

macro_rules! fields {
    ($($trait:ident)*: by position in $method:ident) => {$(
        impl<C: Cells> ser::$trait for Fields<'_, C> {
            type Ok = ();
            type Error = Flaw;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Flaw> {
                value.serialize(Writing::<_, false> { cells: self.cells, name: None })
            }

            fn end(self) -> Result<(), Flaw> {
                Ok(())
            }
        }
    )*};
    ($($trait:ident)*: by name) => {$(
        impl<C: Cells> ser::$trait for Fields<'_, C> {
            type Ok = ();
            type Error = Flaw;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Flaw> {
                self.cells.name(name);
                value.serialize(Writing::<_, false> { cells: self.cells, name: Some(&name) })
            }

            // A field that serde leaves out still has its column.
            fn skip_field(&mut self, name: &'static str) -> Result<(), Flaw> {
                self.serialize_field(name, &())
            }

            #[inline]
            fn end(self) -> Result<(), Flaw> {
                Ok(())
            }
        }
    )*};
}

fields!(SerializeSeq SerializeTuple: by position in serialize_element);
fields!(SerializeTupleStruct SerializeTupleVariant: by position in serialize_field);
fields!(SerializeStruct SerializeStructVariant: by name);

impl<C: Cells> ser::SerializeMap for Fields<'_, C> {
    type Ok = ();
    type Error = Flaw;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Flaw> {
        let mut keep = |cell: Cell<'_>| {
            cell.text.clone_into(&mut self.key);
            Ok(())
        };
        key.serialize(Writing::<_, false> { cells: &mut keep, name: None })
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Flaw> {
        self.cells.name(&self.key);
        value.serialize(Writing::<_, false> { cells: self.cells, name: Some(&self.key.as_str()) })
    }

    fn end(self) -> Result<(), Flaw> {
        Ok(())
    }
}
