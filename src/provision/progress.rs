//! What the user sees during slow work: a bar on a terminal, and otherwise one line.

use std::io::Write;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const WIDTH: usize = 24;

/// For work of unknown length. The bar goes when it is dropped.
pub fn waiting(message: String) -> ProgressBar {
    let frames: Vec<String> = (0..WIDTH - 2)
        .chain((0..WIDTH - 3).rev())
        .map(|at| format!("{:WIDTH$}", " ".repeat(at) + "==="))
        .collect();
    let frames: Vec<&str> = frames.iter().map(String::as_str).collect();
    show(
        message,
        None,
        style("[{spinner}] {msg} {elapsed}").tick_strings(&frames),
    )
}

/// For a download, of `bytes` if that is known.
pub fn downloading(message: String, bytes: Option<u64>) -> ProgressBar {
    match bytes {
        Some(_) => show(
            message,
            bytes,
            style("[{bar:24}] {msg} {bytes} of {total_bytes}").progress_chars("=> "),
        ),
        None => waiting(message),
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

fn show(message: String, length: Option<u64>, style: ProgressStyle) -> ProgressBar {
    let bar = length
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style);
    if bar.is_hidden() {
        let _ = writeln!(std::io::stderr(), "{message}");
    } else {
        bar.set_message(message);
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar.with_finish(ProgressFinish::AndClear)
}
