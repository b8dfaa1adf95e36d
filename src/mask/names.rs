//! The one list of names that mean a credential, and what is hidden by its name alone, since kerf
//! may never see the value in a Secret.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::MASK;
use crate::value::Value;

/// These mean a credential wherever they are in a name.
const STEMS: [&str; 10] = [
    "password",
    "passwd",
    "passphrase",
    "token",
    "secret",
    "credential",
    "authorization",
    "apikey",
    "accesskey",
    "privatekey",
];
/// These do as a word of a name's last part, or as its end.
const WORDS: [&str; 5] = ["pass", "pwd", "pw", "auth", "key"];
/// A name that ends so says where a credential is, as `secretName` does, or is a key of another
/// sort.
const HARMLESS_ENDS: [&str; 10] = [
    "name",
    "namespace",
    "ref",
    "file",
    "path",
    "dir",
    "topologykey",
    "labelkey",
    "annotationkey",
    "publickey",
];

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Z]?[a-z]+|[A-Z]+"));
static USER_IN_URL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"://([^\s/"'?#]+)@"#));
static QUERY_PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"[?&]([\w.-]+)=([^\s&"'#,…]*[^\s&"'#,…:)])"#));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

fn letters(name: &str) -> String {
    let letters = name.chars().filter(char::is_ascii_alphabetic);
    letters.map(|letter| letter.to_ascii_lowercase()).collect()
}

fn has_a_stem(name: &str) -> bool {
    let letters = letters(name);
    STEMS.iter().any(|stem| letters.contains(stem))
}

/// Whether a flag, a variable or a key such as `db.pass` is, by its name, for a credential.
pub fn names_a_credential(name: &str) -> bool {
    let whole = letters(name);
    if HARMLESS_ENDS.iter().any(|end| whole.ends_with(end)) {
        return false;
    }
    let last_part = name.rsplit('.').next().unwrap_or(name);
    let mut words = WORD.find_iter(last_part).map(|word| letters(word.as_str()));
    has_a_stem(name)
        || WORDS.iter().any(|word| whole.ends_with(word))
        || words.any(|word| WORDS.contains(&word.as_str()))
}

/// `$values` without what it holds under such names.
pub fn without_credentials(values: &Value) -> Value {
    let entry = |key: &str, value: &Value| match value {
        Value::Null | Value::Bool(_) => value.clone(),
        // A section such as `auth` holds settings as well.
        Value::Map(_) if !has_a_stem(key) => without_credentials(value),
        _ if names_a_credential(key) => MASK.into(),
        _ => without_credentials(value),
    };
    match values {
        Value::Map(map) => {
            let entries = map.iter().map(|(key, value)| (key, entry(key, value)));
            Value::Map(entries.collect())
        }
        Value::List(items) => items.iter().map(without_credentials).collect(),
        other => other.clone(),
    }
}

/// The credentials in a word of a command line, such as `size=3,db.pass=x`, `--token=x` or a URL.
pub fn in_argument(word: &str) -> Vec<Range<usize>> {
    let mut found = in_urls(word);
    let mut offset = 0;
    let mut open: Option<Range<usize>> = None;
    for piece in word.split(',') {
        let end = offset + piece.len();
        let is_escaped = word[..offset].ends_with("\\,");
        match &mut open {
            // A comma that starts no other assignment is part of the value.
            Some(value) if is_escaped || !piece.contains('=') => value.end = end,
            _ => {
                found.extend(open.take());
                open = credential_start(piece).map(|start| offset + start..end);
            }
        }
        offset = end + 1;
    }
    found.extend(open);
    found.retain(|value| !matches!(&word[value.clone()], "" | "true" | "false"));
    found
}

/// Where the value starts in `password=x`, or in `--from-literal=password=x`.
fn credential_start(assignment: &str) -> Option<usize> {
    let mut start = 0;
    for part in assignment.split_inclusive('=') {
        start += part.len();
        if names_a_credential(part.strip_suffix('=')?) {
            return Some(start);
        }
    }
    None
}

/// The user and password of each URL in a text, and its parameters that are credentials.
pub fn in_urls(text: &str) -> Vec<Range<usize>> {
    let Some(first) = text.find("://") else {
        return Vec::new();
    };
    let users = USER_IN_URL.captures_iter(text);
    let mut found: Vec<_> = users.filter_map(|url| Some(url.get(1)?.range())).collect();
    for parameter in QUERY_PARAMETER.captures_iter(text) {
        let name = parameter[1].to_ascii_lowercase();
        let is_signature = name == "sig" || name.ends_with("signature");
        if let Some(value) = parameter.get(2)
            && value.start() > first
            && (is_signature || names_a_credential(&parameter[1]))
        {
            found.push(value.range());
        }
    }
    found
}
