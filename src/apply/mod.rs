//! Everything that changes the machine, each change written to the journal first; and the check.

pub mod aside;
pub mod assemble;
pub mod build;
pub mod check;
pub mod connect;
mod constraint;
pub mod elevate;
pub mod error;
pub mod fetch;
mod fit;
pub mod home;
pub mod inside;
pub mod journal;
pub mod keep;
pub mod new_environment;
pub mod new_python;
pub mod own_folder;
pub mod packages;
pub mod registry;
mod scripts;
pub mod step;
pub mod store;
mod unmarked;
pub mod unpack;
pub mod uv;
pub mod wiring;
