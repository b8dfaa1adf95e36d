//! The files of `assertions/`, which are built into the binary and named `kerf:PATH`.

use include_dir::{Dir, DirEntry, include_dir};

pub const PREFIX: &str = "kerf:";

static ASSERTIONS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assertions");

/// Each file's path below `assertions/` and its text, in the order of the paths.
pub fn files() -> Vec<(&'static str, &'static str)> {
    let mut files = Vec::new();
    let mut folders = vec![&ASSERTIONS];
    while let Some(folder) = folders.pop() {
        for entry in folder.entries() {
            match entry {
                DirEntry::Dir(inner) => folders.push(inner),
                DirEntry::File(file) => {
                    if let (Some(path), Some(text)) = (file.path().to_str(), file.contents_utf8()) {
                        files.push((path, text));
                    }
                }
            }
        }
    }
    files.sort_unstable();
    files
}
