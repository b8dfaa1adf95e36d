//! How a subcommand ends, and the exit code for it.

use std::process::ExitCode;

use super::output;
use crate::source::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success,
    /// Any failure, bad flags and input included.
    Failure,
    Signal(i32),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Failure => 1,
            Self::Signal(number) => u8::try_from(128 + number).unwrap_or(u8::MAX),
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        exit.code().into()
    }
}

/// Why a subcommand could not do its work.
#[derive(Debug)]
pub struct Problems(pub Vec<Diagnostic>);

impl Problems {
    pub fn report(self) -> Exit {
        for problem in &self.0 {
            output::tell(problem);
        }
        Exit::Failure
    }
}

impl From<Diagnostic> for Problems {
    fn from(problem: Diagnostic) -> Self {
        Self(vec![problem])
    }
}

impl From<Vec<Diagnostic>> for Problems {
    fn from(problems: Vec<Diagnostic>) -> Self {
        Self(problems)
    }
}
