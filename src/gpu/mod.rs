//! The driver, the cards, the GPU code in binaries, and the child process that loads NVIDIA's code.

pub mod binary;
pub mod driver;
pub mod hardware;
pub mod kernels;
pub mod worker;
