//! Parses XML into a tree that knows its positions.
//!
//! Job files have elements and attributes, and no text. A DOCTYPE is refused, so no entity is
//! ever expanded and no other file opened.

use batch_model::At;
use quick_xml::events::attributes::AttrError;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::ResolveResult;
use quick_xml::{NsReader, XmlVersion};

use crate::report::Report;
use crate::source::Span;

/// How deep elements may nest.
pub(crate) const MAX_DEPTH: usize = 64;
/// How many elements a file may have.
pub(crate) const MAX_ELEMENTS: usize = 100_000;
/// Every element has a copy of its namespace, and none that is known is nearly this long.
const MAX_NAMESPACE_CHARS: usize = 100;
const SCHEMA_INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// An element.
#[derive(Debug, Clone, Default)]
pub(crate) struct Node {
    /// Without its prefix.
    pub(crate) name: String,
    /// Empty if it has none.
    pub(crate) namespace: String,
    pub(crate) at: Span,
    /// Without `xmlns` and `xsi:` attributes.
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) children: Vec<Node>,
    /// Where the first text directly inside it is.
    pub(crate) text: Option<Span>,
}

#[derive(Debug, Clone)]
pub(crate) struct Attribute {
    pub(crate) name: At<Span>,
    pub(crate) value: At<Span>,
}

impl Node {
    pub(crate) fn attribute(&self, name: &str) -> Option<&At<Span>> {
        self.attributes.iter().find(|found| found.name.text == name).map(|found| &found.value)
    }

    pub(crate) fn take_attribute(&mut self, name: &str) -> Option<At<Span>> {
        let index = self.attributes.iter().position(|found| found.name.text == name)?;
        Some(self.attributes.remove(index).value)
    }

    pub(crate) fn child(&self, name: &str) -> Option<&Node> {
        self.children.iter().find(|child| child.name == name)
    }

    pub(crate) fn child_mut(&mut self, name: &str) -> Option<&mut Node> {
        self.children.iter_mut().find(|child| child.name == name)
    }

    pub(crate) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Node> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub(crate) fn take_children(&mut self, name: &str) -> Vec<Node> {
        self.children.extract_if(.., |child| child.name == name).collect()
    }
}

/// The root element of `text`, unless a mistake leaves the shape of the tree in doubt.
pub(crate) fn parse(file: usize, text: &str, report: &mut Report) -> Option<Node> {
    let mut reader = NsReader::from_str(text);
    // `close` matches the tags itself, to say where the open one is.
    reader.config_mut().check_end_names = false;
    reader.config_mut().expand_empty_elements = true;
    let parsed = Parser { file, text, reader, report }.document();
    parsed.map_err(|(at, message)| report.error(at, message)).ok()
}

type Parsed<T> = Result<T, (Span, String)>;

struct Parser<'a> {
    file: usize,
    text: &'a str,
    reader: NsReader<&'a [u8]>,
    report: &'a mut Report,
}

impl Parser<'_> {
    fn document(&mut self) -> Parsed<Node> {
        let (mut open, mut root) = (Vec::<Node>::new(), None);
        let (mut has_doctype, mut elements) = (false, 0);
        loop {
            let start = self.reader.buffer_position() as usize;
            let event = self.reader.read_event().map_err(|error| {
                let start = start.max(self.reader.error_position() as usize);
                (self.span(start, 1), format!("this is not well-formed XML: {error}"))
            })?;
            let at = self.span(start, self.reader.buffer_position() as usize - start);
            match event {
                Event::Start(_) if root.is_some() => {
                    return Err((at, "a file has one root element; move this one".to_owned()));
                }
                Event::Start(_) if open.len() == MAX_DEPTH => {
                    return Err((at, format!("elements are nested more than {MAX_DEPTH} deep")));
                }
                Event::Start(_) if elements == MAX_ELEMENTS => {
                    return Err((at, format!("a file has at most {MAX_ELEMENTS} elements")));
                }
                Event::Start(tag) => {
                    elements += 1;
                    open.push(self.element(&tag)?);
                }
                Event::End(tag) => {
                    let closed = close(&mut open, tag.local_name().into_inner(), at)?;
                    match open.last_mut() {
                        Some(parent) => parent.children.push(closed),
                        None => root = Some(closed),
                    }
                }
                Event::GeneralRef(_) if has_doctype => {}
                Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) => {
                    let text = self.text.get(at.start..at.end).unwrap_or_default().trim();
                    match (self.span_of(text), open.last_mut()) {
                        _ if text.is_empty() => {}
                        (at, Some(parent)) => parent.text = parent.text.or(Some(at)),
                        (at, None) => {
                            return Err((at, "there is text outside the root element".to_owned()));
                        }
                    }
                }
                Event::DocType(_) => {
                    let message = "a DOCTYPE is not allowed; remove it, and write out what its \
                                   entities stand for";
                    self.report.error(at, message);
                    has_doctype = true;
                }
                Event::Eof => {
                    return match open.pop() {
                        Some(node) => Err(unclosed(&node)),
                        None => root.ok_or((at, "the file has no root element".to_owned())),
                    };
                }
                Event::Comment(_) | Event::Decl(_) | Event::PI(_) | Event::Empty(_) => {}
            }
        }
    }

    fn element(&mut self, tag: &BytesStart<'_>) -> Parsed<Node> {
        let at = self.span_of(tag.name().into_inner());
        let (namespace, name) = self.reader.resolver().resolve_element(tag.name());
        let namespace = match namespace {
            ResolveResult::Bound(namespace) => {
                namespace.0.chars().take(MAX_NAMESPACE_CHARS).collect()
            }
            ResolveResult::Unbound => String::new(),
            ResolveResult::Unknown(prefix) => {
                return Err((at, format!("no `xmlns:{prefix}` declares the prefix `{prefix}`")));
            }
        };
        let mut node =
            Node { name: name.into_inner().to_owned(), namespace, at, ..Node::default() };
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| self.malformed(at, &error))?;
            let (namespace, _) = self.reader.resolver().resolve_attribute(attribute.key);
            if attribute.key.as_namespace_binding().is_some()
                || matches!(namespace, ResolveResult::Bound(uri) if uri.0 == SCHEMA_INSTANCE)
            {
                continue;
            }
            let (name, at) = (attribute.key.into_inner(), self.span_of(&attribute.value));
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or_else(|_| {
                self.report.error(at, "this has a `&` that XML does not define; write `&amp;`");
                attribute.value.clone()
            });
            let name = At::new(name, self.span_of(name));
            node.attributes.push(Attribute { name, value: At::new(value, at) });
        }
        Ok(node)
    }

    fn malformed(&self, tag: Span, error: &AttrError) -> (Span, String) {
        let (offset, message) = match *error {
            AttrError::Duplicated(offset, _) => (offset, "this attribute is given twice"),
            AttrError::ExpectedName(offset)
            | AttrError::ExpectedEq(offset)
            | AttrError::ExpectedValue(offset)
            | AttrError::UnquotedValue(offset)
            | AttrError::ExpectedQuote(offset, _) => {
                (offset, "write an attribute as `name=\"value\"`, in straight quotes")
            }
        };
        (self.span(tag.start + offset, 1), message.to_owned())
    }

    fn span(&self, start: usize, length: usize) -> Span {
        let limit = self.text.len();
        Span { file: self.file, start: start.min(limit), end: (start + length).min(limit) }
    }

    /// quick-xml gives no positions inside a tag, but what it gives are slices of the text.
    fn span_of(&self, slice: &str) -> Span {
        self.span(self.text.substr_range(slice).map_or(0, |range| range.start), slice.len())
    }
}

fn close(open: &mut Vec<Node>, name: &str, at: Span) -> Parsed<Node> {
    match open.pop() {
        Some(node) if node.name == name => Ok(node),
        Some(node) if open.iter().any(|outer| outer.name == name) => Err(unclosed(&node)),
        Some(node) => Err((at, format!("`</{name}>` closes nothing; `<{}>` is open", node.name))),
        None => Err((at, format!("`</{name}>` closes nothing"))),
    }
}

fn unclosed(Node { name, at, .. }: &Node) -> (Span, String) {
    (*at, format!("`<{name}>` is never closed; add `</{name}>`"))
}
