//! The control plane that all tests share. It comes from `kerf cluster up`, unless
//! `KERF_TEST_KUBECONFIG` names one.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use super::Api;
use super::command::BINARY;

/// A test binary has no hook for its exit, so this shell waits for its input to close.
const KEEPER: &str = r#"
KERF_HOME=$(mktemp -d) || exit
export KERF_HOME
trap '"$0" cluster down >/dev/null 2>&1; rm -rf "$KERF_HOME"' EXIT
trap '' PIPE
ln -s "$1" "$KERF_HOME/cache"
shift
lines=$("$0" cluster up --on local "$@" 2>"$KERF_HOME/log") || { cat "$KERF_HOME/log"; exit 1; }
eval "$lines"
printf 'ready\n%s\n%s\n' "$KUBECONFIG" "${PATH%%:*}"
read -r _
"#;

pub struct Plane {
    pub kubeconfig: PathBuf,
    /// The folder that holds kubectl, unless that is left to PATH.
    pub tools: Option<PathBuf>,
    /// As the cluster's administrator.
    pub api: Api,
    keeper: Option<Child>,
}

/// What `kerf cluster up` said when it failed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct StartFailure(String);

pub fn plane() -> &'static Plane {
    static SHARED: LazyLock<Result<Plane, StartFailure>> =
        LazyLock::new(|| match std::env::var_os("KERF_TEST_KUBECONFIG") {
            Some(path) if !path.is_empty() => {
                let kubeconfig = std::path::absolute(path).unwrap();
                Ok(Plane {
                    api: Api::new(&kubeconfig),
                    kubeconfig,
                    tools: None,
                    keeper: None,
                })
            }
            _ => Plane::start(),
        });
    SHARED
        .as_ref()
        .unwrap_or_else(|problem| panic!("there is no control plane to test on:\n{problem}"))
}

impl Plane {
    /// The cache in which kerf installs the programs. It outlives the tests, inside Cargo's build
    /// folder.
    pub fn cache() -> PathBuf {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("kerf-cache");
        std::fs::create_dir_all(&cache).unwrap();
        cache
    }

    /// A control plane for the caller alone.
    pub fn start() -> Result<Self, StartFailure> {
        Self::start_with(&[])
    }

    /// The same, with further flags for `kerf cluster up`.
    pub fn start_with(flags: &[&str]) -> Result<Self, StartFailure> {
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", KEEPER, BINARY])
            .arg(Self::cache())
            .args(flags)
            .process_group(0);
        let mut keeper = shell
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(keeper.stdout.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let first = lines.next();
        if first.as_deref() != Some("ready") {
            let said = first
                .into_iter()
                .chain(lines)
                .collect::<Vec<_>>()
                .join("\n");
            keeper.wait().unwrap();
            return Err(StartFailure(said));
        }
        let kubeconfig = PathBuf::from(lines.next().unwrap());
        let tools = lines.next().map(PathBuf::from);
        Ok(Self {
            api: Api::new(&kubeconfig),
            kubeconfig,
            tools,
            keeper: Some(keeper),
        })
    }
}

impl Drop for Plane {
    fn drop(&mut self) {
        if let Some(keeper) = &mut self.keeper {
            // Waiting closes its input first.
            let _ = keeper.wait();
        }
    }
}
