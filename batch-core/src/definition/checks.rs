//! Checks that run in `const` items of the user's crate, and so fail `cargo check`.

use super::property::UNKNOWN;

/// One property of an artifact.
pub struct Declared {
    pub field: &'static str,
    pub name: &'static str,
    pub required: bool,
    pub reads: Reads,
}

/// The constant text that a property's type accepts.
#[derive(Clone, Copy)]
pub enum Reads {
    Integer {
        ty: &'static str,
        min: i128,
        max: i128,
    },
    Float,
    Bool,
    Char,
    /// Only a launch can tell.
    Other,
}

/// What the macro found a constant text to be.
pub struct Constant {
    pub text: &'static str,
    pub integer: Option<i128>,
    pub float: bool,
    pub boolean: bool,
    pub character: bool,
}

/// A property as a job names it.
#[derive(Clone, Copy)]
pub enum Key {
    Field(&'static str),
    Name(&'static str),
}

/// The text of a compile error. It is empty when there is nothing to say.
pub struct Complaint {
    bytes: [u8; 600],
    length: usize,
}

impl Complaint {
    const NONE: Self = Self { bytes: [0; 600], length: 0 };

    /// Adds the pieces that fit.
    const fn and(mut self, mut pieces: &[&str]) -> Self {
        while let [piece, rest @ ..] = pieces {
            if let Some((room, _)) =
                self.bytes.split_at_mut(self.length).1.split_at_mut_checked(piece.len())
            {
                room.copy_from_slice(piece.as_bytes());
                self.length += piece.len();
            }
            pieces = rest;
        }
        self
    }

    /// Adds `name` to a list that begins with `opening`.
    const fn listing(self, opening: &[&str], name: &str) -> Self {
        let led = if self.length == 0 { self.and(opening) } else { self.and(&[", "]) };
        led.and(&["`", name, "`"])
    }

    pub const fn text(&self) -> Option<&str> {
        match str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }
}

const fn equal(left: &str, right: &str) -> bool {
    let (mut left, mut right) = (left.as_bytes(), right.as_bytes());
    while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right) {
        if *a != *b {
            return false;
        }
        (left, right) = (left_rest, right_rest);
    }
    left.is_empty() && right.is_empty()
}

impl Key {
    const fn is(self, field: &str, name: &str) -> bool {
        match self {
            Self::Field(key) => equal(key, field),
            Self::Name(key) => equal(key, name),
        }
    }

    const fn any_is(mut keys: &[Self], field: &str, name: &str) -> bool {
        while let [key, rest @ ..] = keys {
            if key.is(field, name) {
                return true;
            }
            keys = rest;
        }
        false
    }

    pub const fn index(self, declared: Option<&[Declared]>) -> usize {
        let mut index = 0;
        while let Some(declared) = declared
            && index < declared.len()
        {
            if self.is(declared[index].field, declared[index].name) {
                return index;
            }
            index += 1;
        }
        UNKNOWN
    }

    pub const fn is_unknown(self, declared: Option<&[Declared]>) -> bool {
        declared.is_some() && self.index(declared) == UNKNOWN
    }
}

pub const fn unknown_property(
    artifact: &str,
    declared: Option<&[Declared]>,
    name: &'static str,
) -> Complaint {
    let (Some(mut rest), true) = (declared, Key::Name(name).is_unknown(declared)) else {
        return Complaint::NONE;
    };
    if rest.is_empty() {
        return Complaint::NONE.and(&[
            "`",
            artifact,
            "` has no property `",
            name,
            "`, nor any other",
        ]);
    }
    let mut complaint = Complaint::NONE;
    while let [property, others @ ..] = rest {
        complaint = complaint
            .listing(&["`", artifact, "` has no property `", name, "`; it has "], property.name);
        rest = others;
    }
    complaint
}

/// With `strict`, an unknown key is an error of its own, and probably the missing one misspelt.
pub const fn missing_properties(
    artifact: &str,
    declared: Option<&[Declared]>,
    keys: &[Key],
    strict: bool,
) -> Complaint {
    let Some(mut rest) = declared else { return Complaint::NONE };
    let mut given = keys;
    while let [key, others @ ..] = given {
        if strict && key.is_unknown(declared) {
            return Complaint::NONE;
        }
        given = others;
    }
    let mut complaint = Complaint::NONE;
    while let [property, others @ ..] = rest {
        if property.required && !Key::any_is(keys, property.field, property.name) {
            complaint = complaint.listing(&["`", artifact, "` needs a value for "], property.field);
        }
        rest = others;
    }
    complaint
}

pub const fn unreadable_constant(
    declared: Option<&[Declared]>,
    key: Key,
    constant: Constant,
) -> Complaint {
    let (Some(properties), index @ ..UNKNOWN) = (declared, key.index(declared)) else {
        return Complaint::NONE;
    };
    let property = &properties[index];
    let expected = match (property.reads, constant.integer) {
        (Reads::Integer { min, max, .. }, Some(number)) if min <= number && number <= max => {
            return Complaint::NONE;
        }
        (Reads::Integer { ty, .. }, _) => ["a whole number that fits `", ty, "`"],
        (Reads::Float, _) if !constant.float => ["a number", "", ""],
        (Reads::Bool, _) if !constant.boolean => ["`true` or `false`", "", ""],
        (Reads::Char, _) if !constant.character => ["one character", "", ""],
        _ => return Complaint::NONE,
    };
    Complaint::NONE.and(&["property `", property.name, "` takes "]).and(&expected).and(&[
        ", not `",
        constant.text,
        "`",
    ])
}

/// A transition names a variant as a [`Key::Field`], and an exit status as a [`Key::Name`].
pub const fn uncovered_outcomes(
    element: &str,
    mut outcomes: &[(&str, &str)],
    covered: &[Key],
) -> Complaint {
    let mut complaint = Complaint::NONE;
    while let [(variant, status), others @ ..] = outcomes {
        if !Key::any_is(covered, variant, status) {
            complaint =
                complaint.listing(&[element, " has no transition for the outcome "], variant);
        }
        outcomes = others;
    }
    complaint
}

/// Warns, by way of a deprecation, when `UNKNOWN` is true.
pub struct Ignored<const UNKNOWN: bool>;

impl Ignored<true> {
    #[deprecated = "the artifact has no property of this name, so the value is ignored"]
    pub const PROPERTY: () = ();
}

impl Ignored<false> {
    pub const PROPERTY: () = ();
}
