//! cudafit's own folder, and the settings in it.

pub mod folder;
pub mod keep;
pub mod settings;
