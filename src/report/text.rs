//! Names, counts and cuts that every report spells the same way.

use std::fmt::Write;
use std::path::Path;

use crate::event::{Summary, TestInfo};
use crate::source::printable;

/// No terminal or report is helped by more of one line.
const LONGEST_LINE: usize = 2_000;

/// A test as people see it: its folder, and its name where that says more.
pub fn label(folder: &str, title: &str) -> String {
    let folder = folder
        .strip_prefix("./")
        .unwrap_or(folder)
        .trim_end_matches('/');
    let name = title.split(['[', ' ']).next().unwrap_or(title);
    let stem = match Path::new(folder).file_name() {
        Some(last) if last == name => folder.strip_suffix(name).unwrap_or(folder).to_owned(),
        _ if matches!(folder, "" | ".") => String::new(),
        _ => format!("{folder}/"),
    };
    one_line(&format!("{stem}{title}"))
}

/// The title, with the round where there are several.
pub fn name_in_run(test: &TestInfo) -> String {
    match test.round {
        Some(round) => format!("{} (round {round})", test.title()),
        None => test.title(),
    }
}

pub fn label_in_run(test: &TestInfo) -> String {
    label(&test.folder, &name_in_run(test))
}

/// Such as `3 passed, 1 failed`.
pub fn tally(summary: &Summary) -> String {
    let mut text = format!("{} passed", summary.passed);
    for (count, word) in [
        (summary.flaky, "flaky"),
        (summary.failed, "failed"),
        (summary.skipped, "skipped"),
    ] {
        if count > 0 {
            let _ = write!(text, ", {count} {word}");
        }
    }
    text
}

/// What a run's last line says after its counts.
pub fn remarks(summary: &Summary) -> String {
    let mut text = String::new();
    if let Some(known) = summary
        .exploration
        .map(|it| it.known)
        .filter(|known| *known > 0)
    {
        let _ = write!(text, ", with {known} of the known findings");
    }
    if summary.simulated {
        text.push_str(", on a simulated node");
    }
    let _ = match summary.undecided {
        0 => Ok(()),
        1 => write!(text, "; 1 failure is undecided"),
        count => write!(text, "; {count} failures are undecided"),
    };
    let _ = match summary.objects_left {
        0 => Ok(()),
        1 => write!(text, "; 1 object may be left in the cluster"),
        count => write!(text, "; {count} objects may be left in the cluster"),
    };
    text
}

/// Printable, and on one line of bounded length.
pub fn one_line(text: &str) -> String {
    shorten(&printable(text.trim()).replace(['\n', '\t'], " "))
}

fn shorten(line: &str) -> String {
    if line.len() <= LONGEST_LINE {
        return line.to_owned();
    }
    let (kept, cut) = line.split_at(line.floor_char_boundary(LONGEST_LINE));
    // The cut may have taken the code that ends a colour.
    let reset = if kept.contains('\x1b') { "\x1b[0m" } else { "" };
    format!("{kept}{reset} [{} more bytes]", cut.len())
}

/// What a program printed, without its colours and with other control characters spelt out.
pub fn plain(output: &str) -> String {
    printable(&console::strip_ansi_codes(output))
}

/// At most `limit` lines of bounded length. A longer text loses its middle, and `hint` says where
/// to find that.
pub fn fold(text: &str, limit: usize, hint: &str) -> Vec<String> {
    let total = text.lines().count();
    if total <= limit {
        return text.lines().map(shorten).collect();
    }
    let tail = limit / 3;
    let head = limit.saturating_sub(tail + 1);
    let marker = format!("   [{} more lines{hint}]", total - head - tail);
    text.lines()
        .take(head)
        .map(shorten)
        .chain([marker])
        .chain(text.lines().skip(total - tail).map(shorten))
        .collect()
}

/// At most about `limit` bytes. A longer text loses its middle, and says so.
pub fn bound(text: String, limit: usize) -> String {
    if text.len() <= limit {
        return text;
    }
    let (head, rest) = text.split_at(text.floor_char_boundary(limit / 2));
    let (cut, tail) = rest.split_at(rest.ceil_char_boundary(rest.len() - limit / 2));
    format!("{head}\n[{} bytes left out]\n{tail}", cut.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_does_not_repeat_the_folder_s_name() {
        assert_eq!(label("suites/spark/pi", "pi"), "suites/spark/pi");
        assert_eq!(
            label("./suites/pi/", "pi[big] (round 2)"),
            "suites/pi[big] (round 2)"
        );
        assert_eq!(label("suites/api", "pi"), "suites/api/pi");
        assert_eq!(label(".", "pi\nPASS"), "pi PASS");
    }

    #[test]
    fn cuts_keep_both_ends_and_say_how_much_went() {
        assert_eq!(
            fold("a\nb\nc\nd\ne\nf", 4, ""),
            ["a", "b", "   [3 more lines]", "f"]
        );
        assert_eq!(bound("ééééé".to_owned(), 6), "é\n[6 bytes left out]\né");
        assert!(one_line(&"é".repeat(5_000)).ends_with("é [8000 more bytes]"));
    }
}
