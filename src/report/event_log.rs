//! The event stream as JSON lines, each written as it happens.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use super::{Reporter, files};
use crate::event::Event;

pub struct EventLog {
    path: PathBuf,
    file: Option<File>,
}

impl EventLog {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None }
    }
}

impl Reporter for EventLog {
    fn start(&mut self) -> io::Result<()> {
        self.file = Some(files::create(&self.path)?);
        Ok(())
    }

    fn handle(&mut self, event: &Event) -> io::Result<()> {
        let Some(file) = &mut self.file else {
            return Ok(());
        };
        // The log may be sent to a CI job's output, where `##[` would start a workflow command.
        let line = serde_json::to_string(event)?.replace("##[", "##\\u005b") + "\n";
        file.write_all(line.as_bytes())
    }
}
