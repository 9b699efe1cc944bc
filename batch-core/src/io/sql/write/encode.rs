//! Turns items into the bytes that a writer sends, on any thread.

use serde::Serialize;

use super::RejectedRow;
#[cfg(feature = "postgres")]
use super::copy;
use super::kind::Kind;
use crate::artifact::Encoder;
use crate::io::sql::fields::{Fields, Naming};
use crate::io::sql::value::Value;
use crate::{Fatal, Result, anyhow};

/// One value of a row that is sent.
#[derive(Clone)]
pub(super) struct Slot {
    /// The item's field.
    pub field: String,
    /// What stands in for the field in every row.
    pub constant: Option<Value<'static>>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Packed,
    #[cfg(feature = "postgres")]
    CopyText,
    #[cfg(feature = "postgres")]
    CopyBinary,
}

/// What to make of an item whose fields are not the slots.
#[derive(Clone, Copy)]
pub(super) struct Leeway {
    pub ignores_extra: bool,
    /// A map's missing entry is NULL.
    pub fills_missing: bool,
}

pub(super) struct RowEncoder {
    slots: Vec<Slot>,
    format: Format,
    leeway: Leeway,
    /// Where each slot's field was in the last item.
    places: Vec<usize>,
    fields: Fields,
}

impl RowEncoder {
    pub(super) fn new(slots: Vec<Slot>, format: Format, leeway: Leeway) -> Self {
        Self { places: vec![0; slots.len()], slots, format, leeway, fields: Fields::default() }
    }

    pub(super) fn another(&self) -> Self {
        Self::new(self.slots.clone(), self.format, self.leeway)
    }

    pub(super) fn width(&self) -> usize {
        self.slots.len()
    }

    fn encode_fields(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let Self { slots, format, leeway, places, fields } = self;
        #[cfg(feature = "postgres")]
        if *format == Format::CopyBinary {
            out.extend_from_slice(&i16::try_from(slots.len())?.to_be_bytes());
        }
        let mut found = 0;
        for (Slot { field, constant, kind }, place) in slots.iter().zip(places) {
            if constant.is_none() && fields.names.get(*place).is_none_or(|name| name != field) {
                *place = fields.names.iter().position(|name| name == field).unwrap_or(usize::MAX);
            }
            let mut value = match constant {
                Some(constant) => constant.clone(),
                None if *place < fields.names.len() => {
                    found += 1;
                    fields.get(*place)
                }
                None if leeway.fills_missing && fields.naming == Naming::Map => Value::Null,
                None => return Err(Fatal::wrap(anyhow!("the item has no field `{field}`"))),
            };
            let put = kind.fit(&mut value).and_then(|()| format.put(&value, *kind, out));
            put.map_err(|reason| RejectedRow::Value.because(format!("`{field}`: {reason}")))?;
        }
        #[cfg(feature = "postgres")]
        if let (Format::CopyText, Some(tab)) = (*format, out.last_mut()) {
            *tab = b'\n';
        }
        if found < fields.names.len() && !leeway.ignores_extra {
            let is_known = |name: &str| slots.iter().any(|slot| slot.field == name);
            let extra =
                fields.names.iter().find(|name| !is_known(name)).unwrap_or(&fields.names[0]);
            return Err(Fatal::wrap(anyhow!(
                "the item has a field `{extra}` that the first had not; state `columns`"
            )));
        }
        Ok(())
    }
}

impl<T: Serialize> Encoder<T> for RowEncoder {
    #[inline]
    fn encode(&mut self, item: &T, block: &mut Vec<u8>) -> Result<()> {
        self.fields.fill(item).map_err(|unfit| RejectedRow::Value.because(unfit.to_string()))?;
        self.encode_fields(block)
    }
}

impl Format {
    #[inline]
    #[cfg_attr(not(feature = "postgres"), expect(unused_variables, reason = "only COPY has kinds"))]
    fn put(self, value: &Value, kind: Kind, out: &mut Vec<u8>) -> Result<(), &'static str> {
        match self {
            Self::Packed => value.pack(out),
            #[cfg(feature = "postgres")]
            Self::CopyText => copy::text(value, out),
            #[cfg(feature = "postgres")]
            Self::CopyBinary => copy::binary(value, kind, out)?,
        }
        Ok(())
    }
}
