//! Limits that keep a small file from growing into a tree that exhausts the stack or the memory.

use crate::source::Diagnostic;

pub const MAX_DEPTH: usize = 200;
const MAX_VALUES: usize = 10_000_000;
const MAX_ALIASED_VALUES: usize = 1_000_000;
const MAX_ALIASED_MEBIBYTES: usize = 64;

/// The measures of a tree with its aliases written out.
#[derive(Clone, Copy, Default)]
pub struct Size {
    values: usize,
    bytes: usize,
    depth: usize,
}

impl Size {
    pub const EMPTY_COLLECTION: Self = Self {
        values: 1,
        bytes: 0,
        depth: 1,
    };

    pub fn of_scalar(text: &str) -> Self {
        Self {
            values: 1,
            bytes: text.len(),
            depth: 0,
        }
    }

    pub fn add_child(&mut self, child: Self) {
        self.values += child.values;
        self.bytes += child.bytes;
        self.depth = self.depth.max(child.depth + 1);
    }
}

/// What one file has used so far.
#[derive(Default)]
pub struct SizeLimiter {
    written_values: usize,
    aliased: Size,
}

impl SizeLimiter {
    /// Counts a value that is written out inside `depth` collections, itself included.
    pub fn spend_value(&mut self, depth: usize) -> Result<(), Diagnostic> {
        self.written_values += 1;
        if self.written_values > MAX_VALUES {
            let message = format!("the file holds more than {MAX_VALUES} values");
            return Err(Diagnostic::error(message).help("split it into several files"));
        }
        check_depth(depth)
    }

    /// Counts what an alias inside `depth` collections stands for.
    pub fn spend_alias(&mut self, size: Size, depth: usize) -> Result<(), Diagnostic> {
        self.aliased.add_child(size);
        if self.aliased.values > MAX_ALIASED_VALUES
            || self.aliased.bytes > MAX_ALIASED_MEBIBYTES << 20
        {
            let limit =
                format!("{MAX_ALIASED_VALUES} values or {MAX_ALIASED_MEBIBYTES} MiB of text");
            let problem = Diagnostic::error("the aliases in this file expand to too much")
                .detail(format!("the limit is {limit}"))
                .help("look for anchors that repeat aliases of other anchors");
            return Err(problem);
        }
        check_depth(depth + size.depth)
    }
}

fn check_depth(depth: usize) -> Result<(), Diagnostic> {
    if depth > MAX_DEPTH {
        return Err(too_deep());
    }
    Ok(())
}

pub fn too_deep() -> Diagnostic {
    Diagnostic::error(format!(
        "lists and maps are nested more than {MAX_DEPTH} levels deep"
    ))
    .help("flatten the document, or look for brackets that are never closed")
}
