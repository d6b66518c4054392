//! NVIDIA's libraries as they lie on a machine: toolkits, sets, and the wiring that leads to them.

pub mod clutter;
pub mod discover;
pub mod headers;
pub mod library;
pub mod set;
pub mod shell;
pub mod wiring;
