//! What an operation's `file` names: a path, a glob, a built-in file, or text from a URL.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use glob::{MatchOptions, Pattern};

use super::path::{clean, folder_of};
use super::{builtin, kuttl};
use crate::source::{Diagnostic, Source, Span, closest};
use crate::sync::locked;
use crate::yaml::{self, Dialect, Node, NodeKind};

/// Parses each file once for as long as its text stays the same. Clones share what was parsed.
#[derive(Clone, Debug, Default)]
pub struct Files(Arc<Mutex<HashMap<PathBuf, Parsed>>>);

#[derive(Clone, Debug)]
struct Parsed {
    source: Arc<Source>,
    objects: Arc<[Node]>,
}

impl Files {
    /// Whether `file` has to be downloaded and given to [`Files::parse`].
    pub fn is_url(file: &str) -> bool {
        file.starts_with("http://") || file.starts_with("https://")
    }

    /// The documents of every file that `file` names from `folder`, with each `List` replaced by
    /// its items. `place` is where `file` was written.
    pub fn load(&self, folder: &Path, file: &str, place: &Span) -> Result<Arc<[Node]>, Diagnostic> {
        self.objects_of_all(folder, file)
            .map_err(|problem| problem.or_at(place))
    }

    fn objects_of_all(&self, folder: &Path, file: &str) -> Result<Arc<[Node]>, Diagnostic> {
        let sources = Self::read(folder, file)?;
        if let [only] = &sources[..] {
            return self.objects(only);
        }
        let mut objects = Vec::new();
        for source in &sources {
            objects.extend_from_slice(&self.objects(source)?);
        }
        Ok(objects.into())
    }

    /// Like [`Files::load`], for what was downloaded from `url`.
    pub fn parse(
        &self,
        url: &str,
        bytes: Vec<u8>,
        place: &Span,
    ) -> Result<Arc<[Node]>, Diagnostic> {
        yaml::decode(url, bytes)
            .and_then(|source| self.objects(&source))
            .map_err(|problem| problem.or_at(place))
    }

    /// The text of each file that `file` names, of which there is at least one.
    pub(super) fn read(folder: &Path, file: &str) -> Result<Vec<Arc<Source>>, Diagnostic> {
        match file.strip_prefix(builtin::PREFIX) {
            Some(path) => built_in(path),
            None => on_disk(folder, file)?
                .iter()
                .map(|path| yaml::read(path))
                .collect(),
        }
    }

    /// The text is compared, not the time stamp: a script can rewrite a file within one tick of
    /// that clock.
    pub fn objects(&self, source: &Arc<Source>) -> Result<Arc<[Node]>, Diagnostic> {
        let known = locked(&self.0).get(&source.path).cloned();
        if let Some(known) = known.filter(|known| known.source.text == source.text) {
            return Ok(known.objects);
        }
        let documents = yaml::parse(source, Dialect::Resource)?;
        if documents.is_empty() {
            return Err(
                Diagnostic::error(format!("{} holds no document", source.path.display()))
                    .help("write an object in it, or remove the operation"),
            );
        }
        let objects: Arc<[Node]> = documents.iter().flat_map(Self::unlist).cloned().collect();
        if let Some(stray) = objects
            .iter()
            .find(|object| !matches!(object.kind, NodeKind::Map(_)))
        {
            return Err(super::field::mismatch(stray, "a map"));
        }
        if let Some(foreign) = objects.iter().find(|object| kuttl::is_own(object)) {
            return Err(kuttl::misplaced(foreign, None));
        }
        locked(&self.0).insert(
            source.path.clone(),
            Parsed {
                source: source.clone(),
                objects: objects.clone(),
            },
        );
        Ok(objects)
    }

    /// The items of a `List`, or else the document itself.
    pub fn unlist(document: &Node) -> &[Node] {
        let is_list = document
            .get("kind")
            .and_then(Node::as_str)
            .is_some_and(|kind| kind.ends_with("List"));
        match document.get("items").map(|items| &items.kind) {
            Some(NodeKind::List(items)) if is_list => items,
            _ => std::slice::from_ref(document),
        }
    }
}

const WITHIN_A_NAME: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

fn built_in(path: &str) -> Result<Vec<Arc<Source>>, Diagnostic> {
    let pattern = Pattern::new(&from_go_glob(path)).map_err(|error| bad_glob(path, &error))?;
    let named = |name: &str| format!("{}{name}", builtin::PREFIX);
    let files = builtin::files();
    let matching = files
        .iter()
        .filter(|(name, _)| pattern.matches_with(name, WITHIN_A_NAME));
    let sources: Vec<_> = matching
        .map(|(name, text)| Source::new(named(name), *text))
        .collect();
    if sources.is_empty() {
        let help = match closest(path, files.iter().map(|(name, _)| *name)) {
            Some(meant) => format!("did you mean `{}`?", named(meant)),
            None => {
                "`kerf export assertions FOLDER` writes out the files that are built in".to_owned()
            }
        };
        return Err(
            Diagnostic::error(format!("{} is not built into kerf", named(path))).help(help),
        );
    }
    Ok(sources)
}

fn on_disk(folder: &Path, file: &str) -> Result<Vec<PathBuf>, Diagnostic> {
    let path = clean(&folder.join(file));
    if path.exists() {
        return Ok(vec![path]);
    }
    if !file.contains(['*', '?', '[', '\\']) {
        return Err(missing(&path));
    }
    let pattern =
        clean(&Path::new(&Pattern::escape(&folder.to_string_lossy())).join(from_go_glob(file)));
    let matches = glob::glob_with(&pattern.to_string_lossy(), WITHIN_A_NAME)
        .map_err(|error| bad_glob(file, &error))?;
    let paths = matches.collect::<Result<Vec<_>, _>>().map_err(|error| {
        Diagnostic::error(format!(
            "cannot read {}: {}",
            error.path().display(),
            error.error()
        ))
    })?;
    if paths.is_empty() {
        return Err(
            Diagnostic::error(format!("no file matches {}", path.display()))
                .help("paths start at the test's folder"),
        );
    }
    Ok(paths)
}

/// The error for a file that is not there, with a neighbour that may have been meant.
pub(super) fn missing(path: &Path) -> Diagnostic {
    let mut neighbours = Vec::new();
    if let Ok(entries) = std::fs::read_dir(folder_of(path)) {
        for entry in entries.flatten() {
            neighbours.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    neighbours.sort_unstable();
    Diagnostic::error(format!(
        "cannot read {}: there is no such file",
        path.display()
    ))
    .help("paths start at the test's folder")
    .suggest(
        &path.file_name().unwrap_or_default().to_string_lossy(),
        neighbours.iter().map(String::as_str),
    )
}

fn bad_glob(file: &str, error: &glob::PatternError) -> Diagnostic {
    Diagnostic::error(format!("`{file}` is not a valid glob: {}", error.msg))
        .help("close each `[`, or write `\\[` for the character itself")
}

/// In Go's globs `**` is `*`, a class is negated by `^`, and a backslash quotes a character.
fn from_go_glob(glob: &str) -> String {
    let mut pattern = String::new();
    let mut characters = glob.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                let quoted = characters.next().unwrap_or('\\');
                pattern.push_str(&Pattern::escape(&quoted.to_string()));
            }
            '*' if pattern.ends_with('*') => {}
            '^' if pattern.ends_with('[') => pattern.push('!'),
            _ => pattern.push(character),
        }
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(files: &Files, folder: &Path, file: &str) -> Result<String, Diagnostic> {
        let place = Span::new(&Source::new("test.yaml", file), 0..file.len());
        let objects = files.load(folder, file, &place)?;
        Ok(objects
            .iter()
            .map(|object| object.to_value()["name"].text().to_owned())
            .collect::<Vec<_>>()
            .join(" "))
    }

    #[test]
    fn globs_are_gos_and_the_folder_is_not_one() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("odd [é] name");
        std::fs::create_dir_all(folder.join("deep")).unwrap();
        std::fs::write(
            folder.join("b.yaml"),
            "kind: List\nitems: [{name: b1}, {name: b2}]",
        )
        .unwrap();
        std::fs::write(folder.join("a.yaml"), "name: a1\n---\nname: a2").unwrap();
        std::fs::write(folder.join("deep/c.yaml"), "name: c").unwrap();
        let names = |file| names(&Files::default(), &folder, file);
        assert_eq!(names("**.yaml").unwrap(), "a1 a2 b1 b2");
        assert_eq!(names("[^a].y?ml").unwrap(), "b1 b2");
        assert_eq!(names("**/*.yaml").unwrap(), "c");
        assert_eq!(names("nowhere/../a.yaml").unwrap(), "a1 a2");
        assert!(
            names("*.json")
                .unwrap_err()
                .to_string()
                .contains("no file matches")
        );
        assert!(
            names("[a.yaml")
                .unwrap_err()
                .to_string()
                .contains("not a valid glob")
        );
        assert!(
            names("a.yml")
                .unwrap_err()
                .to_string()
                .contains("did you mean `a.yaml`?")
        );
        assert!(
            names("kerf:lifecycles/pod.yml")
                .unwrap_err()
                .to_string()
                .contains("did you mean `kerf:lifecycles/pod.yaml`?")
        );
    }

    #[test]
    fn a_file_is_parsed_again_only_when_its_text_changes() {
        let folder = tempfile::tempdir().unwrap();
        let files = Files::default();
        let place = Span::new(&Source::new("test.yaml", ""), 0..0);
        let write = |text| std::fs::write(folder.path().join("a.yaml"), text).unwrap();
        let load = || files.load(folder.path(), "a.yaml", &place).unwrap();
        write("name: one");
        assert!(Arc::ptr_eq(&load(), &load()));
        write("name: two");
        assert_eq!(names(&files, folder.path(), "a.yaml").unwrap(), "two");
        write("# nothing");
        assert!(
            names(&files, folder.path(), "a.yaml")
                .unwrap_err()
                .to_string()
                .contains("holds no document")
        );
    }
}
