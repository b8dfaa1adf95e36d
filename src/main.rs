//! The `kerf` command.

fn main() -> std::process::ExitCode {
    kerf::main()
}
