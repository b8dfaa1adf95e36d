//! Planning and comparing, on runs that are written out by hand.

use std::sync::Arc;
use std::time::Duration;

use super::baseline::Baseline;
use super::finding::{Finding, Symptom};
use super::observation::Observation;
use super::plan::{Plan, Promise, plans};
use super::reproducer::Speller;
use crate::check::Tree;
use crate::clock::Moment;
use crate::expr::{Bindings, Language};
use crate::object::{KubeObject, ObjectRef};
use crate::operator::{Answer, Request};
use crate::source::{Diagnostic, Source, Span};
use crate::spec::{FaultAction, IgnoredField, Shard};
use crate::value::{Value, value};
use crate::yaml::Node;

/// A run in a namespace of its own.
struct Run(Observation);

fn run(number: usize) -> Run {
    Run(Observation {
        namespace: format!("test-{number}"),
        ..Observation::default()
    })
}

impl Run {
    /// `what` is such as `PUT Site blog/status`. A name that has `+` was generated from what
    /// comes before it.
    fn write(mut self, what: &str) -> Self {
        let [method, kind, name] = what.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{what}");
        };
        let stem = name.split_once('+').map(|(stem, _)| stem);
        let name = name.replace('+', "").replace("NS", &self.0.namespace);
        let path = format!(
            "/apis/x.io/v1/namespaces/{}/things/{name}",
            self.0.namespace
        );
        let body = value!({"metadata": {"resourceVersion": "1"}});
        let mut request = Request::read(&method.parse().unwrap(), &path, &body);
        let target = request.target.as_mut().unwrap();
        target.kind = kind.to_owned();
        target.generate_name = stem.map(str::to_owned);
        request.operator = Some("sites".to_owned());
        request.is_watched = true;
        request.answer = Some(Answer {
            code: if method == "POST" { 201 } else { 200 },
            has_changed: true,
            ..Answer::default()
        });
        self.0.requests.push(Arc::new(request));
        self
    }

    fn ends_with(mut self, kind: &str, name: &str, object: Option<Value>) -> Self {
        let reference = ObjectRef {
            api_version: "x.io/v1".to_owned(),
            kind: kind.to_owned(),
            namespace: Some(self.0.namespace.clone()),
            name: name.replace("NS", &self.0.namespace),
        };
        let object = object.map(|object| object.with(&["kind"], kind));
        self.0.objects.push((reference, object));
        self
    }

    fn site(self, object: Value) -> Self {
        self.write("PUT Site blog")
            .ends_with("Site", "blog", Some(object))
    }

    fn child(self, kind: &str, name: &str) -> Self {
        self.write(&format!("POST {kind} {name}")).ends_with(
            kind,
            &name.replace('+', ""),
            Some(value!({})),
        )
    }
}

fn learn(make: impl Fn(usize, Run) -> Run) -> Baseline {
    Baseline::learn((1..=3).map(|number| make(number, run(number)).0).collect())
}

fn symptoms_ignoring(baseline: &Baseline, run: Run, ignored: &[IgnoredField]) -> Vec<String> {
    let deviations = baseline.deviations(&run.0, ignored).into_iter();
    deviations
        .map(|deviation| Symptom::Deviation(deviation).name())
        .collect()
}

fn symptoms(baseline: &Baseline, run: Run) -> Vec<String> {
    symptoms_ignoring(baseline, run, &[])
}

const NONE: [&str; 0] = [];

#[test]
fn random_names_and_the_namespace_are_matched_by_their_stem() {
    let children = |number: usize, run: Run| {
        run.child("Secret", &format!("key-+{number}x"))
            .child("Service", &format!("pi-{number}f3a-driver-svc"))
            .child("Service", "pi-ui")
            .child("Role", "reader:NS")
    };
    let baseline = learn(children);
    assert_eq!(symptoms(&baseline, children(9, run(9))), NONE);
    let twice = children(9, run(9)).child("Service", "pi-77-driver-svc");
    let expected = [
        "extra create of Service pi-*-driver-svc",
        "leftover Service pi-*-driver-svc",
    ];
    assert_eq!(symptoms(&baseline, twice), expected);
}

#[test]
fn what_varies_undisturbed_is_masked_and_its_neighbours_are_not() {
    let site = |number: usize, ready: &str| {
        value!({
            "metadata": {"generation": number, "labels": {format!("hash-{number}"): "x", "app": "a"}},
            "status": {
                "address": format!("10.0.0.{number}"),
                "observedGeneration": number,
                "conditions": [
                    {"type": "Ready", "status": ready, "lastTransitionTime": "2030-01-01T00:00:00Z"},
                    {"type": "Synced", "status": "True"},
                ],
            },
        })
    };
    let baseline = learn(|number, run| run.site(site(number, "True")));
    let mut reordered = site(9, "True")["status"]["conditions"].items().to_vec();
    reordered.reverse();
    reordered[1] = reordered[1].with(&["lastTransitionTime"], "2031-01-01T00:00:00Z");
    let same = site(9, "True")
        .with(&["status", "conditions"], reordered)
        .with(&["status", "failures"], 0_i64);
    assert_eq!(symptoms(&baseline, run(9).site(same)), NONE);

    let differs = |object: Value| symptoms(&baseline, run(9).site(object));
    assert_eq!(
        differs(site(9, "False")),
        ["different status.conditions[Ready].status of Site blog"]
    );
    assert_eq!(
        differs(site(9, "True").without(&["status", "address"])),
        ["different status.address of Site blog"]
    );
    assert_eq!(
        differs(site(9, "True").with(&["status", "error"], "no")),
        ["different status.error of Site blog"]
    );
    assert_eq!(
        differs(site(9, "True").with(&["status", "observedGeneration"], 8_i64)),
        ["different status.observedGeneration of Site blog"]
    );

    let rule = IgnoredField {
        kind: Some("Site".to_owned()),
        field: Some("status.conditions[*]".to_owned()),
        _reason: String::new(),
    };
    assert_eq!(
        symptoms_ignoring(&baseline, run(9).site(site(9, "False")), &[rule]),
        NONE
    );
}

#[test]
fn a_dependent_that_only_waits_for_the_garbage_collector_is_gone() {
    let owned =
        value!({"metadata": {"ownerReferences": [{"kind": "Site", "name": "blog", "uid": "1"}]}});
    let ending = |run: Run, child: Option<Value>| {
        let run = run.write("PUT Site blog").write("POST Service blog");
        run.ends_with("Site", "blog", None)
            .ends_with("Service", "blog", child)
    };
    let baseline = learn(|_, run| ending(run, None));
    assert_eq!(symptoms(&baseline, ending(run(9), Some(owned))), NONE);
    assert_eq!(
        symptoms(&baseline, ending(run(9), Some(value!({})))),
        ["leftover Service blog"]
    );
}

#[test]
fn skipped_work_is_a_symptom_only_if_no_later_change_excuses_it() {
    let with_job = |run: Run| run.write("POST Job once").write("DELETE Job once");
    assert_eq!(
        symptoms(&learn(|_, run| with_job(run)), run(9)),
        ["no create of Job once"]
    );
    let overtaken = learn(|_, run| {
        let mut run = with_job(run);
        run.0.last_change = crate::clock::Moment::now() + Duration::from_secs(1);
        run
    });
    assert_eq!(symptoms(&overtaken, run(9)), NONE);
}

fn two_writes(number: usize, run: Run) -> Run {
    let run = run
        .child("Secret", &format!("key-+{number}"))
        .write("PUT Site NS/status");
    // A retry that only one run needed is no place for a fault.
    if number == 2 {
        run.write("PUT Site NS/status")
    } else {
        run
    }
}

#[test]
fn plans_fit_their_writes_and_the_gap_between_a_deed_and_its_record_comes_first() {
    let mut all = plans(&learn(two_writes), &FaultAction::ALL);
    all.sort_by_key(|(_, promise)| *promise);
    let is_first = |(_, promise): &&(Plan, Promise)| *promise == Promise::BetweenDeedAndRecord;
    let first: Vec<String> = all
        .iter()
        .take_while(is_first)
        .map(|(plan, _)| plan.title())
        .collect();
    assert_eq!(
        first,
        [
            "conflict at sites's first status update of Site $namespace",
            "crashBefore at sites's first status update of Site $namespace",
            "error at sites's first status update of Site $namespace",
        ]
    );
    // A create cannot conflict, and the test wrote nothing to be down for.
    assert_eq!(all.len(), 6 + 7);
    for (plan, _) in &all {
        assert_eq!(
            (0..3)
                .filter(|&index| plan.is_in("a", Shard { index, count: 3 }))
                .count(),
            1
        );
    }
}

#[test]
fn a_plan_is_spelt_as_a_tree_that_matches_its_write_alone() {
    let writes = |number: usize, run: Run| {
        two_writes(number, run)
            .write("PUT Site NS")
            .write(&format!("PUT Pod pi-{number}-driver"))
    };
    let later = writes(9, run(9)).0;
    let span = Span::new(&Source::new("test", String::new()), 0..0);
    let bindings = Bindings::default().with("namespace", later.namespace.as_str().into());
    let all = plans(&learn(writes), &[FaultAction::Error]);
    assert_eq!(all.len(), later.requests.len());
    for (index, (plan, _)) in all.iter().enumerate() {
        let at = Speller { needs_prefix: true }.at(plan);
        let tree = Tree::compile(&Node::from_value(&at, &span), Language::Cel).unwrap();
        for (other, request) in later.requests.iter().enumerate() {
            let request = request.to_value();
            assert_eq!(
                tree.matches(&request, &bindings).unwrap(),
                other == index,
                "{at} and {}",
                request["target"].kind()
            );
        }
    }
}

#[test]
fn a_report_shows_the_next_write_to_the_struck_object_however_late() {
    let mut disturbed = run(1).write("PUT Site blog");
    let struck = Arc::get_mut(&mut disturbed.0.requests[0]).unwrap();
    struck.fault = Some(FaultAction::LostReply);
    for number in 1..=7 {
        disturbed = disturbed.write(&format!("PUT Site other-{number}"));
    }
    let disturbed = disturbed.write("PATCH Site blog").write("DELETE Site blog");
    let finding = Finding {
        plan: None,
        symptom: &Symptom::Failure {
            place: "edit".to_owned(),
        },
        run: &disturbed.0,
        deviations: &[],
        baseline: None,
        began: Moment::default(),
        allowed: Duration::ZERO,
    };
    let details = finding
        .report(Diagnostic::error("it failed"))
        .details
        .clone();
    assert_eq!(details.len(), 7, "{details:?}");
    assert!(details[5].contains("update of Site other-5"), "{details:?}");
    assert!(details[6].contains("patch of Site blog"), "{details:?}");
}
