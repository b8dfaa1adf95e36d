//! The range of Kubernetes versions in `requires`.

use semver::{Version, VersionReq};

use super::field::{Decode, Shape};
use crate::source::Diagnostic;
use crate::yaml::Node;

/// It displays as it was written.
#[derive(Clone, Debug)]
pub struct VersionRange {
    written: String,
    range: VersionReq,
}

impl VersionRange {
    fn parse(written: &str) -> Option<Self> {
        let is_operator = |character: char| "<>=~^".contains(character);
        let mut terms = Vec::new();
        // An operator may stand apart from its number, as in `>= 1.31`.
        let mut pending = None;
        for word in written.split([' ', ',']).filter(|word| !word.is_empty()) {
            let number = word.trim_start_matches(is_operator);
            if number.len() < word.len() {
                pending = word.strip_suffix(number);
            }
            if !number.is_empty() {
                // On its own `1.31` would mean "1.31 or later" to the semver crate.
                let operator = pending.take().unwrap_or("=");
                terms.push(format!("{operator}{}", number.trim_start_matches('v')));
            }
        }
        if pending.is_some() {
            return None;
        }
        let range = VersionReq::parse(&terms.join(",")).ok()?;
        Some(Self {
            written: written.to_owned(),
            range,
        })
    }

    /// Takes the server's `gitVersion`, such as `v1.33.1-eks-4096722`. What follows the three
    /// numbers is ignored.
    pub fn allows(&self, git_version: &str) -> bool {
        let release = git_version
            .trim_start_matches('v')
            .split(['-', '+'])
            .next()
            .unwrap_or_default();
        Version::parse(release).is_ok_and(|version| self.range.matches(&version))
    }
}

impl std::fmt::Display for VersionRange {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.written)
    }
}

impl Decode for VersionRange {
    fn decode(node: &Node, problems: &mut Vec<Diagnostic>) -> Option<Self> {
        let written = String::decode(node, problems)?;
        let range = Self::parse(&written);
        if range.is_none() {
            problems.push(
                Diagnostic::error(format!("`{written}` is not a range of versions"))
                    .at(&node.span)
                    .help("write something like \">=1.31\" or \">=1.30, <1.34\""),
            );
        }
        range
    }

    fn shape() -> Shape {
        Shape::Text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_compare_the_release_alone() {
        let allows =
            |range: &str, version: &str| VersionRange::parse(range).unwrap().allows(version);
        assert!(allows(">=1.31", "v1.31.0-eks-4096722"));
        assert!(!allows(">=1.31", "v1.30.9+k3s1"));
        assert!(allows(">= v1.9 <1.34", "v1.33.7"));
        assert!(!allows(">=1.30, <1.34", "v1.34.0"));
        assert!(allows("1.31", "v1.31.4"));
        assert!(!allows("1.31", "v1.32.0"));
        assert!(allows("<=1.31", "v1.31.4"));
        for bad in ["", "new", ">=", ">=1.31 <"] {
            assert!(VersionRange::parse(bad).is_none(), "{bad}");
        }
    }
}
