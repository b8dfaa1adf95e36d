//! An assertion tree, compiled once so that it can be checked against many values.

use std::sync::Arc;

use super::Mismatch;
use super::matcher::Matcher;
use super::syntax::{Body, Spelling, Spread};
use crate::expr::{Bindings, Expression, Language};
use crate::source::{Diagnostic, Span};
use crate::value::Value;
use crate::yaml::{Key, Node, NodeKind};

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Tree {
    root: Arc<Pattern>,
    expressions: Arc<[Expression]>,
    has_each: bool,
}

/// What a comparison found.
#[derive(Clone, Debug, Default)]
pub struct Checked {
    /// In the order of the tree. Empty if the value matches.
    pub mismatches: Vec<Mismatch>,
    /// The `~` keys that were reached and met no element, and so checked nothing.
    pub vacuous: Vec<Span>,
}

#[derive(Debug)]
pub(super) struct Pattern {
    pub shape: Shape,
    pub written: Node,
    /// A value of another type differs from it, and is no error.
    pub is_literal: bool,
}

#[derive(Debug)]
pub(super) enum Shape {
    Literal(Value),
    Computed(Expression),
    List(Box<[Pattern]>),
    Map(Box<[Field]>),
}

#[derive(Debug)]
pub(super) struct Field {
    pub key: Key,
    pub selector: Selector,
    pub mode: Mode,
    pub binding: Option<Box<str>>,
    pub pattern: Pattern,
}

#[derive(Debug)]
pub(super) enum Selector {
    Name(Box<str>),
    /// `label` stands for it in a path.
    Computed {
        expression: Expression,
        label: Box<str>,
    },
}

#[derive(Debug)]
pub(super) enum Mode {
    Whole,
    Each { index: Option<Box<str>> },
    AnyOrder,
}

impl Tree {
    /// `language` is that of expressions with no prefix.
    pub fn compile(node: &Node, language: Language) -> Result<Self, Diagnostic> {
        let mut compiler = Compiler {
            language,
            expressions: Vec::new(),
            has_each: false,
        };
        let root = Arc::new(compiler.pattern(node)?);
        Ok(Self {
            root,
            expressions: compiler.expressions.into(),
            has_each: compiler.has_each,
        })
    }

    /// A tree by KUTTL's rules, in which no key or value has a special meaning.
    pub fn literal(node: &Node) -> Self {
        Self {
            root: Arc::new(literal_pattern(node)),
            expressions: Arc::default(),
            has_each: false,
        }
    }

    /// An error is neither a match nor a mismatch: an expression failed, or two values cannot be
    /// compared.
    pub fn check(&self, actual: &Value, bindings: &Bindings) -> Result<Checked, Diagnostic> {
        Matcher::explaining()
            .run(&self.root, actual, bindings)
            .map(Matcher::into_checked)
    }

    /// The verdict of [`Self::check`], errors included, without the cost of explaining it.
    ///
    /// It goes on past a mismatch, or the order of the keys would decide whether `error` and
    /// `never` see an error.
    pub fn matches(&self, actual: &Value, bindings: &Bindings) -> Result<bool, Diagnostic> {
        Matcher::quiet()
            .run(&self.root, actual, bindings)
            .map(|matcher| matcher.is_match())
    }

    /// Whether it reads the clock or the cluster, so that its verdict can change while the value
    /// does not.
    pub fn is_volatile(&self) -> bool {
        self.expressions.iter().any(Expression::is_volatile)
    }

    /// Whether checking it can block on a read of the cluster.
    pub fn reads_cluster(&self) -> bool {
        self.expressions.iter().any(Expression::reads_cluster)
    }

    /// Whether it has a `~` key, which can match without checking anything.
    pub fn has_each(&self) -> bool {
        self.has_each
    }

    pub fn written(&self) -> &Node {
        &self.root.written
    }

    pub fn span(&self) -> &Span {
        &self.root.written.span
    }
}

impl Checked {
    pub fn is_match(&self) -> bool {
        self.mismatches.is_empty()
    }
}

fn literal_pattern(node: &Node) -> Pattern {
    let field = |(key, value): &(Key, Node)| Field {
        key: key.clone(),
        selector: Selector::Name((*key.name).into()),
        mode: Mode::Whole,
        binding: None,
        pattern: literal_pattern(value),
    };
    let shape = match &node.kind {
        NodeKind::Scalar(value) => Shape::Literal(value.clone()),
        NodeKind::List(items) => Shape::List(items.iter().map(literal_pattern).collect()),
        NodeKind::Map(entries) => Shape::Map(entries.iter().map(field).collect()),
    };
    Pattern {
        shape,
        written: node.clone(),
        is_literal: true,
    }
}

impl Pattern {
    /// Whether it is written as a value of this one's type.
    pub fn has_type_of(&self, actual: &Value) -> bool {
        match &self.written.kind {
            NodeKind::Scalar(value) => value.type_name() == actual.type_name(),
            NodeKind::List(_) => actual.as_list().is_some(),
            NodeKind::Map(_) => actual.as_map().is_some(),
        }
    }
}

struct Compiler {
    language: Language,
    expressions: Vec<Expression>,
    has_each: bool,
}

impl Compiler {
    fn pattern(&mut self, node: &Node) -> Result<Pattern, Diagnostic> {
        let shape = match &node.kind {
            NodeKind::Scalar(Value::Text(text)) => self.text(text, &node.span)?,
            NodeKind::Scalar(value) => Shape::Literal(value.clone()),
            NodeKind::List(items) => Shape::List(
                items
                    .iter()
                    .map(|item| self.pattern(item))
                    .collect::<Result<_, _>>()?,
            ),
            NodeKind::Map(entries) => Shape::Map(
                entries
                    .iter()
                    .map(|(key, value)| self.field(key, value))
                    .collect::<Result<_, _>>()?,
            ),
        };
        Ok(Pattern {
            shape,
            written: node.clone(),
            is_literal: false,
        })
    }

    fn text(&mut self, text: &str, span: &Span) -> Result<Shape, Diagnostic> {
        let spelling = Spelling::of_value(text);
        if matches!(spelling.spread, Spread::Each(_)) {
            return Err(misplaced("start with `~.`", span));
        }
        if spelling.binding.is_some() {
            return Err(misplaced("end in `->name`", span));
        }
        Ok(match spelling.body {
            Body::Literal(text) => Shape::Literal(text.into()),
            Body::Expression(code) => Shape::Computed(self.keep(code.parse(self.language, span)?)),
        })
    }

    fn field(&mut self, key: &Key, value: &Node) -> Result<Field, Diagnostic> {
        let Spelling {
            spread,
            body,
            binding,
        } = Spelling::of_key(&key.name);
        let selector = match body {
            Body::Literal(name) => Selector::Name(name.into()),
            Body::Expression(code) => Selector::Computed {
                expression: self.keep(code.parse(self.language, &key.span)?),
                label: format!("({})", code.text).into(),
            },
        };
        let pattern = self.pattern(value)?;
        self.has_each |= matches!(spread, Spread::Each(_));
        let mode = match (spread, &pattern.shape) {
            (Spread::Whole, _) => Mode::Whole,
            (Spread::Each(index), _) => Mode::Each {
                index: index.map(Into::into),
            },
            (Spread::AnyOrder, Shape::List(_) | Shape::Computed(_)) => Mode::AnyOrder,
            (Spread::AnyOrder, _) => {
                return Err(Diagnostic::error(
                    "a `+.` key takes a list of the elements to look for",
                )
                .at(&key.span)
                .help("put `- ` before each element, even if there is only one"));
            }
        };
        Ok(Field {
            key: key.clone(),
            selector,
            mode,
            binding: binding.map(Into::into),
            pattern,
        })
    }

    fn keep(&mut self, expression: Expression) -> Expression {
        self.expressions.push(expression.clone());
        expression
    }
}

fn misplaced(modifier: &str, span: &Span) -> Diagnostic {
    Diagnostic::error(format!("only a key can {modifier}"))
        .at(span)
        .help("to expect this very text, put a backslash before it and another after it")
}
