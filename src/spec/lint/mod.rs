//! What can be found wrong with tests without a cluster: errors, and checks that cannot fail.
//! `docs/lint.md` lists them.

mod expressions;
mod linter;
mod objects;
mod parts;
mod portable;
mod shell;

use std::path::Path;
use std::sync::Arc;

use super::document::only_document;
use super::load::Loader;
use super::rules::Rules;
use super::suite::once_each;
use super::{Files, Lifecycles, Search, Settings, Suite, configuration};
use crate::source::{Diagnostic, Source};
use crate::yaml::{self, Dialect};
use linter::Linter;

pub struct Findings {
    pub tests: usize,
    pub diagnostics: Vec<Diagnostic>,
}

/// Whether to report what Chainsaw would not understand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Kerf,
    ChainsawToo,
}

pub fn suite(search: &Search, overlay: impl FnOnce(&mut Settings), audience: Audience) -> Findings {
    let (suite, mut diagnostics) = Suite::load_what_is_sound(search, overlay);
    diagnostics.extend_from_slice(&suite.warnings);
    let mut linter = Linter::new(&suite.files, &suite.settings, audience);
    linter.configuration();
    for test in suite.tests() {
        linter.test(test);
    }
    diagnostics.extend(linter.finish());
    Findings {
        tests: suite.tests().count(),
        diagnostics: once_each(diagnostics),
    }
}

/// One file of tests, whose paths start at `folder`.
pub fn tests(source: &Arc<Source>, folder: &Path, remarshal: bool, audience: Audience) -> Findings {
    let mut loader = Loader::new(remarshal);
    let tests = loader.parse(source, folder);
    let mut diagnostics = loader.problems;
    let files = Files::default();
    let settings = Settings::standard();
    let mut rules = Rules {
        lifecycles: &Lifecycles::default(),
        files: &files,
        problems: &mut diagnostics,
    };
    let mut linter = Linter::new(&files, &settings, audience);
    for test in &tests {
        rules.test(test);
        linter.test(test);
    }
    diagnostics.extend(linter.finish());
    Findings {
        tests: tests.len(),
        diagnostics: once_each(diagnostics),
    }
}

/// One configuration, whose paths start at `folder`.
pub fn configuration(source: &Arc<Source>, folder: &Path, audience: Audience) -> Findings {
    let mut diagnostics = Vec::new();
    if let Some(mut settings) = read_settings(source, &mut diagnostics) {
        settings.folder = folder.to_owned();
        let files = Files::default();
        let lifecycles = Lifecycles::load(folder, &settings.lifecycles, &mut diagnostics);
        let mut rules = Rules {
            lifecycles: &lifecycles,
            files: &files,
            problems: &mut diagnostics,
        };
        rules.settings(&settings);
        let mut linter = Linter::new(&files, &settings, audience);
        linter.configuration();
        diagnostics.extend(linter.finish());
    }
    Findings {
        tests: 0,
        diagnostics,
    }
}

fn read_settings(source: &Arc<Source>, problems: &mut Vec<Diagnostic>) -> Option<Settings> {
    let document = yaml::parse(source, Dialect::Test)
        .and_then(|documents| only_document(documents, "Configuration", &source.path));
    match document {
        Ok(document) => configuration::decode(&document, problems),
        Err(problem) => {
            problems.push(problem);
            None
        }
    }
}
