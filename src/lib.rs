//! cudafit finds, fetches and proves the CUDA and cuDNN that a framework needs.
//!
//! Each folder is one subject, and imports only from those before it: `base`, `gpu`, `catalog`,
//! `finding`, `home`, `archive`, `net`, `python`, `cuda`, `framework`, `journal`, `machine`,
//! `matching`, `packages`, `install`, `store`, `project`, `resolve`, `diagnose`, `repair`, `check`,
//! `engine`, `ui`.
//!
//! A wheel's version is chosen in `resolve`, and it is downloaded in `net`. Only `base::erase` deletes
//! a file, and `journal` keeps the proof that it may.

// CI denies warnings, and so finds a crate that nothing uses.
#![cfg_attr(not(any(test, fuzzing)), warn(unused_crate_dependencies))]

mod archive;
mod base;
mod catalog;
mod check;
mod cuda;
mod diagnose;
mod engine;
mod finding;
mod framework;
mod gpu;
mod home;
mod install;
mod journal;
mod machine;
mod matching;
mod net;
mod packages;
mod project;
mod python;
#[cfg(any(test, fuzzing))]
#[path = "../tests/fuzz/readers.rs"]
mod readers;
mod repair;
mod resolve;
mod store;
// The fuzzer is built much sooner without the window.
#[cfg(not(fuzzing))]
mod ui;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use base::env::Env;
use gpu::worker;
use journal::elevate;
use resolve::uv::interpreter;
// It is named only to choose the features of eframe's renderer.
#[cfg(windows)]
use wgpu as _;

/// Runs the program with its command line. It also starts itself, as a child or as an administrator,
/// and uv starts it in place of a Python.
#[cfg(not(fuzzing))]
pub fn run(words: Vec<OsString>) -> ExitCode {
    base::system::prepare_process();
    let env = Env::of_process();
    match words.as_slice() {
        [_, command] if command == worker::COMMAND => {
            ExitCode::from(u8::from(!worker::serve(&env)))
        }
        [_, command, request, hash] if command == elevate::COMMAND => {
            ExitCode::from(elevate::serve(Path::new(request), &hash.to_string_lossy()))
        }
        [_, first, ..]
            if first == interpreter::FIRST_ARGUMENT
                && let Some(answer) = env.text(interpreter::VARIABLE) =>
        {
            ExitCode::from(u8::from(std::io::stdout().write_all(answer.as_bytes()).is_err()))
        }
        _ => ui::cli::main(words, &env),
    }
}
