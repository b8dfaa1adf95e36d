//! The order of the modules in `docs/architecture.md` is the order in which they may use each other.

use regex::Regex;
use walkdir::WalkDir;

use crate::support::in_repository;

/// The names in the first column of the page's table of modules, the highest first.
fn documented_modules() -> Vec<String> {
    let page = std::fs::read_to_string(in_repository("docs/architecture.md")).unwrap();
    let rows = page
        .lines()
        .skip_while(|line| !line.starts_with("| `src/` |"))
        .skip(2);
    let cells = rows.map_while(|row| row.strip_prefix('|')?.split('|').next());
    let names = cells.flat_map(|cell| cell.split(','));
    names
        .map(|name| name.trim_matches([' ', '`']).to_owned())
        .collect()
}

struct SourceFile {
    path: String,
    module: String,
    /// Without its comments.
    code: String,
}

fn source_files() -> Vec<SourceFile> {
    let top = in_repository("src");
    let mut files = Vec::new();
    for entry in WalkDir::new(&top) {
        let entry = entry.unwrap();
        let path = entry
            .path()
            .strip_prefix(&top)
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned();
        if !path.ends_with(".rs") || path == "lib.rs" || path == "main.rs" {
            continue;
        }
        let text = std::fs::read_to_string(entry.path()).unwrap();
        let lines: Vec<&str> = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        let module = path.split(['/', '.']).next().unwrap().to_owned();
        files.push(SourceFile {
            path,
            module,
            code: lines.join("\n"),
        });
    }
    files
}

#[test]
fn no_module_uses_one_above_it() {
    let modules = documented_modules();
    let rank = |name: &str| modules.iter().position(|module| module == name);
    let uses = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    let mut faults = Vec::new();
    for file in source_files() {
        let Some(own) = rank(&file.module) else {
            faults.push(format!(
                "docs/architecture.md does not list {}",
                file.module
            ));
            continue;
        };
        for found in uses.captures_iter(&file.code) {
            let used = &found[1];
            if used == "{" {
                faults.push(format!(
                    "{} should name each module in a `use` of its own",
                    file.path
                ));
            } else if rank(used).is_some_and(|used| used < own) {
                faults.push(format!("{} uses {used}, which is above it", file.path));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// The compiler keeps other modules out of the runner's parts for as long as none is public.
#[test]
fn the_runner_has_no_public_module() {
    let door = std::fs::read_to_string(in_repository("src/runner/mod.rs")).unwrap();
    let public = Regex::new(r"(?m)^pub(\(crate\))? mod .*").unwrap();
    let opened: Vec<&str> = public
        .find_iter(&door)
        .map(|found| found.as_str())
        .collect();
    assert!(opened.is_empty(), "{opened:#?}");
}

/// A `Session` is opened for `explore`, and only that may use the rest of what the runner exports.
#[test]
fn the_commands_use_only_the_runners_front_door() {
    const FRONT_DOOR: [&str; 5] = ["self", "Options", "run", "run_setup_alone", "Session"];
    let uses = Regex::new(r"\brunner::(\w+|\{[^}]*\})").unwrap();
    let mut names = Vec::new();
    for file in source_files() {
        if file.module != "cli" && file.module != "tools" {
            continue;
        }
        for found in uses.captures_iter(&file.code) {
            let listed = found[1].split([',', '{', '}']).map(str::trim);
            names.extend(listed.filter(|name| !name.is_empty()).map(str::to_owned));
        }
    }
    assert!(names.iter().any(|name| name == "run"));
    names.retain(|name| !FRONT_DOOR.contains(&name.as_str()));
    assert!(names.is_empty(), "{names:?}");
}
