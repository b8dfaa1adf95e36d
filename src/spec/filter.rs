//! The include and exclude patterns, which Chainsaw treats as `go test` treats `-run` and `-skip`.

use regex::Regex;

use super::path::from_here;
use super::{Settings, Test};
use crate::source::Diagnostic;

/// The name of the Go test of which Chainsaw's tests are subtests.
const ROOT: &str = "chainsaw";

/// The default keeps every test.
#[derive(Default)]
pub struct NameFilter {
    include: Option<Pattern>,
    exclude: Option<Pattern>,
    full_name: bool,
}

struct Pattern {
    written: String,
    /// Each alternative has an expression for each part of a name.
    alternatives: Vec<Vec<Regex>>,
}

impl NameFilter {
    pub fn new(settings: &Settings) -> Result<Self, Diagnostic> {
        let parse = |text: &Option<String>| {
            text.as_deref()
                .filter(|text| !text.is_empty())
                .map(Pattern::parse)
                .transpose()
        };
        let include = parse(&settings.include_test_regex)?;
        let exclude = parse(&settings.exclude_test_regex)?;
        Ok(Self {
            include,
            exclude,
            full_name: settings.full_name,
        })
    }

    pub fn keeps(&self, test: &Test) -> bool {
        if self.include.is_none() && self.exclude.is_none() {
            return true;
        }
        let name = if self.full_name {
            let folder = from_here(&test.folder);
            format!("{ROOT}/{}[{}]", folder.display(), test.name)
        } else {
            format!("{ROOT}/{}", test.name)
        };
        self.keeps_name(&name.replace(char::is_whitespace, "_"))
    }

    fn keeps_name(&self, name: &str) -> bool {
        let parts: Vec<_> = name.split('/').collect();
        let fits = |levels: &Vec<Regex>| {
            levels
                .iter()
                .zip(&parts)
                .all(|(regex, part)| regex.is_match(part))
        };
        // A pattern with more parts than the name is about something inside the test, which must
        // run for that.
        let covers = |levels: &Vec<Regex>| levels.len() <= parts.len() && fits(levels);
        self.include
            .as_ref()
            .is_none_or(|include| include.alternatives.iter().any(fits))
            && self
                .exclude
                .as_ref()
                .is_none_or(|exclude| !exclude.alternatives.iter().any(covers))
    }

    /// Warns of patterns that can match no test, because they leave out the root.
    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        let rootless = |pattern: &&Pattern| {
            pattern
                .alternatives
                .iter()
                .all(|levels| !levels[0].is_match(ROOT))
        };
        [&self.include, &self.exclude]
            .into_iter()
            .flatten()
            .filter(rootless)
            .map(|Pattern { written, .. }| {
                let name = if written.contains('|') {
                    format!("({written})")
                } else {
                    written.clone()
                };
                Diagnostic::warning(format!(
                    "the pattern `{written}` matches no test: its first part must match `{ROOT}`"
                ))
                .help(format!("write `{ROOT}/{name}`"))
            })
    }
}

impl Pattern {
    fn parse(written: &str) -> Result<Self, Diagnostic> {
        let compile = |part: &str| {
            crate::expr::regex(&part.replace(char::is_whitespace, "_")).map_err(|error| {
                Diagnostic::error(format!(
                    "`{written}` is not a valid pattern for tests: {error}"
                ))
                .help(format!(
                    "write a regular expression for each part of a name, as in `{ROOT}/^spark-`"
                ))
            })
        };
        let levels = |alternative| split(alternative, '/').map(compile).collect();
        let alternatives = split(written, '|').map(levels).collect::<Result<_, _>>()?;
        Ok(Self {
            written: written.to_owned(),
            alternatives,
        })
    }
}

/// Splits at each `separator` that is not escaped, in a class or in a group.
fn split(pattern: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut classes = 0_usize;
    let mut groups = 0_usize;
    let mut is_escaped = false;
    pattern.split(move |character| {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '[' => classes += 1,
            ']' => classes = classes.saturating_sub(1),
            '(' if classes == 0 => groups += 1,
            ')' if classes == 0 => groups = groups.saturating_sub(1),
            _ => return character == separator && classes == 0 && groups == 0,
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filter(include: &str, exclude: &str) -> NameFilter {
        let include_test_regex = Some(include.to_owned());
        let exclude_test_regex = Some(exclude.to_owned());
        NameFilter::new(&Settings {
            include_test_regex,
            exclude_test_regex,
            ..Settings::standard()
        })
        .unwrap()
    }

    #[test]
    fn each_part_of_a_pattern_matches_one_part_of_a_name() {
        let keeps = |include, exclude| filter(include, exclude).keeps_name("chainsaw/net/one[dns]");
        assert!(
            keeps("/et", "")
                && keeps("saw/(disk|net)/dns", "")
                && keeps("x/y|/net", "")
                && keeps("/net/one/x", "")
        );
        assert!(
            !keeps("net", "")
                && !keeps("/dns", "")
                && !keeps("/disk|net", "")
                && !keeps("/[/]net", "")
        );
        assert!(keeps("", "net") && keeps("", "/net/one/x"));
        assert!(!keeps("", "/net") && !keeps("/net", r"//\[dns"));
    }

    #[test]
    fn a_pattern_without_the_root_gets_a_fix() {
        let warnings: Vec<_> = filter("x|y", "/c")
            .warnings()
            .map(|warning| warning.help.clone().unwrap())
            .collect();
        assert_eq!(warnings, ["write `chainsaw/(x|y)`"]);
    }
}
