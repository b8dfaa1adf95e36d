//! Syntax errors, with the usual cause of each.

use std::sync::Arc;

use granit_parser::{ErrorKind, ScanError};

use super::limits;
use crate::source::{Diagnostic, Source, Span, false_space};

/// Kubernetes refuses these too. They mostly mean a binary file, or UTF-16 with no byte order mark.
pub fn refuse_control_characters(source: &Arc<Source>) -> Result<(), Diagnostic> {
    let is_control = |byte: u8| byte < b' ' && !matches!(byte, b'\t' | b'\n' | b'\r');
    let Some(offset) = source.text.bytes().position(is_control) else {
        return Ok(());
    };
    let byte = source.text.as_bytes()[offset];
    let message = format!("invalid YAML: control character {byte:#04x}");
    let help = format!("save the file as UTF-8 text, or write \"\\x{byte:02x}\" in double quotes");
    Err(Diagnostic::error(message)
        .at(&Span::new(source, offset..offset + 1))
        .help(help))
}

pub fn explain(error: &ScanError, source: &Arc<Source>) -> Diagnostic {
    let offset = error.marker().byte_offset().unwrap_or_default();
    let span = Span::new(source, offset..source.text.ceil_char_boundary(offset + 1));
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return limits::too_deep().at(&span);
    }
    let problem = Diagnostic::error(format!("invalid YAML: {}", error.info()));
    match last_false_space(source, offset) {
        Some(cause) => problem.at(&cause).help(RETYPE),
        None => problem.at(&span).help(advice(error.kind(), &source.text)),
    }
}

const RETYPE: &str = "replace it with a plain space, and look for more in this file";

/// Such a key comes from indentation that was pasted. It would be valid YAML, and a tree that has
/// it would match nothing, so that an `error` or a `never` would pass.
pub fn refuse_false_indentation(key: &Span) -> Result<(), Diagnostic> {
    let after_dash = key.text().strip_prefix('-').unwrap_or(key.text());
    let Some(found) = after_dash.chars().next().and_then(false_space) else {
        return Ok(());
    };
    let problem = Diagnostic::error(format!("invalid YAML: a key is indented with {found}"));
    Err(problem.at(key).help(RETYPE))
}

/// The last false space that stands where YAML needs a true one, up to the end of the line of
/// `offset`. The parser often stumbles only on a later line.
fn last_false_space(source: &Arc<Source>, offset: usize) -> Option<Span> {
    let text = &source.text;
    let offset = text.floor_char_boundary(offset);
    let end = text[offset..]
        .find('\n')
        .map_or(text.len(), |newline| offset + newline);
    // One that is further back has been read as part of some text, and is not the cause.
    let start = text[..end]
        .rmatch_indices('\n')
        .nth(2)
        .map_or(0, |(newline, _)| newline);
    for (index, character) in text[start..end].char_indices().rev() {
        if false_space(character).is_none() {
            continue;
        }
        let position = start + index;
        let before = text[..position].rsplit('\n').next().unwrap_or_default();
        if before.ends_with(':') || before.chars().all(|earlier| " -".contains(earlier)) {
            return Some(Span::new(source, position..position + character.len_utf8()));
        }
    }
    None
}

fn advice(kind: &ErrorKind, text: &str) -> &'static str {
    match kind {
        ErrorKind::TabNotAllowed
        | ErrorKind::TabInBlockIndentation
        | ErrorKind::TabInIndentation
        | ErrorKind::TabInPlainScalar
        | ErrorKind::TabAtBlockScalarStart => "indent with spaces, not tabs",
        ErrorKind::UnknownAnchor => {
            "define the `&anchor` earlier in the same document, or quote a `*` that is text"
        }
        ErrorKind::UnclosedQuotedScalar | ErrorKind::DocumentIndicatorInQuotedScalar => {
            "close the quotation marks"
        }
        ErrorKind::UnknownQuotedScalarEscape => "double the backslash, or use single quotes",
        ErrorKind::BomInsideDocument => {
            "remove the byte order mark, which joining two files can leave behind"
        }
        _ if text.lines().any(|line| line.starts_with("<<<<<<< ")) => {
            "resolve the merge conflict in this file"
        }
        ErrorKind::MappingValueNotAllowed | ErrorKind::InvalidColonPlacement => {
            "check the indentation, and quote any value or expression that holds `: `"
        }
        ErrorKind::UnexpectedCharacter { .. } => "quote a value that starts with this character",
        ErrorKind::UnclosedFlowCollection { .. }
        | ErrorKind::MismatchedFlowCollectionEnd { .. }
        | ErrorKind::MisplacedFlowCollectionEnd
        | ErrorKind::ExpectedFlowMappingSeparator
        | ErrorKind::ExpectedFlowSequenceSeparator => {
            "check the brackets and commas; between them, quote any text that holds one of `,[]{}`"
        }
        _ => "check the indentation and the quotation marks on this line and the one before",
    }
}
