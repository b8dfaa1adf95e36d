//! Paths as tests spell them.

use std::path::{Component, Path, PathBuf};

/// The path without `.` and with each `..` worked out from the text alone, as Chainsaw does. It is
/// never empty.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for component in path.components() {
        match (component, cleaned.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => {
                cleaned.pop();
            }
            _ => cleaned.push(component),
        }
    }
    if cleaned.as_os_str().is_empty() {
        ".".into()
    } else {
        cleaned
    }
}

/// The folder that holds a file.
pub fn folder_of(file: &Path) -> PathBuf {
    clean(file.parent().unwrap_or(file))
}

/// A folder's own name, also where it is spelt `.` or `..`.
pub fn folder_name(folder: &Path) -> String {
    let absolute = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
    let absolute = clean(&absolute);
    let name = absolute.file_name().unwrap_or(absolute.as_os_str());
    name.to_string_lossy().into_owned()
}

/// The name that Chainsaw gives to the test of a folder.
pub fn test_name(folder: &Path) -> String {
    folder_name(folder).to_lowercase().replace('_', "-")
}

/// The way from the current folder to `path`.
pub fn from_here(path: &Path) -> PathBuf {
    let Ok(here) = std::env::current_dir() else {
        return clean(path);
    };
    let there = clean(&here.join(path));
    let shared = here
        .components()
        .zip(there.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = here.components().skip(shared).map(|_| Component::ParentDir);
    clean(
        &up.chain(there.components().skip(shared))
            .collect::<PathBuf>(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cleaning_works_from_the_text() {
        let cases = [
            ("./a/./b/", "a/b"),
            ("a/../..//b", "../b"),
            ("a/..", "."),
            ("", "."),
            ("/../a", "/a"),
        ];
        for (written, cleaned) in cases {
            assert_eq!(
                clean(Path::new(written)).to_str(),
                Some(cleaned),
                "{written}"
            );
        }
    }
}
