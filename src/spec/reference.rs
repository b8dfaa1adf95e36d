//! The reference page, made from the same definitions of the fields that loading uses.

use std::collections::VecDeque;

use super::field::{Field, Layout, Record, Shape};
use super::{Operation, document};

const HEAD: &str = "# Reference

Every field of every document. `kerf export reference` writes this page. A field in **bold** is required, and one marked † is an addition of kerf's. Text in parentheses is an [expression](expressions.md).
";

#[derive(Default)]
struct Page {
    seen: Vec<&'static str>,
    waiting: VecDeque<Layout>,
}

pub fn reference() -> String {
    let mut text =
        format!("{HEAD}\n| Document | `apiVersion` | `metadata` | `spec` |\n|---|---|---|---|\n");
    let mut page = Page::default();
    for kind in document::all() {
        let parts: Vec<_> = kind
            .fields
            .iter()
            .skip(2)
            .map(|field| page.name(&field.shape))
            .collect();
        text += &format!(
            "| `{}` | `{}` | {} |\n",
            kind.kind,
            kind.api_version,
            parts.join(" | ")
        );
    }
    while let Some(Layout { name, doc, fields }) = page.waiting.pop_front() {
        text += &format!(
            "\n## {name}\n\n{}\n\n| Field | Type | Meaning |\n|---|---|---|\n",
            doc.trim()
        );
        for Field {
            key,
            doc,
            shape,
            required,
            added,
        } in fields().into_iter().filter(|field| !field.doc.is_empty())
        {
            let bold = if required { "**" } else { "" };
            let mark = if added { " †" } else { "" };
            text += &format!(
                "| {bold}`{key}`{bold}{mark} | {} | {} |\n",
                page.name(&shape),
                doc.trim()
            );
        }
    }
    text
}

impl Page {
    fn name(&mut self, shape: &Shape) -> String {
        match shape {
            Shape::Any => "any".into(),
            Shape::Boolean => "boolean".into(),
            Shape::Text => "text".into(),
            Shape::Duration => "duration".into(),
            Shape::Expression => "expression".into(),
            Shape::Pattern { name, .. } => (*name).into(),
            Shape::Integer { .. } => "integer".into(),
            Shape::Object => "map".into(),
            Shape::Words(words) => words
                .iter()
                .map(|word| format!("`{word}`"))
                .collect::<Vec<_>>()
                .join(", "),
            Shape::List(inner) => format!("list of {}", self.name(inner)),
            Shape::Map(inner) => format!("map of {}", self.name(inner)),
            Shape::Either(shapes) => shapes
                .iter()
                .map(|shape| self.name(shape))
                .collect::<Vec<_>>()
                .join(", or "),
            Shape::Record(layout) => self.link(*layout),
            Shape::Operation { .. } => {
                let doc = "Exactly one operation, and the fields that may stand beside it. `catch`, `finally` and \
                           `cleanup` take no write, `assert`, `error` or `proxy`, and `invariants` only \
                           `never` and `always`.";
                self.link(Layout {
                    name: "Operation",
                    doc,
                    fields: Operation::fields,
                })
            }
        }
    }

    fn link(&mut self, layout: Layout) -> String {
        if !self.seen.contains(&layout.name) {
            self.seen.push(layout.name);
            self.waiting.push_back(layout);
        }
        format!("[{}](#{})", layout.name, layout.name.to_lowercase())
    }
}
