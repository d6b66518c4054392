//! The driver, the cards, the GPU code in binaries, and the child process that loads NVIDIA's code.

pub mod binary;
pub mod detect;
pub mod driver;
pub mod fit;
pub mod hardware;
pub mod kernels;
pub mod worker;
