//! Evidence to the files of one folder, and back.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use super::store::slug;
use super::{About, Evidence};
use crate::source::Diagnostic;
use crate::timeline::diagnosis::{Log, LogSource};
use crate::timeline::{Stream, StreamScope};
use crate::value::Value;

/// Raised by any change that an older kerf would misread. Each version keeps a sample in
/// `tests/data/evidence`.
const VERSION: u64 = 1;
const INDEX: &str = "evidence.json";
pub const OBJECTS: &str = "objects";
pub const LOGS: &str = "logs";

#[derive(Serialize, Deserialize)]
struct Index {
    format: u64,
    kerf: String,
    #[serde(flatten)]
    about: About,
    streams: Vec<Filed<StreamScope>>,
    logs: Vec<Filed<LogSource>>,
}

#[derive(Serialize, Deserialize)]
struct Filed<T> {
    #[serde(flatten)]
    source: T,
    file: String,
}

/// The index is written last, so a folder that has one is whole.
pub fn write(folder: &Path, evidence: &Evidence) -> io::Result<()> {
    let mut taken = HashSet::new();
    let mut create =
        |subfolder: &str, name: &str, extension: &str| -> io::Result<(String, BufWriter<File>)> {
            let stem = format!("{subfolder}/{}", slug(name));
            let mut file = format!("{stem}.{extension}");
            let mut number = 1;
            while !taken.insert(file.clone()) {
                number += 1;
                file = format!("{stem}-{number}.{extension}");
            }
            fs::create_dir_all(folder.join(subfolder))?;
            Ok((
                file.clone(),
                BufWriter::new(File::create(folder.join(file))?),
            ))
        };
    let mut streams = Vec::new();
    for Stream { scope, entries } in &evidence.streams {
        // An empty stream is proof of absence, but needs no file.
        if entries.is_empty() {
            streams.push(Filed {
                source: scope.clone(),
                file: String::new(),
            });
            continue;
        }
        let (file, mut writer) = create(OBJECTS, &scope.kind, "jsonl")?;
        for entry in entries {
            serde_json::to_writer(&mut writer, entry)?;
            writer.write_all(b"\n")?;
        }
        writer.flush()?;
        streams.push(Filed {
            source: scope.clone(),
            file,
        });
    }
    let mut logs = Vec::new();
    for Log { source, text } in &evidence.logs {
        let extension = if source.previous {
            "previous.log"
        } else {
            "log"
        };
        let (file, mut writer) = create(
            LOGS,
            &format!("{}-{}", source.pod, source.container),
            extension,
        )?;
        writer
            .write_all(text.as_bytes())
            .and_then(|()| writer.flush())?;
        logs.push(Filed {
            source: source.clone(),
            file,
        });
    }
    let kerf = env!("CARGO_PKG_VERSION").to_owned();
    let index = Index {
        format: VERSION,
        kerf,
        about: evidence.about.clone(),
        streams,
        logs,
    };
    fs::write(
        folder.join(INDEX),
        serde_json::to_string_pretty(&index)? + "\n",
    )
}

/// Reads the evidence in a folder, given the folder or a file in it.
pub fn load(path: &Path) -> Result<Evidence, Diagnostic> {
    let folder = if path.is_file() {
        path.parent().unwrap_or(path)
    } else {
        path
    };
    if !folder.join(INDEX).is_file() {
        return Err(not_evidence(folder));
    }
    let text = read(folder, INDEX)?;
    let damaged = |file: &str, line: usize, error: serde_json::Error| {
        Diagnostic::error(format!("{}:{line} is damaged", folder.join(file).display()))
            .detail(error.to_string())
            .help("run the test again to record it anew")
    };
    #[derive(Deserialize)]
    struct Header {
        format: u64,
    }
    let Header { format } =
        serde_json::from_str(&text).map_err(|error| damaged(INDEX, error.line(), error))?;
    if format != VERSION {
        let message = format!(
            "{} is evidence of format {format}, and this kerf reads format {VERSION}",
            folder.display()
        );
        return Err(Diagnostic::error(message).help("use the kerf that wrote it, or a newer one"));
    }
    let index: Index =
        serde_json::from_str(&text).map_err(|error| damaged(INDEX, error.line(), error))?;
    let mut evidence = Evidence {
        about: index.about,
        ..Evidence::default()
    };
    for Filed {
        source: scope,
        file,
    } in index.streams
    {
        let text = if file.is_empty() {
            String::new()
        } else {
            read(folder, &file)?
        };
        let entries = text.lines().zip(1..).map(|(line, number)| {
            serde_json::from_str(line).map_err(|error| damaged(&file, number, error))
        });
        evidence.streams.push(Stream {
            scope,
            entries: entries.collect::<Result<_, _>>()?,
        });
    }
    for Filed { source, file } in index.logs {
        evidence.logs.push(Log {
            source,
            text: read(folder, &file)?,
        });
    }
    Ok(evidence)
}

/// The index of a folder and the files that it names.
pub fn files(folder: &Path) -> Vec<String> {
    let index: Value = read(folder, INDEX)
        .ok()
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default();
    let named = index["streams"]
        .items()
        .iter()
        .chain(index["logs"].items())
        .map(|filed| filed["file"].text());
    named
        .filter(|file| !file.is_empty() && stays_inside(file))
        .chain([INDEX])
        .map(str::to_owned)
        .collect()
}

fn stays_inside(file: &str) -> bool {
    Path::new(file)
        .components()
        .all(|component| matches!(component, Component::Normal(_)))
}

fn read(folder: &Path, file: &str) -> Result<String, Diagnostic> {
    if !stays_inside(file) {
        return Err(Diagnostic::error(format!(
            "{} names `{file}`, which is outside its folder",
            folder.join(INDEX).display()
        )));
    }
    let path = folder.join(file);
    fs::read_to_string(&path)
        .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))
}

fn not_evidence(folder: &Path) -> Diagnostic {
    let children = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|child| child.path());
    let mut inside: Vec<String> = children
        .filter(|child| child.join(INDEX).is_file())
        .map(|child| child.display().to_string())
        .collect();
    inside.sort();
    let problem = Diagnostic::error(format!(
        "{} is not the evidence of a test: it has no {INDEX}",
        folder.display()
    ));
    if inside.is_empty() {
        problem.help(
            "name a folder that `kerf test` or `kerf record` wrote, such as kerf-evidence/NAME",
        )
    } else {
        problem.help(format!("name one of these:\n{}", inside.join("\n")))
    }
}
