//! What operators asked of the API server over a whole run, and what they were allowed to ask.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use super::Request;
use super::request::Answer;
use crate::cluster::{ApiError, Cluster, Deadline, Target};
use crate::event::OperatorTally;
use crate::source::{Diagnostic, Span};
use crate::sync::locked;
use crate::value::{Value, value};

const RBAC: &str = "rbac.authorization.k8s.io/v1";
/// Every user may ask for these.
const OPEN_PATHS: [&str; 7] = [
    "api", "apis", "openapi", "version", "healthz", "livez", "readyz",
];

/// A ServiceAccount.
#[derive(Clone)]
pub struct Account {
    pub namespace: String,
    pub name: String,
    pub span: Span,
}

impl Account {
    pub(super) async fn token(
        &self,
        cluster: &Cluster,
        deadline: Deadline,
    ) -> Result<String, Diagnostic> {
        let Self {
            namespace, name, ..
        } = self;
        cluster
            .account_token(namespace, name, deadline)
            .await
            .map_err(|error| {
                let message =
                    format!("cannot act as the ServiceAccount {namespace}/{name}: {error}");
                let failure = Diagnostic::error(message).at(&self.span);
                if error.is_not_found() {
                    failure.help("apply the operator's ServiceAccount and roles before `operator`")
                } else {
                    failure
                }
            })
    }

    /// The rules of the roles that are bound to it by name, in any namespace.
    async fn rules(&self, cluster: &Cluster, deadline: Deadline) -> Result<Vec<Value>, ApiError> {
        let mut rules = Vec::new();
        for kind in ["ClusterRoleBinding", "RoleBinding"] {
            let bindings = Target::all(cluster.resource(RBAC, kind, deadline).await?, None);
            for binding in cluster.list(&bindings, deadline).await?.items {
                let namespace = binding["metadata"]["namespace"].as_str();
                let is_it = |subject: &Value| {
                    subject["kind"].text() == "ServiceAccount"
                        && subject["name"].text() == self.name
                        && subject["namespace"].as_str().or(namespace) == Some(&self.namespace)
                };
                if !binding["subjects"].items().iter().any(is_it) {
                    continue;
                }
                let role = &binding["roleRef"];
                let resource = cluster
                    .resource(RBAC, role["kind"].text(), deadline)
                    .await?;
                let role = Target::all(resource, namespace).named(role["name"].text());
                let role = cluster.get(&role, deadline).await?.unwrap_or_default();
                rules.extend_from_slice(role["rules"].items());
            }
        }
        Ok(rules)
    }
}

/// One verb on one resource. In a right that is granted, any part may be `*`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Right {
    /// `None` for a URL that is no resource's.
    group: Option<String>,
    /// With its subresource, or else the URL.
    resource: String,
    verb: String,
}

impl Right {
    fn needed_for(request: &Request) -> Option<Self> {
        let verb = request.verb.clone();
        let Some(target) = &request.target else {
            let first = request.path.split('/').nth(1).unwrap_or_default();
            let is_open = first.is_empty() || OPEN_PATHS.contains(&first);
            return (!is_open).then(|| Self {
                group: None,
                resource: request.path.clone(),
                verb,
            });
        };
        let resource = match &target.subresource {
            Some(subresource) => format!("{}/{subresource}", target.resource),
            None => target.resource.clone(),
        };
        Some(Self {
            group: Some(target.group().to_owned()),
            resource,
            verb,
        })
    }

    fn of_rule(rule: &Value) -> Vec<Self> {
        let mut rights = Vec::new();
        let mut grant = |group: Option<&str>, resources: &Value| {
            for resource in resources.items() {
                rights.extend(rule["verbs"].items().iter().map(|verb| Self {
                    group: group.map(str::to_owned),
                    resource: resource.text().to_owned(),
                    verb: verb.text().to_owned(),
                }));
            }
        };
        for group in rule["apiGroups"].items() {
            grant(Some(group.text()), &rule["resources"]);
        }
        grant(None, &rule["nonResourceURLs"]);
        rights
    }

    fn covers(&self, asked: &Self) -> bool {
        let fits = |granted: &str, asked: &str| match granted.split_once('*') {
            Some((before, after)) => asked.starts_with(before) && asked.ends_with(after),
            None => granted == asked,
        };
        let is_in_group = match (&self.group, &asked.group) {
            (Some(granted), Some(asked)) => fits(granted, asked),
            (granted, asked) => granted == asked,
        };
        is_in_group && fits(&self.resource, &asked.resource) && fits(&self.verb, &asked.verb)
    }

    /// Admission checks it when an owner reference blocks deletion, so no request shows it.
    fn is_for_finalizers(&self) -> bool {
        self.resource.ends_with("/finalizers")
    }
}

/// What the operators of one name have asked, in all the tests that ran one.
#[derive(Default)]
pub struct Usage(Mutex<Asked>);

#[derive(Default)]
struct Asked {
    tally: OperatorTally,
    rights: BTreeSet<Right>,
    /// The last request for each right that was refused, and has not been allowed since.
    refusals: BTreeMap<Right, Arc<Request>>,
    /// `None` unless it has a ServiceAccount, and somebody wants to know.
    granted: Option<BTreeSet<Right>>,
}

impl Usage {
    pub(super) fn count(&self, request: &Arc<Request>) {
        let mut asked = locked(&self.0);
        let is_denied = request.answer.as_ref().is_some_and(Answer::is_denial);
        let is_idle = request.is_write() && request.has_succeeded() && !request.has_changed();
        asked.tally.requests += 1;
        asked.tally.writes += usize::from(request.is_write());
        asked.tally.unchanged += usize::from(is_idle);
        asked.tally.refused += usize::from(is_denied);
        let Some(right) = Right::needed_for(request) else {
            return;
        };
        if is_denied {
            asked.refusals.insert(right.clone(), request.clone());
        } else if request.has_succeeded() {
            asked.refusals.remove(&right);
        }
        // A server-side apply that creates the object needs both verbs.
        if request.verb != "create"
            && request
                .answer
                .as_ref()
                .is_some_and(|answer| answer.code == 201)
        {
            asked.rights.insert(Right {
                verb: "create".to_owned(),
                ..right.clone()
            });
        }
        asked.rights.insert(right);
    }

    pub fn refusals(&self) -> Vec<Arc<Request>> {
        locked(&self.0).refusals.values().cloned().collect()
    }

    pub async fn read_grants(
        &self,
        account: &Account,
        cluster: &Cluster,
        deadline: Deadline,
    ) -> Result<(), ApiError> {
        let rules = account.rules(cluster, deadline).await?;
        let mut asked = locked(&self.0);
        asked
            .granted
            .get_or_insert_default()
            .extend(rules.iter().flat_map(Right::of_rule));
        Ok(())
    }
}

impl Asked {
    fn role(&self, name: &str) -> Value {
        let kept = self
            .granted
            .iter()
            .flatten()
            .filter(|right| right.is_for_finalizers());
        let mut rules = Vec::new();
        for ((group, resource), verbs) in by_resource(self.rights.iter().chain(kept)) {
            rules.push(match group {
                Some(group) => {
                    value!({"apiGroups": [group], "resources": [resource], "verbs": verbs})
                }
                None => value!({"nonResourceURLs": [resource], "verbs": verbs}),
            });
        }
        value!({"apiVersion": RBAC, "kind": "ClusterRole", "metadata": {"name": name}, "rules": rules})
    }

    /// A line for each resource.
    fn unused(&self) -> Option<Vec<String>> {
        let is_unused = |granted: &&Right| {
            !granted.is_for_finalizers() && !self.rights.iter().any(|asked| granted.covers(asked))
        };
        let unused = by_resource(self.granted.as_ref()?.iter().filter(is_unused));
        let lines = unused.into_iter().map(|((group, resource), verbs)| {
            let verbs = Vec::from_iter(verbs).join(", ");
            match group {
                None | Some("") => format!("{resource}: {verbs}"),
                Some(group) => format!("{resource} ({group}): {verbs}"),
            }
        });
        Some(lines.collect())
    }
}

type VerbsByResource<'a> = BTreeMap<(Option<&'a str>, &'a str), BTreeSet<&'a str>>;

fn by_resource<'a>(rights: impl Iterator<Item = &'a Right>) -> VerbsByResource<'a> {
    let mut verbs = VerbsByResource::new();
    for right in rights {
        let key = (right.group.as_deref(), right.resource.as_str());
        verbs.entry(key).or_default().insert(&right.verb);
    }
    verbs
}

/// By the operator's name.
#[derive(Default)]
pub struct Usages(Mutex<BTreeMap<String, Arc<Usage>>>);

impl Usages {
    pub fn of(&self, operator: &str) -> Arc<Usage> {
        locked(&self.0)
            .entry(operator.to_owned())
            .or_default()
            .clone()
    }

    fn each<T>(&self, read: impl Fn(&str, &Asked) -> T) -> Vec<T> {
        let all = locked(&self.0);
        all.iter()
            .map(|(name, usage)| read(name, &locked(&usage.0)))
            .collect()
    }

    pub fn tallies(&self) -> Vec<OperatorTally> {
        self.each(|name, asked| OperatorTally {
            name: name.to_owned(),
            ..asked.tally
        })
    }

    /// For each operator, the smallest ClusterRole that covers what it asked.
    pub fn roles(&self) -> Vec<Value> {
        self.each(|name, asked| asked.role(name))
    }

    /// For each operator with a ServiceAccount, what that was granted and did not use.
    pub fn unused_rights(&self) -> Vec<Diagnostic> {
        let notes = self.each(|name, asked| {
            let unused = asked.unused()?;
            if unused.is_empty() {
                return Some(Diagnostic::note(format!(
                    "the operator {name} used every right that it was granted"
                )));
            }
            let note = Diagnostic::note(format!(
                "the operator {name} did not use these rights in this run"
            ));
            Some(note.details(unused).help(
                "unused is not unneeded: these tests may not reach the code that needs a right",
            ))
        });
        notes.into_iter().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage(lines: &[&str], rules: &Value) -> Usage {
        let usage = Usage::default();
        for line in lines {
            let (method, path) = line.split_once(' ').unwrap();
            usage.count(&Arc::new(Request::read(
                &method.parse().unwrap(),
                path,
                &Value::Null,
            )));
        }
        locked(&usage.0).granted = Some(rules.items().iter().flat_map(Right::of_rule).collect());
        usage
    }

    #[test]
    fn the_role_covers_what_was_asked_and_keeps_the_finalizers() {
        let granted =
            value!([{"apiGroups": ["x.io"], "resources": ["as/finalizers"], "verbs": ["update"]}]);
        let usage = usage(
            &["GET /apis", "GET /metrics", "PUT /apis/x.io/v1/as/a/status"],
            &granted,
        );
        let asked = locked(&usage.0);
        let expected = value!([
            {"nonResourceURLs": ["/metrics"], "verbs": ["get"]},
            {"apiGroups": ["x.io"], "resources": ["as/finalizers"], "verbs": ["update"]},
            {"apiGroups": ["x.io"], "resources": ["as/status"], "verbs": ["update"]},
        ]);
        assert_eq!(asked.role("a")["rules"], expected);
        assert_eq!(asked.unused(), Some(Vec::new()));
    }

    #[test]
    fn a_wildcard_is_used_by_any_request_that_it_covers() {
        let granted = value!([
            {"apiGroups": [""], "resources": ["pods", "secrets"], "verbs": ["*"]},
            {"apiGroups": ["apps"], "resources": ["*"], "verbs": ["list", "delete"]},
        ]);
        let usage = usage(
            &["GET /api/v1/pods", "GET /apis/apps/v1/deployments"],
            &granted,
        );
        assert_eq!(
            locked(&usage.0).unused().unwrap(),
            ["secrets: *", "* (apps): delete"]
        );
    }
}
