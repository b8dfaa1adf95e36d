//! The operations on objects.

use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use crate::support::{Scratch, map, plane, unique};

#[test]
fn writes_merge_replace_and_refuse_as_their_verbs_say() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    plane().api.create(
        &namespace.path("configmaps"),
        &json!({"metadata": {"name": "old"}, "data": {"kept": "1", "dropped": "1"}}),
    );
    let object = |name, data| format!("resource: {}", map(name, data));
    scratch.test("a", [
        format!("- apply: {{{}, outputs: [{{name: uid, value: (metadata.uid)}}]}}", object("old", "dropped: null, added: '1'")),
        "- assert: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: old, uid: ($uid)}, (keys(data)): [added, kept]}}".into(),
        format!("- create: {{{}, expect: [{{check: {{\"(contains($error, 'already exists'))\": true}}}}]}}", object("old", "")),
        format!("- create: {{{}, dryRun: true}}\n- error: {{{0}}}", object("dry", "")),
        format!("- create: {{{}}}\n- update: {{{}}}", object("new", "a: '1'"), object("new", "b: '1'")),
        format!("- patch: {{{}, type: json, operations: [{{op: move, from: /data/b, path: /data/c}}]}}", object("new", "")),
        format!("- patch: {{{}, type: strategic}}", object("new", "d: ($namespace)")),
        "- assert: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: new}, (keys(data)): [c, d], data: {d: ($namespace)}}}".into(),
        format!("- apply: {{{}, serverSide: true}}\n- apply: {{{}, serverSide: true}}", object("side", "a: '1'"), object("side", "b: '1'")),
        "- assert: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: side}, (keys(data)): [b]}}".into(),
        format!("- apply: {{{}, template: false}}\n- assert: {{{}}}", object("raw", "a: ($x)"), object("raw", r"a: '\($x)\'")),
    ].join("\n"));
    scratch
        .run(&format!("--namespace {}", namespace.name))
        .passes();
    let names: Vec<_> = plane()
        .api
        .list(&namespace.path("configmaps"))
        .iter()
        .map(|it| it["metadata"]["name"].clone())
        .collect();
    assert!(
        names.contains(&json!("old"))
            && names
                .iter()
                .all(|name| name == "old" || name == "kube-root-ca.crt"),
        "{names:?}"
    );
}

#[test]
fn a_write_that_cannot_be_made_says_why() {
    let scratch = Scratch::new();
    let expects = "expect: [{check: {($error != null): true}}]";
    for (name, operation) in [
        (
            "a",
            format!(
                "patch: {{timeout: 1s, resource: {}, {expects}}}",
                map("absent", "")
            ),
        ),
        (
            "b",
            format!("create: {{resource: {}, {expects}}}", map("accepted", "")),
        ),
        (
            "c",
            "create: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, dta: {}}}"
                .into(),
        ),
        (
            "d",
            format!(
                "apply: {{timeout: 1s, resource: {{apiVersion: v1, kind: ConfigMop, metadata: {{name: a}}}}, {expects}}}"
            ),
        ),
        (
            "e",
            "apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {generateName: a-}}}"
                .into(),
        ),
        ("f", "apply: {file: mising.yaml}".into()),
    ] {
        scratch.test(name, format!("- {operation}"));
    }
    let outcome = scratch
        .file("f/missing.yaml", "")
        .run("--parallel 6")
        .fails()
        .says("0 passed, 6 failed")
        .says("\"absent\" not found");
    outcome
        .says("the server accepted it")
        .says("unknown field \"dta\"")
        .says("did you mean `ConfigMap`?")
        .says("generateName")
        .says("did you mean `missing.yaml`?");
}

#[test]
fn every_document_is_tried_and_an_expectation_covers_only_those_it_matches() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    scratch.file(
        "a/one.yaml",
        format!("{}\n---\n{}", map("BAD", ""), map("good", "")),
    );
    scratch.file("a/two é.json", r#"{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "listed"}}]}"#);
    scratch.test("a", "- create: {file: '[ot]*', expect: [{match: {metadata: {name: BAD}}, check: {($error != null): true}}]}\n- assert: {file: (`\"two é.json\"`)}");
    scratch.run("").passes();
    scratch
        .test("a", "- create: {file: one.yaml}")
        .run(&format!("--namespace {} --skip-delete", namespace.name))
        .fails()
        .says("BAD");
    assert!(
        plane()
            .api
            .get(&namespace.path("configmaps/good"))
            .is_some()
    );
}

#[test]
fn a_file_can_be_a_url() {
    let scratch = Scratch::new();
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let head: Vec<_> = BufReader::new(&client)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let code = if head[0].contains("/a.yaml") {
                200
            } else {
                404
            };
            write!(
                client,
                "HTTP/1.0 {code} X\r\nconnection: close\r\n\r\n{}",
                map("fetched", "")
            )
            .unwrap();
        }
    });
    scratch.test(
        "a",
        format!(
            "- apply: {{file: '{url}/a.yaml'}}\n- assert: {{resource: {}}}\n- assert: {{file: '{url}/b.yaml'}}",
            map("fetched", "")
        ),
    );
    scratch
        .run("")
        .fails()
        .says("b.yaml: the server answered 404");
}

#[test]
fn a_patch_reaches_status_only_through_its_subresource_and_the_grace_period_is_forced() {
    let scratch = Scratch::new();
    scratch.test("a", "
        - apply: {resource: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: none, containers: [{name: c, image: i}]}}}
        - patch: {resource: &failed {apiVersion: v1, kind: Pod, metadata: {name: p}, status: {phase: Failed}}}
        - patch: {resource: *failed, subresource: status, dryRun: true}
        - error: {resource: *failed}
        - patch: {resource: *failed, subresource: status}
        - assert: {resource: {apiVersion: v1, kind: Pod, spec: {terminationGracePeriodSeconds: 7}, status: {phase: Failed}}}
        ");
    scratch.run("--force-termination-grace-period 7s").passes();
}

#[test]
fn delete_takes_labels_waits_for_the_end_and_can_orphan() {
    let scratch = Scratch::new();
    scratch.test("a", "
        - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: owner, labels: {go: now}}}, outputs: [{name: uid, value: (metadata.uid)}]}
        - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: owned, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: ($uid)}]}}}
        - delete: {timeout: 2m, ref: {apiVersion: v1, kind: configmap, labels: {go: now}}, deletionPropagationPolicy: Orphan}
        - error: {timeout: 1ms, resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}}
        - assert: {timeout: 1ms, resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: owned, (ownerReferences): null}}}
        - delete: {ref: {apiVersion: v1, kind: Secret, name: never-there}}
        - delete: {ref: {apiVersion: v1, kind: ConfigMap, name: ($values.none || '')}}
        ");
    scratch.run("").fails().says("the name comes out empty");
}

#[test]
fn objects_go_in_reverse_before_their_steps_cleanup_unless_deletion_is_skipped() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    let list = "{script: {content: 'kubectl get configmaps -n $NAMESPACE -o name | grep -v root | cut -d/ -f2 >> $LOG; echo / >> $LOG'}}";
    let step = |name, extra| {
        format!(
            "{{{extra}try: [{{apply: {{resource: {}}}}}], cleanup: [{list}]}}",
            map(name, "")
        )
    };
    scratch.spec(
        "a",
        format!(
            "{{timeouts: {{exec: 1m}}, steps: [{}, {}, {}]}}",
            step("a", ""),
            step("b", "skipDelete: true, "),
            step("c", "")
        ),
    );
    scratch
        .run(&format!(
            "--namespace {} --cleanup-delay 1ms",
            namespace.name
        ))
        .passes();
    assert_eq!(scratch.logged(), "a b / a b / b /");
}

#[test]
fn an_assertion_waits_for_a_kind_an_object_and_a_field() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    let group = unique("late") + ".example.com";
    let tree = format!("{{apiVersion: {group}/v1, kind: Thing, (length(status.parts)): 1}}");
    scratch.test("a", format!("- script: {{content: 'echo > waiting'}}\n- assert: {{timeout: 2m, resource: {tree}}}\n- error: {{timeout: 2m, resource: {tree}}}"));
    scratch
        .test("b", format!("- error: {{resource: {tree}}}"))
        .run("b")
        .fails()
        .says("no matches for kind");
    let running = scratch
        .kerf([
            "test",
            "a",
            "--namespace",
            &namespace.name,
            "--events",
            "events",
        ])
        .on_cluster()
        .spawn();
    scratch.await_line("a/waiting");
    let api = &plane().api;
    let things = format!("/apis/{group}/v1/namespaces/{}/things", namespace.name);
    let definition = api.define(&group, "Thing");
    api.create(
        &things,
        &json!({"apiVersion": format!("{group}/v1"), "kind": "Thing", "metadata": {"name": "a"}}),
    );
    api.patch(&format!("{things}/a"), &json!({"status": {"parts": [1]}}));
    crate::support::until("the error has begun", || {
        scratch.read("events").contains("error Thing")
    });
    api.patch(&format!("{things}/a"), &json!({"status": {"parts": []}}));
    running.wait().passes();
    api.delete(&definition);
}

#[test]
fn count_fail_when_and_an_empty_each() {
    let scratch = Scratch::new();
    let make = ["a", "b", "c"].map(|name| format!("- apply: {{resource: {{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, labels: {{set: it}}}}, data: {{is: {name}}}}}}}\n")).concat();
    let tree = |set, more| {
        format!(
            "resource: {{apiVersion: v1, kind: ConfigMap, metadata: {{labels: {{set: {set}}}}}{more}}}"
        )
    };
    let counts = ["3", "all", "{min: 1, max: 3}", "(`3`)"]
        .map(|count| format!("- assert: {{count: {count}, {}}}\n", tree("it", "")))
        .concat();
    scratch.test(
        "right",
        format!(
            "{make}{counts}- assert: {{count: 0, {}}}\n- assert: {{resource: {{'~.(`[]`)': 1}}}}",
            tree("none", "")
        ),
    );
    scratch.run("right").passes().says("met no elements");
    scratch.test(
        "wrong/a",
        format!(
            "{make}- assert: {{timeout: 1ms, count: all, {}}}",
            tree("it", ", data: {is: a}")
        ),
    );
    scratch.test(
        "wrong/b",
        format!(
            "- assert: {{timeout: 1ms, count: all, {}}}",
            tree("none", "")
        ),
    );
    scratch.test(
        "wrong/c",
        format!(
            "{make}- assert: {{timeout: 10m, resource: {}, failWhen: {}}}",
            map("a", ""),
            map("b", "is: b")
        ),
    );
    scratch.test(
        "wrong/d",
        format!(
            "{make}- assert: {{timeout: 10m, resource: {}, failWhen: {{data: {{is: a}}}}}}",
            map("a", "is: z")
        ),
    );
    let outcome = scratch
        .run("wrong --parallel 4")
        .fails()
        .says("0 passed, 4 failed")
        .says("1 of 3 ConfigMap with set=it match");
    outcome
        .says("0 of 0")
        .says("ConfigMap b matches `failWhen`")
        .says("ConfigMap a matches `failWhen`");
}

#[test]
fn fail_early_gives_up_on_an_object_that_rests_in_a_final_state() {
    let scratch = Scratch::new();
    let test = |timeout| {
        format!("
        - apply: {{resource: {{apiVersion: v1, kind: Pod, metadata: {{name: p}}, spec: {{schedulerName: none, containers: [{{name: c, image: i}}]}}}}}}
        - patch: {{resource: {{apiVersion: v1, kind: Pod, metadata: {{name: p}}, status: {{phase: Failed}}}}, subresource: status}}
        - assert: {{timeout: {timeout}, resource: {{apiVersion: v1, kind: Pod, metadata: {{name: p}}, status: {{phase: Succeeded}}}}}}
        ")
    };
    scratch
        .test("a", test("10m"))
        .run("--fail-early")
        .fails()
        .says("final state Failed for 5s, so the remaining");
    scratch
        .test("a", test("7s"))
        .run("")
        .fails()
        .says("--fail-early gives up here")
        .says("does not match after 7s");
}

#[test]
fn the_operations_that_stand_for_kubectl_need_none() {
    let scratch = Scratch::new();
    scratch.test("a", r#"
        - apply: {resource: {apiVersion: v1, kind: Pod, metadata: {name: p, labels: {a: b}}, spec: {schedulerName: none, containers: [{name: c, image: seen-by-get}]}}}
        - patch: {subresource: status, resource: {apiVersion: v1, kind: Pod, metadata: {name: p}, status: {conditions: [{type: Open, status: "True"}]}}}
        - apply: {resource: {apiVersion: v1, kind: Event, metadata: {name: e}, involvedObject: {kind: Pod, name: p, namespace: ($namespace)}, message: seen-by-events}}
        - wait: {apiVersion: v1, kind: Pod, name: p, for: {condition: {name: open}}}
        - wait: {apiVersion: v1, kind: pod, selector: a=b, for: {jsonPath: {path: '{.status.conditions[?(@.type=="Open")].status}', value: "True"}}}
        - wait: {apiVersion: v1, kind: Pod, name: other, for: {deletion: {}}}
        - get: {apiVersion: v1, kind: Pod}
        - get: {apiVersion: v1, kind: Pod, name: p, format: json}
        - describe: {apiVersion: v1, kind: Pod, name: p}
        - events: {}
        - podLogs: {selector: a=none}
        - wait: {timeout: 100ms, apiVersion: v1, kind: Pod, name: p, for: {condition: {name: Open, value: "false"}}}
        "#);
    let kerf = || {
        scratch
            .kerf(["test", "--fast-namespace-deletion"])
            .on_cluster()
    };
    let outcome = kerf()
        .env("PATH", "/nowhere")
        .run()
        .fails()
        .says("its condition Open is True, not false")
        .matches(r"NAME +READY +STATUS");
    outcome
        .says(r#""image": "seen-by-get""#)
        .says("- image: seen-by-get")
        .says("seen-by-events");
    kerf().run().fails().matches("Image: +seen-by-get");
    scratch
        .test(
            "a",
            "- proxy: {timeout: 1s, apiVersion: v1, kind: Service, name: absent, port: '80'}",
        )
        .run("")
        .fails()
        .says("\"absent\" not found");
}

#[test]
fn expressions_read_the_cluster_and_are_evaluated_again_while_they_wait() {
    let scratch = Scratch::new();
    scratch.test(
        "a",
        "
        - script: {content: '(sleep 0.3; kubectl create configmap late -n $NAMESPACE) >/dev/null 2>&1 &'}
        - assert:
            timeout: 2m
            resource:
              (x_k8s_exists($client, 'v1', 'ConfigMap', $namespace, 'late')): true
              (x_k8s_list($client, 'v1', 'ConfigMap', $namespace).items[?metadata.name == 'late'] | length(@)): 1
              (x_k8s_server_version($config).major): '1'
        ",
    );
    scratch.run("").passes();
}
