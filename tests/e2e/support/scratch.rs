//! A folder for one test's files, beside a home and a state folder of its own.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Kerf, Outcome, dedent};

pub struct Scratch {
    top: tempfile::TempDir,
}

#[allow(dead_code, reason = "each test program uses a part")]
impl Scratch {
    pub fn new() -> Self {
        let top = tempfile::Builder::new()
            .prefix("kerf-e2e-")
            .tempdir_in(std::env::temp_dir().canonicalize().unwrap());
        let scratch = Self { top: top.unwrap() };
        for folder in ["work", "home", "kerf", "tmp"] {
            std::fs::create_dir(scratch.beside(folder)).unwrap();
        }
        scratch
    }

    /// Starts with a copy of a folder's files.
    pub fn copy_of(folder: &Path) -> Self {
        let scratch = Self::new();
        for entry in walkdir::WalkDir::new(folder) {
            let entry = entry.unwrap();
            let copy = scratch.path(entry.path().strip_prefix(folder).unwrap());
            if entry.file_type().is_dir() {
                std::fs::create_dir_all(copy).unwrap();
            } else {
                std::fs::copy(entry.path(), copy).unwrap();
            }
        }
        scratch
    }

    /// Starts with a copy of this folder of `tests/e2e/files`.
    pub fn with_files(name: &str) -> Self {
        Self::copy_of(&super::in_repository("tests/e2e/files").join(name))
    }

    /// Replaces a placeholder, such as `__GROUP__`, in every file that has it.
    pub fn fill(&self, placeholder: &str, value: &str) -> &Self {
        for entry in walkdir::WalkDir::new(self.path("")) {
            let path = entry.unwrap().into_path();
            // Folders and binary files cannot be read as text, and have no placeholders.
            if let Ok(text) = std::fs::read_to_string(&path)
                && text.contains(placeholder)
            {
                std::fs::write(path, text.replace(placeholder, value)).unwrap();
            }
        }
        self
    }

    /// A path in the folder in which kerf runs.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.beside("work").join(name)
    }

    /// A path outside that folder. `home` is kerf's HOME, `kerf` its KERF_HOME and `tmp` its
    /// TMPDIR.
    pub fn beside(&self, name: impl AsRef<Path>) -> PathBuf {
        self.top.path().join(name)
    }

    /// Writes text, less the indentation that its lines share.
    pub fn file(&self, name: impl AsRef<Path>, text: impl AsRef<str>) -> &Self {
        self.bytes(name, dedent(text.as_ref()))
    }

    pub fn bytes(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    /// Writes a shell script that can be run.
    pub fn program(&self, name: impl AsRef<Path>, script: impl AsRef<str>) -> &Self {
        self.bytes(&name, format!("#!/bin/sh\n{}", dedent(script.as_ref())));
        std::fs::set_permissions(self.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Writes `NAME/kerf-test.yaml`: a test called NAME with this `spec`.
    pub fn spec(&self, name: &str, spec: impl AsRef<str>) -> &Self {
        let head = format!(
            "apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\nmetadata:\n  name: {name}\nspec:\n"
        );
        self.bytes(
            Path::new(name).join("kerf-test.yaml"),
            head + &indented(spec.as_ref()),
        )
    }

    /// The same, for one step whose `try` is this list of operations.
    pub fn test(&self, name: &str, operations: impl AsRef<str>) -> &Self {
        self.spec(
            name,
            format!(
                "timeouts: {{apply: 30s, exec: 1m}}\nsteps:\n- try:\n{}",
                indented(operations.as_ref())
            ),
        )
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        let path = self.path(name);
        String::from_utf8(
            std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display())),
        )
        .unwrap()
    }

    pub fn has(&self, name: impl AsRef<Path>) -> bool {
        self.path(name).exists()
    }

    /// Waits for a script to write a whole line to a file, and gives the file's text without the
    /// last newline.
    #[track_caller]
    pub fn await_line(&self, name: &str) -> String {
        let is_written =
            || std::fs::read(self.path(name)).is_ok_and(|content| content.ends_with(b"\n"));
        super::until(&format!("{name} is written"), is_written);
        self.read(name).trim_end().to_owned()
    }

    /// `kerf test` with these words on the shared control plane. It does not wait for namespaces to
    /// go.
    pub fn run(&self, words: &str) -> Outcome {
        self.kerf(["test", "--fast-namespace-deletion"])
            .args(words.split_whitespace())
            .on_cluster()
            .run()
    }

    /// `kerf` with these words, and no cluster.
    pub fn offline(&self, words: &str) -> Outcome {
        self.kerf(words.split_whitespace()).run()
    }

    /// Writes `.kerf.yaml` with this `spec`.
    pub fn configuration(&self, spec: impl AsRef<str>) -> &Self {
        let head = "apiVersion: chainsaw.kyverno.io/v1alpha2\nkind: Configuration\nmetadata: {name: own}\nspec:\n";
        self.bytes(".kerf.yaml", head.to_owned() + &indented(spec.as_ref()))
    }

    /// The words that scripts have appended to `$LOG` since the last call.
    pub fn logged(&self) -> String {
        let log = std::fs::read_to_string(self.beside("log")).unwrap_or_default();
        std::fs::write(self.beside("log"), "").unwrap();
        log.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn kubeconfig(&self, cluster: &Value, user: &Value) -> PathBuf {
        let path = self.beside(super::unique("kubeconfig"));
        let config = json!({
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "clusters": [{"name": "it", "cluster": cluster}],
            "users": [{"name": "it", "user": user}],
        });
        std::fs::write(&path, config.to_string()).unwrap();
        path
    }

    /// The binary with these arguments, in this folder, with no cluster unless it is given one.
    pub fn kerf(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Kerf {
        Kerf::new(self).args(args)
    }
}

fn indented(text: &str) -> String {
    dedent(text)
        .lines()
        .map(|line| format!("  {line}\n"))
        .collect()
}
