//! `kerf list`.

use serde_json::json;

use super::exit::{Exit, Problems};
use super::flags::selection::SelectionFlags;
use super::flags::settings::SettingsFlags;
use super::output;
use crate::report::{github, one_line};
use crate::spec::Test;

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
    let suite = args.selection.load(&args.settings)?;
    suite.warnings.iter().for_each(output::tell);
    let cases = |test: &Test| {
        suite
            .cases
            .iter()
            .filter(|case| std::ptr::eq(&*case.test, test))
            .collect::<Vec<_>>()
    };
    if args.json || args.format == Format::Json {
        let entry = |test: &Test| {
            json!({
                "name": test.name, "folder": test.folder.to_string_lossy(),
                "file": test.file.to_string_lossy(), "line": test.span.line(),
                "labels": test.labels, "description": test.spec.level.description, "skip": test.spec.skip,
                "concurrent": cases(test).iter().all(|case| case.is_concurrent()),
                "scenarios": cases(test).iter().filter_map(|case| case.scenario_name()).collect::<Vec<_>>(),
            })
        };
        let list = serde_json::Value::from_iter(suite.tests().map(entry));
        // A job's log would take `##[` for the start of a workflow command.
        output::print(&format!("{list:#}\n").replace("##[", "##\\u005b"));
        return Ok(Exit::Success);
    }
    let width = suite
        .tests()
        .map(|test| test.name.chars().count())
        .max()
        .unwrap_or(0)
        .min(60);
    for test in suite.tests() {
        let scenarios = Some(test.spec.scenarios.len())
            .filter(|count| *count > 0)
            .map(|count| format!("({count} scenarios)"));
        let notes = test
            .labels
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .chain(scenarios)
            .chain(test.spec.skip.then(|| "(skipped)".into()));
        let columns: Vec<String> = [
            format!("{:width$}", one_line(&test.name)),
            one_line(&test.folder.to_string_lossy()),
        ]
        .into_iter()
        .chain(notes.map(|note| one_line(&note)))
        .collect();
        output::print(&github::guard(columns.join("  ") + "\n"));
    }
    Ok(Exit::Success)
}
