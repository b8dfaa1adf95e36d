//! Keeps Secret values and credentials out of everything that kerf shows or stores.
//!
//! A [`Masker`] learns secrets from every answer of a cluster. What leaves kerf passes through it:
//! events, evidence, drafts and the rerun command.

mod events;
mod known;
mod names;
mod objects;
mod spellings;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use crate::object::KubeObject;
use crate::sync::locked;
use crate::value::Value;
use known::Known;
pub use names::{names_a_credential, without_credentials};

/// What stands in place of a secret.
pub const MASK: &str = "[masked]";

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A credential plugin's variable is taken for a secret from this length, whatever its name.
const SHORTEST_UNNAMED_CREDENTIAL: usize = 12;

/// The secrets that a run has seen. Clones share what they know.
#[derive(Clone, Default)]
pub struct Masker {
    known: Arc<RwLock<Known>>,
    /// The UID and `resourceVersion` of each listed Secret, which need not be learnt twice.
    listed: Arc<Mutex<HashSet<(String, String)>>>,
}

impl Masker {
    /// Learns the values of a Secret, or of each Secret in a list. Anything else is ignored.
    pub fn learn(&self, object: &Value) {
        let items = object.as_list().unwrap_or(object["items"].items());
        match object.kind() {
            "Secret" => self.learn_secret(object),
            "SecretList" => {
                for secret in items {
                    self.learn_listed(secret);
                }
            }
            _ => {
                for item in items {
                    self.learn(item);
                }
            }
        }
    }

    fn learn_listed(&self, secret: &Value) {
        let version = (
            secret.uid().to_owned(),
            secret.resource_version().to_owned(),
        );
        if secret.uid().is_empty() || !locked(&self.listed).contains(&version) {
            self.learn_secret(secret);
            locked(&self.listed).insert(version);
        }
    }

    /// Learns what a kubeconfig gives to a credential plugin and to a proxy. Every script gets a
    /// copy of it, and may print that.
    pub fn learn_kubeconfig(&self, kubeconfig: &Value) {
        for cluster in kubeconfig["clusters"].items() {
            self.learn_url(cluster["cluster"]["proxy-url"].text());
            self.learn_url(cluster["cluster"]["server"].text());
        }
        for user in kubeconfig["users"].items() {
            let plugin = &user["user"]["exec"];
            for variable in plugin["env"].items() {
                let value = variable["value"].text();
                let could_be_one =
                    value.len() >= SHORTEST_UNNAMED_CREDENTIAL && !value.starts_with('/');
                if could_be_one || names_a_credential(variable["name"].text()) {
                    self.learn_text(value);
                }
            }
            let arguments: Vec<&str> = plugin["args"].items().iter().map(Value::text).collect();
            for (argument, credentials) in arguments.iter().zip(in_command_line(&arguments)) {
                for credential in credentials {
                    self.learn_text(&argument[credential]);
                }
            }
        }
    }

    /// Learns the password in a URL, if it has one.
    pub fn learn_url(&self, url: &str) {
        if let Some(password) = spellings::password_in_url(url) {
            self.learn_text(&password);
        }
    }

    /// Learns the values that the operations of a JSON patch have for a Secret.
    pub fn learn_patch(&self, operations: &[Value]) {
        for operation in operations {
            // No value of a Secret lies deeper than an annotation, and each further level would
            // cost stack.
            let path: Vec<&str> = operation["path"]
                .text()
                .split('/')
                .skip(1)
                .take(3)
                .collect();
            self.learn_secret(&Value::Null.with(&path, operation["value"].clone()));
        }
    }

    /// Learns a credential.
    pub fn learn_text(&self, secret: &str) {
        self.add(spellings::of_plain(secret));
    }

    fn learn_secret(&self, secret: &Value) {
        let mut found = Vec::new();
        for version in [secret, &last_applied(secret).unwrap_or_default()] {
            for (_, value) in version["data"].entries() {
                found.extend(spellings::of_encoded(&scalar(value)));
            }
            for (_, value) in version["stringData"].entries() {
                found.extend(spellings::of_plain(&scalar(value)));
            }
        }
        // A service account's token holds its namespace, which every other line names.
        found.retain(|spelling| {
            spelling != secret.name() && Some(spelling.as_str()) != secret.namespace()
        });
        self.add(found);
    }

    fn add(&self, secrets: Vec<String>) {
        let mut known = self.known.write().unwrap_or_else(PoisonError::into_inner);
        for secret in secrets {
            known.add(secret);
        }
    }

    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let known = self.known.read().unwrap_or_else(PoisonError::into_inner);
        known.find(text)
    }

    /// kerf's own messages quote URLs, whose credentials it may not know from anywhere else.
    fn find_in_message(&self, text: &str) -> Vec<Range<usize>> {
        joined([self.find(text), names::in_urls(text)].concat())
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        replace(text, &joined(self.find(text)), MASK)
    }

    /// The words of a command, with `stand_in` for each known secret and for whatever has the name
    /// of a credential.
    pub fn command_line(&self, words: &[&str], stand_in: &str) -> Vec<String> {
        let pairs = words.iter().zip(in_command_line(words));
        pairs
            .map(|(word, named)| {
                let secrets = joined([named, self.find(word)].concat());
                replace(word, &secrets, stand_in).into_owned()
            })
            .collect()
    }
}

impl std::fmt::Debug for Masker {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Masker")
    }
}

/// For each word, the parts that its own text or the flag before it marks as credentials.
fn in_command_line(words: &[&str]) -> Vec<Vec<Range<usize>>> {
    let mut found = Vec::new();
    let mut follows_credential_flag = false;
    for word in words {
        let is_flag = word.starts_with("--");
        let mut credentials = names::in_argument(word);
        if follows_credential_flag && !is_flag {
            credentials.push(0..word.len());
        }
        found.push(credentials);
        follows_credential_flag = is_flag && !word.contains('=') && names_a_credential(word);
    }
    found
}

/// A value that the API server would refuse, such as an unquoted number, is a secret all the same.
fn scalar(value: &Value) -> Cow<'_, str> {
    value
        .as_str()
        .map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

fn last_applied(secret: &Value) -> Option<Value> {
    serde_json::from_str(secret["metadata"]["annotations"][LAST_APPLIED].as_str()?).ok()
}

/// In order, with those that overlap joined.
fn joined(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut joined: Vec<Range<usize>> = Vec::with_capacity(ranges.len());
    for range in ranges {
        match joined.last_mut() {
            Some(last) if range.start < last.end => last.end = last.end.max(range.end),
            _ => joined.push(range),
        }
    }
    joined
}

/// `secrets` are [`joined`].
fn replace<'a>(text: &'a str, secrets: &[Range<usize>], stand_in: &str) -> Cow<'a, str> {
    if secrets.is_empty() {
        return text.into();
    }
    let mut masked = String::with_capacity(text.len());
    let mut from = 0;
    for secret in secrets {
        masked.extend([&text[from..secret.start], stand_in]);
        from = secret.end;
    }
    (masked + &text[from..]).into()
}

/// Where an offset lies once the secrets are replaced. One inside a secret lands `inside` bytes
/// into its mask.
fn moved(offset: usize, secrets: &[Range<usize>], inside: usize) -> usize {
    let mut old = 0;
    let mut new = 0;
    for secret in secrets.iter().take_while(|secret| secret.start < offset) {
        new += secret.start - old;
        if offset < secret.end {
            return new + inside;
        }
        old = secret.end;
        new += MASK.len();
    }
    new + offset - old
}
