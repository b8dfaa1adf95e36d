//! What the black-box tests share: a scratch folder, the binary, and a real API server.
//!
//! ```ignore
//! let scratch = Scratch::with_files("hello");
//! scratch.kerf(["test", "--verbose"]).on_cluster().run().passes().says("hi");
//! ```
//!
//! No test sees the developer's kubeconfig or kerf's own state folder.

mod api;
mod command;
mod plane;
mod proxy;
mod scratch;

use std::time::{Duration, Instant};

use api::Api;
pub use api::Namespace;
pub use command::{BINARY, Kerf, Outcome};
pub use plane::{Plane, plane};
pub use proxy::{Fault, Proxy, Seen};
pub use scratch::Scratch;

/// Longer than anything should take, even on a machine that is very busy. Only a broken test waits
/// this long.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// A name for an object that no other test or run has.
pub fn unique(prefix: &str) -> String {
    format!("{prefix}-{:010x}", fastrand::u64(..1 << 40))
}

/// Waits for a condition.
#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Removes the indentation that all lines share, and a first line that is empty.
pub fn dedent(text: &str) -> String {
    let text = text
        .strip_prefix('\n')
        .unwrap_or(text)
        .trim_end_matches(' ');
    let indents = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| line.len() - line.trim_start_matches(' ').len());
    let indent = indents.min().unwrap_or(0);
    text.split_inclusive('\n')
        .map(|line| {
            line.get(indent..)
                .filter(|rest| !rest.is_empty())
                .unwrap_or("\n")
        })
        .collect()
}

/// Whether a process of this id exists and has not ended.
pub fn is_running(pid: &str) -> bool {
    let state = std::process::Command::new("ps")
        .args(["-o", "stat=", "-p", pid.trim()])
        .output()
        .unwrap()
        .stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

/// A path from the top of the repository.
pub fn in_repository(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
