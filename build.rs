//! `assertions/` is built into the binary, so a file that is added to it must cause a rebuild.

fn main() {
    println!("cargo::rerun-if-changed=assertions");
}
