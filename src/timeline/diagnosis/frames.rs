//! Folds stack traces, so that the sentence that matters is not buried under them.

use std::sync::LazyLock;

use regex::Regex;

/// A line that names a frame: the JVM's, Node's and .NET's, Python's, and the two lines of Go's.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    let jvm = r"\s+at \S.*(\)|:[0-9]+|\])";
    let elided = r"\s*\.\.\. [0-9]+ (more|common frames omitted)";
    let python = r#"\s+File ".*", line [0-9]+.*"#;
    let go = r"\s+\S+\.(go|s):[0-9]+( \+0x[0-9a-f]+)?";
    Regex::new(&format!("^(?:{jvm}|{elided}|{python}|{go})$")).expect("the pattern is valid")
});

/// Replaces each run of stack frames with a line that counts them, and drops a `Caused by` that
/// says nothing new.
pub fn fold_frames(text: &str) -> String {
    if !text.contains('\n') {
        return without_status_dump(text).to_owned();
    }
    let mut kept: Vec<String> = Vec::new();
    let mut frames = 0;
    let mut in_python_frame = false;
    let mut lines = text.lines().map(str::trim_end).peekable();
    while let Some(line) = lines.next() {
        if is_frame(line) {
            frames += 1;
            in_python_frame = line.trim_start().starts_with("File \"");
            continue;
        }
        // Python quotes the source under a frame, and Go names the function above one.
        let names_go_function = lines
            .peek()
            .is_some_and(|next| next.contains(".go:") && is_frame(next));
        if names_go_function || (in_python_frame && line.starts_with("    ")) {
            continue;
        }
        in_python_frame = false;
        let line = without_status_dump(line);
        if line
            .strip_prefix("Caused by: ")
            .is_some_and(|cause| kept.iter().any(|earlier| earlier.contains(cause)))
        {
            continue;
        }
        kept.extend(count(frames));
        frames = 0;
        kept.push(line.to_owned());
    }
    kept.extend(count(frames));
    kept.join("\n")
}

fn is_frame(line: &str) -> bool {
    FRAME.is_match(line)
}

/// Whether the line is one that [`fold_frames`] put in the place of frames.
pub(super) fn is_count_of_frames(line: &str) -> bool {
    line.ends_with(" stack frames)") || line.ends_with(" stack frame)")
}

fn count(frames: usize) -> Option<String> {
    match frames {
        0 => None,
        1 => Some("  (1 stack frame)".to_owned()),
        _ => Some(format!("  ({frames} stack frames)")),
    }
}

/// Java's Kubernetes client follows the server's message with a dump of the reply that it came in.
fn without_status_dump(line: &str) -> &str {
    line.split_once(" Received status: Status(")
        .map_or(line, |(message, _)| message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn java_frames_and_repeated_causes_fold() {
        let trace = "Oops: denied. Received status: Status(code=403).\n\tat a.B.c(B.java:1)\n\tat a.B.d(B.java:2)\n\
                     Caused by: Oops: denied.\n\tat a.B.e(B.java:3)\nCaused by: Other\n\t... 1 more\n";
        assert_eq!(
            fold_frames(trace),
            "Oops: denied.\n  (3 stack frames)\nCaused by: Other\n  (1 stack frame)"
        );
    }

    #[test]
    fn python_and_go_frames_fold() {
        let python = "Traceback:\n  File \"a.py\", line 1, in <module>\n    f()\n    ^^^\n  File \"a.py\", line 5, in f\nKeyError: 'x'";
        assert_eq!(
            fold_frames(python),
            "Traceback:\n  (2 stack frames)\nKeyError: 'x'"
        );
        let go = "panic: no\nmain.f(0x1)\n\t/src/main.go:8 +0x1d\nmain.main()\n\t/src/main.go:3 +0x2\nexit status 2";
        assert_eq!(
            fold_frames(go),
            "panic: no\n  (2 stack frames)\nexit status 2"
        );
    }

    #[test]
    fn prose_is_left_alone() {
        let prose = "waiting\n  at most five seconds\n    indented";
        assert_eq!(fold_frames(prose), prose);
    }
}
