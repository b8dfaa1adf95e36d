//! `kerf list`.

use serde_json::json;

use super::exit::{Exit, Problems};
use super::flags::selection::SelectionFlags;
use super::flags::settings::SettingsFlags;
use super::output;
use crate::report::{github, one_line};
use crate::spec::{Case, Suite, Test};

/// A longer name pushes its own folder aside, and not those of all the others.
const WIDEST_NAME_COLUMN: usize = 60;

#[derive(clap::Args)]
pub struct Args {
    /// How to print them
    #[arg(long, short = 'o', visible_alias = "output", value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The same as --format json
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> Result<Exit, Problems> {
    let suite = args.selection.in_either_format().load(&args.settings)?;
    for warning in &suite.warnings {
        output::tell(warning);
    }
    if args.json || args.format == Format::Json {
        print_json(&suite);
    } else {
        print_table(&suite);
    }
    Ok(Exit::Success)
}

fn print_json(suite: &Suite) {
    let entry = |test: &Test| {
        let cases = || {
            let is_its_own = |case: &&Case| std::ptr::eq(&*case.test, test);
            suite.cases.iter().filter(is_its_own)
        };
        json!({
            "name": test.name,
            "folder": test.folder.to_string_lossy(),
            "file": test.file.to_string_lossy(),
            "line": test.span.line(),
            "labels": test.labels,
            "description": test.spec.level.description,
            "skip": test.spec.skip,
            "concurrent": cases().all(Case::is_concurrent),
            "scenarios": cases().filter_map(Case::scenario_name).collect::<Vec<_>>(),
        })
    };
    let list: serde_json::Value = suite.tests().map(entry).collect();
    // A job's log would take `##[` for the start of a workflow command.
    output::print(&format!("{list:#}\n").replace("##[", "##\\u005b"));
}

fn print_table(suite: &Suite) {
    let longest = suite.tests().map(|test| test.name.chars().count()).max();
    let width = longest.unwrap_or(0).min(WIDEST_NAME_COLUMN);
    for test in suite.tests() {
        let mut columns = vec![
            format!("{:width$}", one_line(&test.name)),
            one_line(&test.folder.to_string_lossy()),
        ];
        for (key, value) in &test.labels {
            columns.push(one_line(&format!("{key}={value}")));
        }
        if !test.spec.scenarios.is_empty() {
            columns.push(format!("({} scenarios)", test.spec.scenarios.len()));
        }
        if test.spec.skip {
            columns.push("(skipped)".to_owned());
        }
        output::print(&github::guard(columns.join("  ") + "\n"));
    }
}
