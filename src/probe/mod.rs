//! Looks at the machine: the driver, Pythons, libraries, logs, and what cudafit has stored.

pub mod access;
pub mod binary;
pub mod clutter;
pub mod companions;
pub mod compiler;
mod condarc;
pub mod constraint;
pub mod driver;
pub mod frameworks;
pub mod hardware;
pub mod headers;
pub mod history;
pub mod home;
pub mod inventory;
pub mod kernels;
pub mod libraries;
pub mod links;
pub mod listed;
pub mod log;
pub mod machine;
pub mod owned;
pub mod packages;
pub mod pip_cache;
mod pip_settings;
pub mod project;
pub mod python;
#[cfg(windows)]
pub mod registry;
pub mod search;
pub mod sets;
mod settings_file;
pub mod shell;
mod uv_settings;
pub mod variables;
pub mod whereabouts;
pub mod wiring;
pub mod worker;
