//! What any program needs: errors, files, processes, and the calls into Windows and Unix.

pub mod child;
pub mod command;
pub mod control;
pub mod encoding;
pub mod erase;
pub mod error;
pub mod files;
pub mod os;
pub mod parallel;
mod patience;
pub mod private;
pub mod progress;
#[cfg(windows)]
pub mod registry;
pub mod secrets;
pub mod stamp;
pub mod system;
pub mod usage;
pub mod version;
