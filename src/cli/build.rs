//! `kerf build`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::exit::{Exit, Problems};
use super::flags::selection::SelectionFlags;
use super::output;
use crate::tools::files::Existing;
use crate::tools::readme;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Write a page of Markdown beside each test
    Docs {
        /// The name of each page
        #[arg(long, value_name = "NAME", default_value = "README.md")]
        readme_file: PathBuf,
        /// Also write a list of all the pages to this file
        #[arg(long, value_name = "FILE")]
        catalog: Option<PathBuf>,
        #[command(flatten)]
        selection: Box<SelectionFlags>,
    },
}

pub fn run(
    Args::Docs {
        readme_file,
        catalog,
        selection,
    }: Args,
) -> Result<Exit, Problems> {
    let suite = selection.load(&Default::default())?;
    let mut pages = BTreeMap::<PathBuf, Vec<String>>::new();
    let mut list = String::from("# Tests catalog\n\n");
    for test in suite.tests() {
        let page = test.folder.join(&readme_file);
        let link = relative(
            &page,
            catalog
                .as_deref()
                .and_then(Path::parent)
                .unwrap_or(Path::new("")),
        );
        list += &format!(
            "- [{}]({})\n",
            test.name,
            link.to_string_lossy().replace(' ', "%20")
        );
        pages.entry(page).or_default().push(readme::page(test));
    }
    let files = pages
        .into_iter()
        .map(|(path, tests)| (path, tests.join("\n")))
        .chain(catalog.map(|path| (path, list)));
    for (path, text) in files {
        output::deliver(&text, Some(path), Existing::Replace)?;
    }
    Ok(Exit::Success)
}

/// The way to `path` from `folder`.
fn relative(path: &Path, folder: &Path) -> PathBuf {
    let [path, folder] = [path, folder]
        .map(|path| std::path::absolute(Path::new(".").join(path)).unwrap_or_default());
    let shared = path
        .components()
        .zip(folder.components())
        .take_while(|(a, b)| a == b)
        .count();
    folder
        .components()
        .skip(shared)
        .map(|_| std::path::Component::ParentDir)
        .chain(path.components().skip(shared))
        .collect()
}
