//! A tree that reads the cluster once for each of its objects, when those reads get no answer.

use nix::sys::signal::Signal;

use crate::support::{Fault, Kerf, Proxy, Scratch, until};

const READ: &str = "secrets/partner";

fn hanging_proxy(scratch: &Scratch) -> Proxy {
    Proxy::start(scratch, |request| {
        if request.is("GET", READ) {
            Fault::Hang
        } else {
            Fault::None
        }
    })
}

fn test_through(scratch: &Scratch, proxy: &Proxy) -> Kerf {
    let words = ["test", "--fast-namespace-deletion", "--evidence", "never"];
    scratch.kerf(words).with_kubeconfig(&proxy.kubeconfig)
}

#[test]
fn its_objects_share_the_timeout_and_do_not_each_get_their_own() {
    let scratch = Scratch::with_files("slow-reads");
    let proxy = hanging_proxy(&scratch);
    test_through(&scratch, &proxy).run().fails();
    let reads = proxy.count("GET", READ);
    assert!((1..12).contains(&reads), "{reads} reads for 12 objects");
}

#[test]
fn the_first_signal_ends_its_reads() {
    let scratch = Scratch::with_files("slow-reads");
    let proxy = hanging_proxy(&scratch);
    let running = test_through(&scratch, &proxy)
        .args(["--timeout-scale", "1000"])
        .spawn();
    until("the first read is sent", || proxy.count("GET", READ) > 0);
    running.signal(Signal::SIGTERM);
    running.wait().exits(143);
    let reads = proxy.count("GET", READ);
    assert!(reads < 12, "{reads} reads for 12 objects");
}
