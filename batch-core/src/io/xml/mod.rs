//! XML records, by element name.

mod elements;
mod empty;
mod token;

use encoding_rs::Encoding;
use quick_xml::events::Event;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::elements::Elements;
use super::error::without_value;
use super::file::{
    Charset, Codec, Flaw, InputFormat, OutputFormat, Source, as_text, file_reader, file_writer,
};
use crate::{Context, Result};

file_reader! {
    /// Reads each element of one name, at any depth, into a serde type.
    ///
    /// Fields are child elements; one renamed `@name` is an attribute, and `$text` is the text.
    /// An element that does not fit the type is a [`MalformedRecord`](crate::MalformedRecord),
    /// which can be skipped; tags that do not pair up, or a truncated document, fail the step.
    /// Entities other than XML's own five are never expanded or fetched.
    pub struct XmlReader<T>(
        /// The name of the records' element. Without a prefix, it matches under any.
        element: String,
    ) where [T: DeserializeOwned] {}
}

impl<T> XmlReader<T> {
    fn format(&self) -> Result<Elements> {
        Ok(Elements::new(&self.element, self.allow_empty.unwrap_or(false)))
    }
}

impl<T: DeserializeOwned + 'static> InputFormat<T> for Elements {
    fn name(&self) -> &'static str {
        "XML"
    }

    fn charset(&self) -> Charset {
        Charset::Declared(declared_encoding)
    }

    fn begin(&self, source: &mut Source) -> Result<Codec<T>> {
        let encoding = source.encoding();
        Ok(Codec::new(self.clone(), move |record| {
            quick_xml::de::from_str(&empty::without_empty_options::<T>(as_text(record, encoding)?))
                .map_err(|error| {
                    Flaw::new(without_value(&format!("{:#}", crate::Error::new(error))))
                })
        }))
    }
}

/// The encoding in `<?xml … ?>`. One that this could not have been read in is a stale label.
fn declared_encoding(start: &[u8]) -> Option<&'static Encoding> {
    let end = memchr::memmem::find(start, b"?>")? + 2;
    let Event::Decl(declaration) =
        quick_xml::Reader::from_reader(&start[..end]).read_event().ok()?
    else {
        return None;
    };
    Encoding::for_label(declaration.encoding()?.ok()?.as_bytes())
        .filter(|encoding| encoding.is_ascii_compatible())
}

file_writer! {
    /// Writes each item as an element, on a line of its own, under one root.
    pub struct XmlWriter<T>(
        /// The name of the root element.
        root: String,
        /// The name of the records' element.
        element: String,
    ): Xml where [T: Serialize] {
        /// The root's default namespace.
        namespace: String,
    }
}

impl<T> XmlWriter<T> {
    fn format(&self, encoding: &'static Encoding) -> Result<Xml> {
        for name in [&self.root, &self.element] {
            quick_xml::se::to_string_with_root(name, &())
                .ok()
                .filter(|_| !name.is_empty())
                .with_context(|| format!("`{name}` is not an XML name"))?;
        }
        let namespace = self
            .namespace
            .as_deref()
            .map(|name| format!(" xmlns=\"{}\"", quick_xml::escape::escape(name)));
        let (root, namespace, encoding) =
            (&self.root, namespace.unwrap_or_default(), encoding.name());
        Ok(Xml {
            head: format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>\n<{root}{namespace}>\n"),
            tail: format!("</{root}>\n"),
            element: self.element.clone(),
            text: String::new(),
        })
    }
}

#[derive(Clone)]
struct Xml {
    head: String,
    tail: String,
    element: String,
    text: String,
}

impl<T: Serialize> OutputFormat<T> for Xml {
    const NAME: &'static str = "XML";

    fn record(&mut self, item: &T, out: &mut Vec<u8>) -> Result<(), Flaw> {
        self.text.clear();
        quick_xml::se::to_writer_with_root(&mut self.text, &self.element, item)
            .map_err(|error| Flaw::new(error.to_string()))?;
        let is_forbidden = |c: &char| matches!(c, '\0'..='\u{8}' | '\u{b}' | '\u{c}' | '\u{e}'..='\u{1f}' | '\u{fffe}' | '\u{ffff}');
        if let Some(forbidden) = self.text.chars().find(is_forbidden) {
            return Err(Flaw::new(format!(
                "XML cannot hold the character U+{:04X}",
                forbidden as u32
            )));
        }
        out.extend_from_slice(self.text.as_bytes());
        out.push(b'\n');
        Ok(())
    }

    fn head(&self) -> Result<String, Flaw> {
        Ok(self.head.clone())
    }

    fn tail(&self, _: u64) -> String {
        self.tail.clone()
    }
}
