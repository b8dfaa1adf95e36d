//! Locking that outlives a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A test that panicked must not take the others with it, so poison is ignored.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
