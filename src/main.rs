//! The `draftfit` command.

fn main() -> std::process::ExitCode {
    draftfit::cli::run()
}
