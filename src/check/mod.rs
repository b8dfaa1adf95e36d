//! Assertion trees and templates.
