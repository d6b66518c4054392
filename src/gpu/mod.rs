//! The driver, the cards, the GPU code in binaries, and the child process that loads NVIDIA's code.

pub mod binary;
pub mod driver;
pub mod hardware;
pub mod kernels;
pub mod worker;

#[rustfmt::skip] #[allow(unused_imports)] pub mod fit { pub use crate::matching::target::*; } // SHIM
