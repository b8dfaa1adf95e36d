//! Report formats, the file that each goes to, and the collecting of a run for one.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::junit::{Grain, Junit};
use super::{Policy, Reporter, cut_short, json, kuttl, stand_in};
use crate::clock::Moment;
use crate::event::{Event, EventKind, TestResult};
use crate::source::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Json,
    Junit(Grain),
    Kuttl(kuttl::Shape),
}

impl Format {
    pub fn named(name: &str) -> Result<Self, Diagnostic> {
        let kuttl = |is_json, has_steps| Ok(Self::Kuttl(kuttl::Shape { is_json, has_steps }));
        match name {
            "KUTTL-JSON" => kuttl(true, true),
            "KUTTL-JSON-TEST" => kuttl(true, false),
            "KUTTL-XML" => kuttl(false, true),
            "KUTTL-XML-TEST" => kuttl(false, false),
            "JSON" => Ok(Self::Json),
            "XML" | "JUNIT-TEST" => Ok(Self::Junit(Grain::Test)),
            "JUNIT-STEP" => Ok(Self::Junit(Grain::Step)),
            "JUNIT-OPERATION" => Ok(Self::Junit(Grain::Operation)),
            _ => Err(
                Diagnostic::error(format!("`{name}` is not a report format"))
                    .help("use JSON, XML, JUNIT-TEST, JUNIT-STEP or JUNIT-OPERATION"),
            ),
        }
    }
}

/// A report to write.
#[derive(Debug)]
pub struct Destination {
    format: Format,
    name: String,
    pub(super) path: PathBuf,
}

impl Destination {
    /// A file of its own for each format. A lone format takes `name` as it is, if that has an
    /// extension.
    pub fn plan(formats: &[Format], folder: &Path, name: &str) -> Vec<Self> {
        let mut formats = formats.to_vec();
        formats.sort();
        formats.dedup();
        let several_xml = formats
            .iter()
            .filter(|format| matches!(format, Format::Junit(_)))
            .count()
            > 1;
        let stem = name
            .strip_suffix(".xml")
            .or(name.strip_suffix(".json"))
            .unwrap_or(name);
        let plan = formats.iter().map(|&format| {
            let file = match format {
                _ if formats.len() == 1 && Path::new(name).extension().is_some() => name.to_owned(),
                Format::Json => format!("{stem}.json"),
                Format::Junit(Grain::Step) if several_xml => format!("{stem}-step.xml"),
                Format::Junit(Grain::Operation) if several_xml => format!("{stem}-operation.xml"),
                Format::Junit(_) => format!("{stem}.xml"),
                Format::Kuttl(shape) if formats.len() == 1 => {
                    format!("{stem}.{}", shape.extension())
                }
                Format::Kuttl(shape) if shape.has_steps => {
                    format!("{stem}-kuttl.{}", shape.extension())
                }
                Format::Kuttl(shape) => format!("{stem}-kuttl-test.{}", shape.extension()),
            };
            Self {
                format,
                name: stem.to_owned(),
                path: folder.join(file),
            }
        });
        plan.collect()
    }

    pub fn exists(&self) -> bool {
        self.path.exists() && self.can_be_rewritten()
    }

    /// A pipe or a device must get one document only, and `/dev/stdout` may lead to a plain file.
    fn can_be_rewritten(&self) -> bool {
        let is_special = self.path.metadata().is_ok_and(|file| !file.is_file());
        let is_a_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
            .iter()
            .any(|start| self.path.starts_with(start));
        !is_special && !is_a_descriptor
    }

    pub(super) fn reporter(self, policy: Arc<Policy>) -> Box<dyn Reporter> {
        let document: Box<dyn Document> = match self.format {
            Format::Json => Box::new(json::Json::new(policy)),
            Format::Junit(grain) => Box::new(Junit::new(grain, policy)),
            Format::Kuttl(shape) => Box::new(kuttl::Kuttl::new(shape, policy)),
        };
        Box::new(Collector {
            destination: self,
            document,
            started: Moment::now(),
        })
    }
}

/// Creates the file, and its folder if need be.
pub fn create(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    File::create(path)
}

/// A report in the making, which keeps of each result only what it will write.
pub trait Document: Send {
    fn add(&mut self, result: &TestResult, at: Moment);

    fn clear(&mut self);

    fn write(
        &mut self,
        name: &str,
        started: Moment,
        ended: Moment,
        out: &mut dyn Write,
    ) -> io::Result<()>;
}

struct Collector {
    destination: Destination,
    document: Box<dyn Document>,
    started: Moment,
}

impl Reporter for Collector {
    /// Puts a failed report in place, so that a run that is killed does not leave an earlier run's
    /// green one.
    fn start(&mut self) -> io::Result<()> {
        if self.destination.can_be_rewritten() {
            self.broken(&stand_in(cut_short()));
            // The place may yet be made by the run's own set-up. If it is not, the last write says
            // so.
            let _ = self.finish();
            self.document.clear();
        }
        Ok(())
    }

    fn handle(&mut self, event: &Event) -> io::Result<()> {
        match &event.kind {
            EventKind::RunStarted { .. } => self.started = event.at,
            EventKind::TestFinished { result } => self.document.add(result, event.at),
            _ => {}
        }
        Ok(())
    }

    fn broken(&mut self, stand_in: &TestResult) {
        self.document.add(stand_in, Moment::now());
    }

    fn finish(&mut self) -> io::Result<()> {
        let mut out = BufWriter::new(create(&self.destination.path)?);
        self.document.write(
            &self.destination.name,
            self.started,
            Moment::now(),
            &mut out,
        )?;
        out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(formats: &str, name: &str) -> String {
        let formats: Vec<Format> = formats
            .split(',')
            .map(|format| Format::named(format).unwrap())
            .collect();
        let plan = Destination::plan(&formats, Path::new(""), name);
        plan.iter()
            .map(|file| file.path.to_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn no_two_formats_share_a_file() {
        assert_eq!(files("JUNIT-STEP", "r"), "r.xml");
        assert_eq!(files("JSON", "r.txt"), "r.txt");
        assert_eq!(files("XML,JUNIT-TEST", "r.txt"), "r.txt");
        assert_eq!(files("JUNIT-STEP,JSON", "r.xml"), "r.json r.xml");
        assert_eq!(
            files("JUNIT-OPERATION,JUNIT-STEP,XML", "v1.34"),
            "v1.34.xml v1.34-step.xml v1.34-operation.xml"
        );
    }
}
