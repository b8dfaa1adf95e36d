//! The flags that decide what KUTTL's files say, for every subcommand that reads them.

use std::collections::BTreeMap;

use crate::source::Diagnostic;
use crate::spec::kuttl::Options;
use crate::yaml;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "KUTTL's files")]
pub struct KuttlFileFlags {
    /// Labels for the `testRunSelector` of each TestFile, as in flavor=vanilla,size=small
    #[arg(long, value_name = "KEY=VALUE")]
    test_run_labels: Vec<String>,
    /// A value in YAML for `.Vars` in .gotmpl.yaml files. Repeat it, or separate pairs by commas
    #[arg(long, value_name = "KEY=VALUE")]
    template_var: Vec<String>,
}

impl KuttlFileFlags {
    pub fn add_to(&self, options: &mut Options) -> Result<(), Diagnostic> {
        for (key, value) in pairs("--test-run-labels", &self.test_run_labels)? {
            options
                .run_labels
                .insert(key.trim().to_owned(), value.trim().to_owned());
        }
        for (key, text) in pairs("--template-var", &self.template_var)? {
            let value = yaml::parse_value(&text).map_err(|problem| {
                Diagnostic::error(format!("the value of --template-var {key} is not YAML"))
                    .detail(problem.message.clone())
                    .help("put it in quotes of its own, inside the shell's")
            })?;
            options.variables.insert(key, value);
        }
        Ok(())
    }
}

fn pairs(flag: &str, occurrences: &[String]) -> Result<BTreeMap<String, String>, Diagnostic> {
    let mut pairs = BTreeMap::new();
    for pair in occurrences.iter().flat_map(|text| split_pairs(text)) {
        let (key, value) = pair.split_once('=').ok_or_else(|| {
            Diagnostic::error(format!("{flag} has a part with no `=`"))
                .help("write KEY=VALUE, and give a value with commas a flag of its own")
        })?;
        pairs.insert(key.to_owned(), value.to_owned());
    }
    Ok(pairs)
}

/// As in KUTTL, commas separate only where there are several `=`, and not between double quotes.
fn split_pairs(text: &str) -> Vec<&str> {
    if text.is_empty() {
        return Vec::new();
    }
    if text.matches('=').count() == 1 {
        return vec![text.trim_matches('"')];
    }
    let mut is_quoted = false;
    let parts = text.split(|character| {
        if character == '"' {
            is_quoted = !is_quoted;
        }
        character == ',' && !is_quoted
    });
    parts.map(|part| part.trim_matches('"')).collect()
}
