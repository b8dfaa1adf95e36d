//! One definition of a field gives its place in a struct, its decoding, its schema and its
//! documentation.

mod entries;
mod form;
mod scalar;

use std::collections::BTreeMap;

pub use entries::{Entries, listed};
pub use form::{Form, is_expression};
pub(super) use scalar::words;
pub use scalar::{Text, word};

use crate::source::{Diagnostic, Span};
use crate::yaml::{Node, NodeKind};

/// What may be written for a field.
#[derive(Clone, Debug)]
pub enum Shape {
    Any,
    Boolean,
    Text,
    Duration,
    /// Text in parentheses.
    Expression,
    /// Text that matches a regular expression, and what to call it.
    Pattern {
        regex: &'static str,
        name: &'static str,
    },
    Integer {
        minimum: Option<i64>,
    },
    /// A map with any keys and values.
    Object,
    Words(&'static [&'static str]),
    List(Box<Shape>),
    Map(Box<Shape>),
    Either(Vec<Shape>),
    Record(Layout),
    /// An operation, but only one of those that pass.
    Operation {
        name: &'static str,
        allows: fn(&str) -> bool,
    },
}

/// A map with known keys.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub name: &'static str,
    pub doc: &'static str,
    pub fields: fn() -> Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub key: &'static str,
    pub doc: &'static str,
    pub shape: Shape,
    pub required: bool,
    /// Chainsaw does not have it.
    pub added: bool,
}

impl Field {
    /// One of several fields that exclude each other.
    pub fn choice(key: &'static str, shape: Shape, doc: &'static str) -> Self {
        Self {
            key,
            doc,
            shape,
            required: false,
            added: false,
        }
    }
}

/// A value that can be read from YAML.
pub trait Decode: Sized {
    /// Gives `None` only after adding a problem.
    fn decode(node: &Node, problems: &mut Vec<Diagnostic>) -> Option<Self>;

    fn shape() -> Shape;

    /// The value of a field that is left out or null. `None` makes the field required.
    fn absent() -> Option<Self> {
        None
    }
}

/// A value that is read from some of the entries of a map.
pub trait Record: Sized {
    fn take(entries: &mut Entries<'_>) -> Option<Self>;

    fn fields() -> Vec<Field>;
}

/// Where a field of a struct gets its value.
pub trait Slot<T> {
    fn take(&self, entries: &mut Entries<'_>) -> Option<T>;

    fn describe(&self, doc: &'static str) -> Vec<Field>;
}

/// Defines structs whose fields each name their [`Slot`]. The comments on the fields are the user's
/// documentation.
macro_rules! record {
    ($(
        $(#[doc = $doc:literal])*
        $visibility:vis struct $name:ident $(checked by $check:path)? {
            $($(#[doc = $field_doc:literal])* $field:ident: $type:ty = $slot:expr,)*
        }
    )*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Debug)]
        $visibility struct $name {
            $($(#[doc = $field_doc])* pub $field: $type,)*
        }

        impl $crate::spec::field::Record for $name {
            fn take(entries: &mut $crate::spec::field::Entries<'_>) -> Option<Self> {
                $(let $field = $crate::spec::field::Slot::<$type>::take(&$slot, entries);)*
                let record = Self { $($field: $field?,)* };
                $(let record = entries.accept($check(record, entries.node()))?;)?
                Some(record)
            }

            fn fields() -> Vec<$crate::spec::field::Field> {
                [$($crate::spec::field::Slot::<$type>::describe(&$slot, concat!($($field_doc),*)),)*].concat()
            }
        }

        impl $crate::spec::field::Decode for $name {
            fn decode(node: &$crate::yaml::Node, problems: &mut Vec<$crate::source::Diagnostic>) -> Option<Self> {
                $crate::spec::field::Entries::read(node, problems)
            }

            fn shape() -> $crate::spec::field::Shape {
                $crate::spec::field::Shape::Record($crate::spec::field::Layout {
                    name: stringify!($name),
                    doc: concat!($($doc),*),
                    fields: <Self as $crate::spec::field::Record>::fields,
                })
            }
        }
    )*};
}
pub(super) use record;

/// The value under one key.
#[derive(Clone, Copy)]
pub struct Keyed {
    key: &'static str,
    form: Option<Form>,
    required: bool,
    added: bool,
}

pub fn key(key: &'static str) -> Keyed {
    Keyed {
        key,
        form: None,
        required: false,
        added: false,
    }
}

/// Text, which is kept as a node because it may be an expression. Empty text counts as absent.
pub fn text(name: &'static str) -> Keyed {
    key(name).form(Form::Text)
}

impl Keyed {
    /// Narrows what the field's type would accept.
    pub fn form(self, form: Form) -> Self {
        Self {
            form: Some(form),
            ..self
        }
    }

    /// For a list that must be written, if only as `[]`.
    pub fn required(self) -> Self {
        Self {
            required: true,
            ..self
        }
    }

    /// Marks one of kerf's additions.
    pub fn added(self) -> Self {
        Self {
            added: true,
            ..self
        }
    }

    fn absent<T: Decode>(&self) -> Option<T> {
        T::absent().filter(|_| !self.required)
    }
}

impl<T: Decode> Slot<T> for Keyed {
    fn take(&self, entries: &mut Entries<'_>) -> Option<T> {
        // Empty text counts as absent only for a field that may be left out.
        let counts_as_absent = |node: &Node| {
            self.form == Some(Form::Text)
                && node.as_str() == Some("")
                && self.absent::<T>().is_some()
        };
        let Some(node) = entries.get(self.key).filter(|node| !counts_as_absent(node)) else {
            return self.absent().or_else(|| entries.missing(&[self.key]));
        };
        let has_form = self
            .form
            .is_none_or(|form| entries.in_form(node, form).is_some());
        if has_form {
            return entries.decode(node);
        }
        // A list is read all the same, for the faults in its other elements.
        if !node.items().is_empty() {
            entries.decode::<T>(node);
        }
        None
    }

    fn describe(&self, doc: &'static str) -> Vec<Field> {
        let shape = self.form.map_or_else(T::shape, Form::shape);
        vec![Field {
            key: self.key,
            doc,
            shape,
            required: self.absent::<T>().is_none(),
            added: self.added,
        }]
    }
}

/// The fields of another record, written in the same map.
pub struct Inline(Option<&'static [&'static str]>);

pub fn inline() -> Inline {
    Inline(None)
}

/// Like [`inline`], but the record's other keys are not allowed.
pub fn only(keys: &'static [&'static str]) -> Inline {
    Inline(Some(keys))
}

impl<T: Record> Slot<T> for Inline {
    fn take(&self, entries: &mut Entries<'_>) -> Option<T> {
        entries.restricted(self.0, T::take)
    }

    fn describe(&self, _: &'static str) -> Vec<Field> {
        T::fields()
            .into_iter()
            .filter(|field| self.0.is_none_or(|keys| keys.contains(&field.key)))
            .collect()
    }
}

/// Not a key: the place of the map itself.
pub struct Here;

impl Slot<Span> for Here {
    fn take(&self, entries: &mut Entries<'_>) -> Option<Span> {
        Some(entries.node().span.clone())
    }

    fn describe(&self, _: &'static str) -> Vec<Field> {
        Vec::new()
    }
}

/// Not a key: the map itself, as it was written.
pub struct Whole;

impl Slot<Node> for Whole {
    fn take(&self, entries: &mut Entries<'_>) -> Option<Node> {
        Some(entries.node().clone())
    }

    fn describe(&self, _: &'static str) -> Vec<Field> {
        Vec::new()
    }
}

/// Keys that may be written, and that mean nothing to kerf.
pub struct Tolerated(pub &'static [&'static str]);

impl Slot<()> for Tolerated {
    fn take(&self, entries: &mut Entries<'_>) -> Option<()> {
        for key in self.0 {
            entries.get(key);
        }
        Some(())
    }

    fn describe(&self, _: &'static str) -> Vec<Field> {
        self.0
            .iter()
            .map(|key| Field::choice(key, Shape::Any, ""))
            .collect()
    }
}

/// The error for a value of the wrong type.
pub fn mismatch(node: &Node, expected: &str) -> Diagnostic {
    let found = match &node.kind {
        NodeKind::List(_) => "a list",
        NodeKind::Map(_) => "a map",
        NodeKind::Scalar(value) => match value.type_name() {
            "null" => "nothing",
            "boolean" => "a boolean",
            "number" => "a number",
            _ => "text",
        },
    };
    let error = Diagnostic::error(format!("expected {expected}, found {found}")).at(&node.span);
    match (expected, found) {
        ("text", "a boolean" | "a number") => {
            error.help(format!("put it in quotes: \"{}\"", node.span.text()))
        }
        ("a list", "a map" | "text") => error.help("start each element with `- `"),
        ("a map", "a list") => error.help("remove the `- `"),
        _ => error.help(format!("write {expected} here")),
    }
}

impl<T: Decode> Decode for Option<T> {
    fn decode(node: &Node, problems: &mut Vec<Diagnostic>) -> Option<Self> {
        T::decode(node, problems).map(Some)
    }

    fn shape() -> Shape {
        T::shape()
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(node: &Node, problems: &mut Vec<Diagnostic>) -> Option<Self> {
        let NodeKind::List(items) = &node.kind else {
            problems.push(mismatch(node, "a list"));
            return None;
        };
        let decoded: Self = items
            .iter()
            .filter_map(|item| T::decode(item, problems))
            .collect();
        (decoded.len() == items.len()).then_some(decoded)
    }

    fn shape() -> Shape {
        Shape::List(Box::new(T::shape()))
    }

    fn absent() -> Option<Self> {
        Some(Self::new())
    }
}

impl<T: Decode> Decode for BTreeMap<String, T> {
    fn decode(node: &Node, problems: &mut Vec<Diagnostic>) -> Option<Self> {
        let NodeKind::Map(entries) = &node.kind else {
            problems.push(mismatch(node, "a map"));
            return None;
        };
        let before = problems.len();
        let mut decoded = Self::new();
        for (key, node) in entries.iter().filter(|(_, node)| !node.is_null()) {
            if let Some(value) = T::decode(node, problems) {
                decoded.insert(key.name.to_string(), value);
            }
        }
        (problems.len() == before).then_some(decoded)
    }

    fn shape() -> Shape {
        Shape::Map(Box::new(T::shape()))
    }

    fn absent() -> Option<Self> {
        Some(Self::new())
    }
}
