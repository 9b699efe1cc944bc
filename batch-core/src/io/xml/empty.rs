//! Makes an empty element or attribute read as `None`, which is how `None` is written.
//!
//! quick-xml gives `None` only for what is absent, so what is empty is taken out of the record
//! wherever the item type has an `Option` for it.

use std::borrow::Cow;
use std::cell::Cell;
use std::iter::once;
use std::ops::Range;

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};

use super::token::{Token, token};

pub(super) fn without_empty_options<T: DeserializeOwned>(record: &str) -> Cow<'_, str> {
    let (mut kept, mut copied, mut at) = (String::new(), 0, 0);
    let mut remove = |span: Range<usize>| {
        kept.push_str(&record[copied..span.start]);
        copied = span.end;
    };
    let mut open: Vec<&str> = Vec::new();
    while let Ok(Some((found, mut next))) = token(record.as_bytes(), at) {
        if let Token::Start(name) | Token::Empty(name) = &found {
            open.push(local(&record[name.clone()]));
            let attributes = &record[name.end..next];
            let end = match (&found, record[next..].starts_with("</")) {
                (Token::Empty(_), _) => Some(next),
                (_, true) => record[next..].find('>').map(|close| next + close + 1),
                (_, false) => None,
            };
            let is_bare = || !attributes.contains('=') || attributes.contains(":nil=");
            if let Some(end) = end
                && at > 0
                && is_bare()
                && is_optional::<T>(&open[1..])
            {
                remove(at..end);
            } else {
                for (attribute, span) in empty_attributes(attributes) {
                    let key = format!("@{}", local(attribute));
                    if is_optional::<T>(&[&open[1..], &[&key]].concat()) {
                        remove(name.end + span.start..name.end + span.end);
                    }
                }
            }
            if let Some(end) = end {
                next = end;
                open.pop();
            }
        } else if let Token::End(_) = found {
            open.pop();
        }
        at = next;
    }
    if copied == 0 { record.into() } else { (kept + &record[copied..]).into() }
}

fn local(name: &str) -> &str {
    name.bytes().rposition(|byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
}

/// The name and the extent of each attribute that has no value.
fn empty_attributes(attributes: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let mut next = 0;
    let all = std::iter::from_fn(move || {
        let start = next;
        let open = start + attributes[start..].find(['"', '\''])?;
        let length = attributes[open + 1..].find(&attributes[open..=open])?;
        next = open + length + 2;
        let name = attributes[start..open].trim_end().trim_end_matches('=').trim();
        Some((length == 0).then_some((name, start..next)))
    });
    all.flatten()
}

/// Whether these names lead through the structs of `T` to an `Option`.
fn is_optional<T: DeserializeOwned>(path: &[&str]) -> bool {
    let found = Cell::new(false);
    // The probe notes what it is asked for, then fails.
    let _ = T::deserialize(Probe { path, found: &found });
    found.get()
}

struct Probe<'a> {
    path: &'a [&'a str],
    found: &'a Cell<bool>,
}

impl IntoDeserializer<'_> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom(""))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.found.set(self.path.is_empty());
        if self.path.is_empty() { self.deserialize_any(visitor) } else { visitor.visit_some(self) }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let [name, path @ ..] = self.path else { return self.deserialize_any(visitor) };
        visitor.visit_map(MapDeserializer::new(once((*name, Probe { path, ..self }))))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        // Taking an entry out of a list would move the others.
        if self.path.is_empty() {
            self.deserialize_any(visitor)
        } else {
            visitor.visit_seq(SeqDeserializer::new(once(self)))
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct tuple tuple_struct map enum identifier ignored_any
    }
}
