//! A store of compiled texts that is shared by all threads and does not grow without end.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use super::error::Result;

/// Longer texts are seldom repeated, and would let the cache hold much memory.
const MAX_KEY_BYTES: usize = 16 << 10;

pub struct Cache<T> {
    capacity: usize,
    entries: RwLock<BTreeMap<Box<str>, T>>,
}

impl<T: Clone> Cache<T> {
    pub const fn new(capacity: usize) -> Self {
        Self {
            capacity,
            entries: RwLock::new(BTreeMap::new()),
        }
    }

    fn get(&self, text: &str) -> Option<T> {
        let entries = self.entries.read().unwrap_or_else(PoisonError::into_inner);
        entries.get(text).cloned()
    }

    pub fn get_or_compile(&self, text: &str, compile: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(known) = self.get(text) {
            return Ok(known);
        }
        let compiled = compile()?;
        if text.len() <= MAX_KEY_BYTES {
            let mut entries = self.entries.write().unwrap_or_else(PoisonError::into_inner);
            // Few runs fill it, so starting afresh serves as well as tracking what was used last.
            if entries.len() >= self.capacity {
                entries.clear();
            }
            entries.insert(text.into(), compiled.clone());
        }
        Ok(compiled)
    }
}
