//! cudafit finds, fetches and proves the CUDA and cuDNN that a framework needs.
//!
//! `docs/architecture.md` says how the modules fit together.

mod catalog;
mod check;
mod child;
mod cli;
mod diagnose;
mod error;
mod fetch;
mod files;
mod frameworks;
mod gui;
mod home;
mod install;
mod job;
mod machine;
mod os;
mod parallel;
mod plan;
mod progress;
#[cfg(test)]
mod properties;
mod settings;
mod shell;
mod support;
mod system;
mod text;
mod version;
mod worker;

use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    system::prepare_process();
    let words: Vec<_> = std::env::args_os().collect();
    let succeeded = match words.as_slice() {
        [_, command] if command == worker::COMMAND => worker::serve(),
        [_, command, request, hash] if command == install::elevate::COMMAND => {
            install::elevate::serve(Path::new(request), &hash.to_string_lossy()).is_ok()
        }
        _ => return cli::main(words),
    };
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
