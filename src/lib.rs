//! cudafit finds, fetches and proves the CUDA and cuDNN that a framework needs.
//!
//! Each module is a layer, and imports only from those below it: `ui`, `engine`, `apply`, `solve`,
//! `probe`, `catalog`, `model`, `base`. `CONTRIBUTING.md` has the picture.

mod archive;
mod base;
mod catalog;
mod check;
mod cuda;
mod diagnose;
mod engine;
mod framework;
mod gpu;
mod home;
mod install;
mod journal;
mod machine;
mod net;
mod packages;
mod project;
mod python;
#[cfg(any(test, fuzzing))]
#[path = "../tests/fuzz/readers.rs"]
mod readers;
mod repair;
// The fuzzer is built much sooner without the window.
#[cfg(not(fuzzing))]
mod ui;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use gpu::worker;
use journal::elevate;

/// Runs the program with its command line. It also starts itself, as a child or as an administrator.
#[cfg(not(fuzzing))]
pub fn run(words: Vec<OsString>) -> ExitCode {
    base::system::prepare_process();
    match words.as_slice() {
        [_, command] if command == worker::COMMAND => ExitCode::from(u8::from(!worker::serve())),
        [_, command, request, hash] if command == elevate::COMMAND => {
            ExitCode::from(elevate::serve(Path::new(request), &hash.to_string_lossy()))
        }
        _ => ui::cli::main(words),
    }
}
