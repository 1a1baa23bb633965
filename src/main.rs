//! The `kg-memory` command.

fn main() -> std::process::ExitCode {
    kg_memory::cli::main()
}
