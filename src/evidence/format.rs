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
use crate::timeline::{LogLine, OperatorRecord, Stream, StreamScope};
use crate::value::Value;

/// Raised by any change that an older kerf would misread. Each version keeps a sample in
/// `tests/data/evidence`.
const VERSION: u64 = 1;
const INDEX: &str = "evidence.json";
pub const OBJECTS: &str = "objects";
pub const LOGS: &str = "logs";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Index {
    format: u64,
    kerf: String,
    #[serde(flatten)]
    about: About,
    streams: Vec<Filed<StreamScope>>,
    logs: Vec<Filed<LogSource>>,
    /// The file of each of the operators, in their order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    operator_logs: Vec<String>,
}

/// The part of the index that every format has.
#[derive(Deserialize)]
struct Header {
    format: u64,
}

#[derive(Serialize, Deserialize)]
struct Filed<T> {
    #[serde(flatten)]
    source: T,
    /// The format spells "no file" as an empty name.
    file: String,
}

/// Creates the files of one folder, each under a name of its own.
struct Files<'a> {
    folder: &'a Path,
    taken: HashSet<String>,
}

impl Files<'_> {
    /// Gives the file's path within the folder.
    fn create(
        &mut self,
        subfolder: &str,
        name: &str,
        extension: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<String> {
        let stem = format!("{subfolder}/{}", slug(name));
        let mut file = format!("{stem}.{extension}");
        let mut number = 1;
        while !self.taken.insert(file.clone()) {
            number += 1;
            file = format!("{stem}-{number}.{extension}");
        }
        fs::create_dir_all(self.folder.join(subfolder))?;
        let mut writer = BufWriter::new(File::create(self.folder.join(&file))?);
        fill(&mut writer)?;
        writer.flush()?;
        Ok(file)
    }

    fn add_stream(&mut self, stream: &Stream) -> io::Result<Filed<StreamScope>> {
        let source = stream.scope.clone();
        // An empty stream is proof of absence, but needs no file.
        if stream.entries.is_empty() {
            let file = String::new();
            return Ok(Filed { source, file });
        }
        let file = self.create(OBJECTS, &source.kind, "jsonl", |writer| {
            for entry in &stream.entries {
                serde_json::to_writer(&mut *writer, entry)?;
                writeln!(writer)?;
            }
            Ok(())
        })?;
        Ok(Filed { source, file })
    }

    fn add_log(&mut self, log: &Log) -> io::Result<Filed<LogSource>> {
        let source = log.source.clone();
        let name = format!("{}-{}", source.pod, source.container);
        let extension = if source.previous {
            "previous.log"
        } else {
            "log"
        };
        let file = self.create(LOGS, &name, extension, |writer| {
            writer.write_all(log.text.as_bytes())
        })?;
        Ok(Filed { source, file })
    }

    fn add_operator_log(&mut self, operator: &OperatorRecord) -> io::Result<String> {
        self.create(LOGS, &operator.name, "operator.log", |writer| {
            for line in &operator.log {
                writeln!(writer, "{} {}", line.at.0, line.text)?;
            }
            Ok(())
        })
    }
}

/// The index is written last, so a folder that has one is whole.
pub fn write(folder: &Path, evidence: &Evidence) -> io::Result<()> {
    let mut files = Files {
        folder,
        taken: HashSet::new(),
    };
    let mut index = Index {
        format: VERSION,
        kerf: env!("CARGO_PKG_VERSION").to_owned(),
        about: evidence.about.clone(),
        streams: Vec::new(),
        logs: Vec::new(),
        operator_logs: Vec::new(),
    };
    for stream in &evidence.streams {
        index.streams.push(files.add_stream(stream)?);
    }
    for log in &evidence.logs {
        index.logs.push(files.add_log(log)?);
    }
    for operator in &evidence.about.operators {
        index.operator_logs.push(files.add_operator_log(operator)?);
    }
    let text = serde_json::to_string_pretty(&index)? + "\n";
    fs::write(folder.join(INDEX), text)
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
    let operators = evidence.about.operators.iter_mut();
    for (operator, file) in operators.zip(index.operator_logs) {
        let text = read(folder, &file)?;
        operator.log = text.lines().filter_map(LogLine::parse).collect();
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
        .chain(index["operatorLogs"].items().iter().map(Value::text))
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
