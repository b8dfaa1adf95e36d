//! Syntax errors, with the usual cause of each.

use std::sync::Arc;

use granit_parser::{ErrorKind, ScanError};

use super::limits;
use crate::source::{Diagnostic, Source, Span};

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
    Diagnostic::error(format!("invalid YAML: {}", error.info()))
        .at(&span)
        .help(advice(error.kind(), &source.text))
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
