//! The few things that each operating system does in its own way.

#[path = "../private.rs"]
pub mod private;
#[path = "../secrets.rs"]
pub mod secrets;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
