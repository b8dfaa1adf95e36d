//! Builds trees from the parser's events, with a stack of its own so that no input can overflow the
//! thread's.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle, StructureStyle, Tag};

use super::keys::Entries;
use super::limits::{Size, SizeLimiter};
use super::{Dialect, Key, Node, NodeKind, scalar, syntax};
use crate::source::{Diagnostic, Source, Span};
use crate::value::Value;

pub fn documents(source: &Arc<Source>, dialect: Dialect) -> Result<Vec<Node>, Diagnostic> {
    syntax::refuse_control_characters(source)?;
    let options =
        granit_parser::options! { emit_comments: false, block_scalar_eof_without_line_feed: true };
    let mut reader = Reader {
        dialect,
        limiter: SizeLimiter::default(),
        anchors: HashMap::new(),
        open: Vec::new(),
        documents: Vec::new(),
    };
    for event in Parser::new_from_str_with_options(&source.text, options) {
        let (event, place) = event.map_err(|error| syntax::explain(&error, source))?;
        let span = Span::new(source, place.byte_range().unwrap_or_default());
        reader
            .accept(event, &span)
            .map_err(|problem| problem.or_at(&span))?;
    }
    Ok(reader.documents)
}

struct Reader {
    dialect: Dialect,
    limiter: SizeLimiter,
    anchors: HashMap<usize, (Node, Size)>,
    open: Vec<Collection>,
    documents: Vec<Node>,
}

/// A list or a map whose end is still to come.
struct Collection {
    content: Content,
    style: StructureStyle,
    anchor: Option<usize>,
    size: Size,
    start: usize,
    /// Where its last child ends.
    end: usize,
}

enum Content {
    List(Vec<Node>),
    /// `key` is one that still waits for its value.
    Map {
        entries: Entries,
        key: Option<Key>,
    },
}

/// The parser numbers anchors from 1, and gives 0 for a node that has none.
fn anchor(id: usize) -> Option<usize> {
    (id != 0).then_some(id)
}

impl Reader {
    fn accept(&mut self, event: Event<'_>, span: &Span) -> Result<(), Diagnostic> {
        match event {
            Event::Scalar {
                value: text,
                style,
                anchor_id,
                tag,
                ..
            } => {
                self.limiter.spend_value(self.open.len())?;
                let node = Node {
                    kind: NodeKind::Scalar(self.resolve(&text, style, tag.as_deref())?),
                    span: span.clone(),
                };
                self.complete(node, Size::of_scalar(&text), anchor(anchor_id))
            }
            Event::Alias { anchor_id, .. } => self.expand_alias(anchor_id, span),
            Event::SequenceStart {
                style, anchor_id, ..
            } => self.begin(Content::List(Vec::new()), style, anchor(anchor_id), span),
            Event::MappingStart {
                style, anchor_id, ..
            } => {
                let content = Content::Map {
                    entries: Entries::default(),
                    key: None,
                };
                self.begin(content, style, anchor(anchor_id), span)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(span),
            _ => Ok(()),
        }
    }

    fn expand_alias(&mut self, anchor: usize, span: &Span) -> Result<(), Diagnostic> {
        // The parser refuses an unknown anchor, so one that is missing here is still open.
        let Some((mut node, size)) = self.anchors.get(&anchor).cloned() else {
            return Err(Diagnostic::error("this alias is inside its own anchor")
                .help("a value cannot hold itself"));
        };
        self.limiter.spend_alias(size, self.open.len())?;
        node.span = span.clone();
        self.complete(node, size, None)
    }

    fn resolve(
        &self,
        text: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
    ) -> Result<Value, Diagnostic> {
        match tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:")) {
            Some(Some(name)) => scalar::tagged(text, &name, self.dialect),
            None if matches!(style, ScalarStyle::Plain { .. }) => {
                Ok(scalar::plain(text, self.dialect))
            }
            _ => Ok(text.into()),
        }
    }

    fn begin(
        &mut self,
        content: Content,
        style: StructureStyle,
        anchor: Option<usize>,
        span: &Span,
    ) -> Result<(), Diagnostic> {
        let start = span.range().start;
        self.open.push(Collection {
            content,
            style,
            anchor,
            size: Size::EMPTY_COLLECTION,
            start,
            end: start,
        });
        self.limiter.spend_value(self.open.len())
    }

    fn end(&mut self, closing: &Span) -> Result<(), Diagnostic> {
        let Some(collection) = self.open.pop() else {
            return Ok(());
        };
        let kind = match collection.content {
            Content::List(items) => NodeKind::List(items.into()),
            Content::Map { entries, .. } => NodeKind::Map(entries.finish(self.dialect)?),
        };
        // The parser ends an indented collection where the next thing starts, which can be many
        // comments later.
        let end = if collection.style == StructureStyle::Flow {
            closing.range().end
        } else {
            collection.end
        };
        let span = Span::new(closing.source(), collection.start..end);
        self.complete(Node { kind, span }, collection.size, collection.anchor)
    }

    /// Hands a finished node to the collection that holds it.
    fn complete(
        &mut self,
        mut node: Node,
        size: Size,
        anchor: Option<usize>,
    ) -> Result<(), Diagnostic> {
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, (node.clone(), size));
        }
        let Some(parent) = self.open.last_mut() else {
            if !node.is_null() {
                self.documents.push(finite(node)?);
            }
            return Ok(());
        };
        parent.size.add_child(size);
        match &mut parent.content {
            Content::List(items) => {
                parent.end = node.span.range().end;
                items.push(finite(node)?);
            }
            Content::Map {
                entries,
                key: waiting,
            } => {
                let Some(key) = waiting.take() else {
                    *waiting = Some(as_key(node)?);
                    return Ok(());
                };
                // A value that was left out has no text to point at.
                if node.is_null() && matches!(node.span.text(), "" | ":") {
                    node.span = key.span.clone();
                }
                parent.end = node.span.range().end;
                if key.span.text() == "<<" {
                    entries.merge(&key.span, &node, self.dialect)?;
                } else {
                    entries.push(key, finite(node)?);
                }
            }
        }
        Ok(())
    }
}

fn as_key(node: Node) -> Result<Key, Diagnostic> {
    syntax::refuse_false_indentation(&node.span)?;
    let (found, help) = match &node.kind {
        NodeKind::Scalar(value) => match scalar::key_name(value) {
            Some(name) => {
                return Ok(Key {
                    name,
                    span: node.span,
                });
            }
            None => ("null", "quote the key"),
        },
        NodeKind::List(_) => (
            "a list",
            "quote the key, or the whole expression that these brackets are part of",
        ),
        NodeKind::Map(_) => (
            "a map",
            "quote text that starts with `{`, such as a `{{ placeholder }}`",
        ),
    };
    Err(Diagnostic::error(format!("a key cannot be {found}"))
        .at(&node.span)
        .help(help))
}

fn finite(node: Node) -> Result<Node, Diagnostic> {
    if let NodeKind::Scalar(Value::Float(number)) = node.kind
        && !number.is_finite()
    {
        let problem = Diagnostic::error("JSON, and so Kubernetes, has no such number");
        return Err(problem.at(&node.span).help("quote it"));
    }
    Ok(node)
}
