//! Black-box tests of the `kerf` binary. Those that are ignored start with what they need: `kind_`
//! or `soak_`.

mod causes;
mod census;
mod cleanup;
mod clusters;
mod docs;
mod evidence;
mod faults;
mod flow;
mod github;
mod history;
mod kubeconfig;
mod layers;
mod model;
mod namespaces;
mod node;
mod operations;
mod pods;
mod reports;
mod signals;
mod slow_reads;
mod soak;
mod suites;
mod support;
mod time;
mod tools;
