//! A document of `assert`, `error` or their like: which objects it is about, and what it expects of
//! them.

use std::collections::BTreeMap;
use std::fmt;

use super::syntax::{Body, Code, Spelling, Spread};
use super::template::{not_text, render};
use super::tree::Tree;
use crate::expr::{Bindings, Language};
use crate::source::{Diagnostic, closest};
use crate::value::Value;
use crate::yaml::{Key, Node, NodeKind};

#[derive(Clone, Debug)]
pub struct Query {
    /// `None` where the document lacks `apiVersion` or `kind`. Its tree is then checked against
    /// null.
    pub selection: Option<Selection>,
    pub tree: Tree,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selection {
    pub api_version: String,
    pub kind: String,
    /// `None` stands for the test's namespace, if the kind has namespaces.
    pub namespace: Option<String>,
    pub name: Option<String>,
    /// Valid in a label selector. Empty where there is a name: labels are then only part of the
    /// tree.
    pub labels: BTreeMap<String, String>,
}

impl Query {
    /// With `template`, expressions in the kind, name, namespace and labels are evaluated first, to
    /// find the objects.
    pub fn compile(
        node: &Node,
        template: bool,
        language: Language,
        bindings: &Bindings,
    ) -> Result<Self, Diagnostic> {
        if !matches!(node.kind, NodeKind::Map(_)) {
            return Err(Diagnostic::error("an assertion must be a map")
                .at(&node.span)
                .help(
                    "write `apiVersion`, `kind` and the expected fields, or `(expression): value`",
                ));
        }
        let is_set = |name: &str| {
            node.get(name)
                .and_then(Node::as_str)
                .is_some_and(|text| !text.is_empty())
        };
        if !is_set("apiVersion") || !is_set("kind") {
            if let Some(slip) = Self::misspelt_type(node) {
                return Err(slip);
            }
            return Ok(Self {
                selection: None,
                tree: Tree::compile(node, language)?,
            });
        }
        let mut finder = Finder {
            template,
            language,
            bindings,
            selection: Selection::default(),
        };
        let evaluated = edit(node, |key, value| finder.top(key, value))?;
        Ok(Self {
            selection: Some(finder.selection),
            tree: Tree::compile(&evaluated, language)?,
        })
    }

    /// The error for a tree that has `apiVersion` and `kind` but for a slip in a key. It would be
    /// about no object, so an `error` with it could never fail.
    pub fn misspelt_type(node: &Node) -> Option<Diagnostic> {
        let keys = || node.entries().iter().map(|(key, _)| &*key.name);
        let mut slip = None;
        for field in ["kind", "apiVersion"] {
            if node.get(field).is_none() {
                slip = Some((closest(field, keys())?, field));
            }
        }
        let (written, field) = slip?;
        Some(
            Diagnostic::error(format!("`{written}` should be `{field}`"))
                .at(node.key_span(written))
                .help(
                    "correct it: without both `apiVersion` and `kind`, a tree is about no object",
                ),
        )
    }

    /// By KUTTL's rules, in which no key or value has a special meaning.
    pub fn literal(node: &Node) -> Result<Self, Diagnostic> {
        let object = node.to_value();
        let text = |value: &Value| Some(value.text().to_owned()).filter(|text| !text.is_empty());
        let (Some(api_version), Some(kind)) = (text(&object["apiVersion"]), text(&object["kind"]))
        else {
            return Err(Diagnostic::error("this tree needs `apiVersion` and `kind`")
                .at(&node.span)
                .help("add them, as text"));
        };
        let metadata = &object["metadata"];
        let mut selection = Selection {
            api_version,
            kind,
            namespace: text(&metadata["namespace"]),
            name: text(&metadata["name"]),
            labels: BTreeMap::new(),
        };
        // The tree checks every label, so one that a selector cannot hold need not be in it.
        for (name, value) in metadata["labels"].entries() {
            if let Some(value) = value.as_str()
                && selection.name.is_none()
                && is_label(name, value)
            {
                selection.labels.insert(name.to_owned(), value.to_owned());
            }
        }
        let without_blank_namespace = |key: &Key, value: &Node| {
            let is_blank =
                &*key.name == "namespace" && (value.is_null() || value.as_str() == Some(""));
            Ok((!is_blank).then(|| value.clone()))
        };
        // The kind has picked the objects already, and may be written in lower case.
        let tree = edit(node, |key, value| match &*key.name {
            "kind" => Ok(None),
            "metadata" => edit(value, without_blank_namespace).map(Some),
            _ => Ok(Some(value.clone())),
        })?;
        Ok(Self {
            selection: Some(selection),
            tree: Tree::literal(&tree),
        })
    }
}

fn is_label(name: &str, value: &str) -> bool {
    let is_plain = |text: &str| {
        text.chars()
            .all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character))
    };
    !name.is_empty() && name.splitn(2, '/').all(is_plain) && is_plain(value)
}

impl Selection {
    /// Such as `app=web,tier=front`. `None` without labels.
    pub fn label_selector(&self) -> Option<String> {
        let terms: Vec<String> = self
            .labels
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        (!terms.is_empty()).then(|| terms.join(","))
    }

    pub fn is_secret(&self) -> bool {
        self.api_version == "v1" && self.kind == "Secret"
    }

    /// Whether an object of the right kind and namespace has the name and the labels.
    pub fn picks(&self, object: &Value) -> bool {
        let metadata = &object["metadata"];
        self.name
            .as_deref()
            .is_none_or(|name| metadata["name"].as_str() == Some(name))
            && self
                .labels
                .iter()
                .all(|(key, value)| metadata["labels"][key.as_str()].as_str() == Some(value))
    }
}

/// Such as `Pod web`, or `Pod with app=web`.
impl fmt::Display for Selection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, self.label_selector()) {
            (Some(name), _) => write!(formatter, "{} {name}", self.kind),
            (None, Some(selector)) => write!(formatter, "{} with {selector}", self.kind),
            (None, None) => formatter.write_str(&self.kind),
        }
    }
}

/// Fills in a selection, and gives back each field as the tree is to check it, or `None` to leave
/// it out.
struct Finder<'a> {
    template: bool,
    language: Language,
    bindings: &'a Bindings,
    selection: Selection,
}

type Edited = Result<Option<Node>, Diagnostic>;

impl Finder<'_> {
    fn top(&mut self, key: &Key, node: &Node) -> Edited {
        let text = match &*key.name {
            "apiVersion" | "kind" => self.text(node)?,
            "metadata" => return self.metadata(node).map(Some),
            _ => return Ok(Some(node.clone())),
        };
        if text.is_empty() {
            return Err(Diagnostic::error(format!("`{}` comes out empty", key.name))
                .at(&node.span)
                .help("check the bindings that the expression reads"));
        }
        let evaluated = literal(&text, node);
        if &*key.name == "kind" {
            self.selection.kind = text;
        } else {
            self.selection.api_version = text;
        }
        Ok(Some(evaluated))
    }

    fn metadata(&mut self, node: &Node) -> Result<Node, Diagnostic> {
        let named = edit(node, |key, node| match &*key.name {
            "name" | "namespace" => self.identity(key, node),
            _ => Ok(Some(node.clone())),
        })?;
        edit(&named, |key, node| {
            if &*key.name == "labels" {
                self.labels(node)
            } else {
                Ok(Some(node.clone()))
            }
        })
    }

    fn identity(&mut self, key: &Key, node: &Node) -> Edited {
        let is_name = &*key.name == "name";
        let text = match self.value(node)? {
            _ if matches!(node.kind, NodeKind::Map(_)) => return Ok(Some(node.clone())),
            Value::Text(text) => text,
            // A name that an expression fails to give must not widen the search to every object.
            Value::Null if node.is_null() || !is_name => return Ok(None),
            other => return Err(not_text(node, &other)),
        };
        if text.is_empty() {
            return Ok(None);
        }
        if is_name {
            self.selection.name = Some(text.to_string());
        } else {
            self.selection.namespace = Some(text.to_string());
        }
        Ok(Some(literal(&text, node)))
    }

    /// Plain keys with text for a value narrow the search. The tree checks those, and whatever else
    /// is there.
    fn labels(&mut self, node: &Node) -> Edited {
        if node.is_null() {
            return Ok(None);
        }
        let labels = edit(node, |key, node| {
            let Spelling {
                spread: Spread::Whole,
                body: Body::Literal(name),
                binding: None,
            } = Spelling::of_key(&key.name)
            else {
                return Ok(Some(node.clone()));
            };
            let Some(written) = node.as_str() else {
                return Ok(Some(node.clone()));
            };
            let text = match Spelling::of_value(written).body {
                Body::Literal(text) => text.to_owned(),
                Body::Expression(_) => self.text(node)?,
            };
            self.select_label(name, &text, node)?;
            Ok(Some(if self.template && Code::of(written).is_some() {
                literal(&text, node)
            } else {
                node.clone()
            }))
        })?;
        Ok(Some(labels))
    }

    fn select_label(&mut self, name: &str, value: &str, node: &Node) -> Result<(), Diagnostic> {
        if self.selection.name.is_some() {
            return Ok(());
        }
        if !is_label(name, value) {
            let help = if !self.template && Code::of(value).is_some() {
                "set `template: true` to have the expression evaluated"
            } else {
                "a label holds only letters, digits, `-`, `_` and `.`"
            };
            return Err(Diagnostic::error("no object can have this label")
                .at(&node.span)
                .help(help));
        }
        self.selection
            .labels
            .insert(name.to_owned(), value.to_owned());
        Ok(())
    }

    fn value(&self, node: &Node) -> Result<Value, Diagnostic> {
        match node.as_str() {
            Some(_) if self.template => render(node, &Value::Null, self.language, self.bindings),
            _ => Ok(node.to_value()),
        }
    }

    fn text(&self, node: &Node) -> Result<String, Diagnostic> {
        let value = self.value(node)?;
        value
            .as_str()
            .map(str::to_owned)
            .ok_or_else(|| not_text(node, &value))
    }
}

/// A copy of a map with each value replaced or left out. Anything but a map stays as it is.
fn edit(node: &Node, mut change: impl FnMut(&Key, &Node) -> Edited) -> Result<Node, Diagnostic> {
    let NodeKind::Map(entries) = &node.kind else {
        return Ok(node.clone());
    };
    let mut kept = Vec::with_capacity(entries.len());
    for (key, value) in entries.iter() {
        kept.extend(change(key, value)?.map(|value| (key.clone(), value)));
    }
    Ok(Node {
        kind: NodeKind::Map(kept.into()),
        span: node.span.clone(),
    })
}

/// A node in the place of `written` that a tree reads as exactly this text.
fn literal(text: &str, written: &Node) -> Node {
    let plain = Spelling {
        spread: Spread::Whole,
        body: Body::Literal(text),
        binding: None,
    };
    let spelt = if Spelling::of_value(text) == plain {
        text.into()
    } else {
        format!("\\{text}\\").into()
    };
    Node {
        kind: NodeKind::Scalar(spelt),
        span: written.span.clone(),
    }
}
