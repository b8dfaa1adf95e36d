//! Routes to [`super::library`] the calls that kerf implements, and the loops that it has to count.

use std::collections::BTreeSet;

use cel::common::ast::{CallExpr, EntryExpr, Expr, IdedExpr, LiteralValue};

use super::{MAX_DEPTH, library};
use crate::expr::error::Result;
use crate::expr::limits::too_deep;

/// No expression can spell this name. Its first argument is the function's, with a dot before that
/// of a method.
pub const LIBRARY: &str = "@library";
pub const LOOP: &str = "@loop";

#[derive(Default)]
pub struct Rewriter {
    /// Every name that it has met.
    pub identifiers: BTreeSet<String>,
    /// Those among them that a macro such as `all` declares.
    declared: BTreeSet<String>,
}

/// Names of types and of groups of functions, which are written like variables.
const NOT_VARIABLES: &[&str] = &[
    "base64",
    "bool",
    "bytes",
    "double",
    "dyn",
    "format",
    "google",
    "int",
    "ip",
    "list",
    "lists",
    "map",
    "math",
    "null_type",
    "optional",
    "optional_type",
    "sets",
    "string",
    "strings",
    "type",
    "uint",
];

fn routed(name: &str, arguments: Vec<IdedExpr>) -> Expr {
    let name = IdedExpr {
        id: 0,
        expr: Expr::Literal(LiteralValue::String(name.to_owned().into())),
    };
    Expr::Call(CallExpr {
        func_name: LIBRARY.to_owned(),
        target: None,
        args: [vec![name], arguments].concat(),
    })
}

impl Rewriter {
    pub fn free_variables(&self) -> Vec<String> {
        self.identifiers
            .difference(&self.declared)
            .filter(|name| !NOT_VARIABLES.contains(&name.as_str()))
            .cloned()
            .collect()
    }

    pub fn rewrite(&mut self, node: &mut IdedExpr, depth: usize) -> Result<()> {
        // A chain of operators is as deep as it is long.
        if depth > 2 * MAX_DEPTH {
            return Err(too_deep(2 * MAX_DEPTH));
        }
        let children: Vec<&mut IdedExpr> = match &mut node.expr {
            Expr::Call(call) => call
                .target
                .as_deref_mut()
                .into_iter()
                .chain(&mut call.args)
                .collect(),
            Expr::Comprehension(it) => {
                let declared = [&it.iter_var, &it.accu_var].into_iter();
                self.declared.extend(declared.chain(&it.iter_var2).cloned());
                vec![
                    &mut it.iter_range,
                    &mut it.accu_init,
                    &mut it.loop_cond,
                    &mut it.loop_step,
                    &mut it.result,
                ]
            }
            Expr::List(list) => list.elements.iter_mut().collect(),
            Expr::Map(map) => {
                let mut children = Vec::new();
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        children.extend([&mut entry.key, &mut entry.value]);
                    }
                }
                children
            }
            Expr::Select(select) => vec![&mut select.operand],
            Expr::Ident(name) => {
                self.identifiers
                    .insert(name.trim_start_matches('.').to_owned());
                Vec::new()
            }
            _ => Vec::new(),
        };
        for child in children {
            self.rewrite(child, depth + 1)?;
        }
        match &mut node.expr {
            Expr::Comprehension(it) => {
                it.iter_range.expr = routed(LOOP, vec![std::mem::take(&mut it.iter_range)])
            }
            Expr::Call(call) => {
                if let Some(routed) = Self::route(call) {
                    node.expr = routed;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn route(call: &mut CallExpr) -> Option<Expr> {
        let name = match call.target.as_deref().map(|target| &target.expr) {
            // `.f(x)` is the global function `f`, not a method.
            None => call.func_name.trim_start_matches('.').to_owned(),
            Some(Expr::Ident(space)) if library::has(&format!("{space}.{}", call.func_name)) => {
                format!("{space}.{}", call.func_name)
            }
            Some(_) => format!(".{}", call.func_name),
        };
        if !library::has(&name) {
            return None;
        }
        let mut arguments = Vec::new();
        // The target of `sets.contains` is part of its name. That of a method is an argument.
        if let Some(target) = call.target.take()
            && name.starts_with('.')
        {
            arguments.push(*target);
        }
        arguments.append(&mut call.args);
        Some(routed(&name, arguments))
    }
}
