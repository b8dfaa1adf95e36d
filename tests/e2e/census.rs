//! `leftovers` on clusters that are not bare. Each test has a control plane to itself, since it
//! spoils or disguises it.

use crate::support::{Kerf, Outcome, Plane, Scratch};

fn run(scratch: &Scratch, plane: &Plane, folder: &str) -> Outcome {
    scratch
        .kerf(["test", "--fast-namespace-deletion", folder])
        .with_kubeconfig(&plane.kubeconfig)
        .run()
}

/// The tests' timeout is an hour, so neither run ends if kerf waits for the dead API.
#[test]
fn a_dead_api_service_makes_leftovers_undecided_at_once_unless_it_is_ignored() {
    let own = Plane::start().unwrap();
    let scratch = Scratch::with_files("census/dead-api");
    let register = "kubectl create -f services.yaml &&
        kubectl wait --for condition=Available=False -f services.yaml";
    let shell = Kerf::shell(&scratch, register);
    shell.with_kubeconfig(&own.kubeconfig).run().passes();
    run(&scratch, &own, "looking")
        .fails()
        .says("undecided")
        .says("ignoreGroups: [dead.example.com]");
    run(&scratch, &own, "ignoring").passes();
}

#[test]
fn what_openshift_adds_to_a_namespace_is_left_over_only_elsewhere() {
    let own = Plane::start().unwrap();
    let scratch = Scratch::with_files("census/openshift");
    run(&scratch, &own, ".")
        .fails()
        .says("4 objects are left over");
    own.api.define("project.openshift.io", "Project");
    run(&scratch, &own, ".").passes();
}
