//! A shell that waits beside a cluster, and takes it down if kerf dies first.
//!
//! Its input is a pipe from kerf, which closes however kerf ends. It has a process group of its
//! own, so a signal to kerf's group does not reach it.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::cannot;
use crate::process::Launch;
use crate::source::Diagnostic;

/// It reads the process group to kill, or the word that dismisses it, until its input closes. The
/// second `rm` is for a file that a program wrote as it was being killed.
const SCRIPT: &str = r#"
trap '' HUP INT TERM
folder=$1 group=
shift
while read -r word; do
  [ "$word" = dismissed ] && exit
  group=$word
done
[ -z "$group" ] || kill -s KILL -- "-$group"
"$@" || exit
rm -rf -- "$folder" || { sleep 1; rm -rf -- "$folder"; }
"#;

#[derive(Debug)]
pub struct Guard(Child);

impl Guard {
    /// If kerf dies, the guard runs `deletion`, and removes `folder` unless that fails.
    pub fn post(folder: &Path, deletion: Option<&Launch>) -> Result<Self, Diagnostic> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "cluster-guard"]).arg(folder);
        if let Some(Launch { program, args, .. }) = deletion {
            shell.arg(program).args(args);
        }
        shell
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        shell.spawn().map(Self).map_err(cannot("start /bin/sh"))
    }

    /// Names the process group to kill first, in place of any named before.
    pub fn watch(&mut self, group: i32) {
        self.say(&group.to_string());
    }

    /// Ends the guard and leaves the cluster as it is.
    pub fn dismiss(mut self) {
        self.say("dismissed");
        let _ = self.0.wait();
    }

    /// A guard that someone has killed cannot listen, and `kerf sweep` then does its work.
    fn say(&mut self, word: &str) {
        if let Some(input) = &mut self.0.stdin {
            let _ = input.write_all(format!("{word}\n").as_bytes());
        }
    }
}
