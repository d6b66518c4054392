//! cudafit's own folder, and the settings in it.

pub mod folder;
pub mod keep;
pub mod settings;

#[rustfmt::skip] #[allow(unused_imports)] pub mod changes { pub use crate::home::folder::*; } // SHIM
