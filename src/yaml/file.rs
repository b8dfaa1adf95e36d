//! Bytes to text, in the encodings in which editors save YAML.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use crate::source::{Diagnostic, Source, Span};

const MAX_MEBIBYTES: usize = 128;
pub const MAX_BYTES: usize = MAX_MEBIBYTES << 20;

pub fn read(path: &Path) -> Result<Arc<Source>, Diagnostic> {
    let mut bytes = Vec::new();
    // The size on disk says nothing of a pipe or a device, so the read itself is bounded.
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, &error))?;
    decode(path, bytes)
}

/// The text of bytes that came from elsewhere. `path` names them in messages.
pub fn decode(
    path: impl AsRef<Path>,
    bytes: impl Into<Vec<u8>>,
) -> Result<Arc<Source>, Diagnostic> {
    let path = path.as_ref();
    let mut bytes = bytes.into();
    if bytes.len() > MAX_BYTES {
        return Err(Diagnostic::error(format!(
            "{} is larger than {MAX_MEBIBYTES} MiB",
            path.display()
        ))
        .help("split it into several files"));
    }
    match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => return decode_utf16(path, rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => return decode_utf16(path, rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, ..] => {
            bytes.drain(..3);
        }
        _ => {}
    }
    match String::from_utf8(bytes) {
        Ok(text) => Ok(Source::new(path, text)),
        Err(error) => {
            let offset = error.utf8_error().valid_up_to();
            let source = Source::new(path, String::from_utf8_lossy(error.as_bytes()));
            let end = offset + char::REPLACEMENT_CHARACTER.len_utf8();
            Err(Diagnostic::error("the file is not valid UTF-8")
                .at(&Span::new(&source, offset..end))
                .help("save it as UTF-8"))
        }
    }
}

fn decode_utf16(
    path: &Path,
    bytes: &[u8],
    unit: fn([u8; 2]) -> u16,
) -> Result<Arc<Source>, Diagnostic> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    match char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>() {
        Ok(text) if odd_byte.is_empty() => Ok(Source::new(path, text)),
        _ => Err(Diagnostic::error(format!(
            "{} starts as UTF-16 but is not valid UTF-16",
            path.display()
        ))
        .help("save it as UTF-8")),
    }
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    let reason = match error.kind() {
        io::ErrorKind::NotFound => "there is no such file".to_owned(),
        io::ErrorKind::IsADirectory => "it is a folder".to_owned(),
        _ => error.to_string(),
    };
    Diagnostic::error(format!("cannot read {}: {reason}", path.display()))
}
