//! Makes an empty element read as `None`, which is how `None` is written.
//!
//! quick-xml gives `None` for empty text, but finds no text at all in `<count/>`.

use std::borrow::Cow;

use super::token::{Token, token};

/// `record` with empty text in each child that has no content, and no attribute unless it is `nil`.
pub(super) fn mark(record: &str) -> Cow<'_, str> {
    let (mut marked, mut copied, mut at) = (String::new(), 0, 0);
    while let Ok(Some((token, next))) = token(record.as_bytes(), at) {
        let empty = match token {
            Token::Empty(name) => Some((name, next - "/>".len(), true)),
            Token::Start(name) if record[next..].starts_with("</") => {
                Some((name, next - ">".len(), false))
            }
            _ => None,
        };
        if let Some((name, close, lacks_end)) = empty.filter(|_| at > 0) {
            let attributes = &record[name.end..close];
            if attributes.trim().is_empty() || attributes.contains(":nil=") {
                marked.extend([&record[copied..close], "><![CDATA[]]>"]);
                if lacks_end {
                    marked.extend(["</", &record[name], ">"]);
                }
                copied = next;
            }
        }
        at = next;
    }
    if copied == 0 { record.into() } else { (marked + &record[copied..]).into() }
}
