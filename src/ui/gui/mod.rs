//! The window. A screen draws from its own state and the shared session, and returns commands.
//! Only the wizard knows all the screens, and routes between them.

mod background;
mod file_dialog;
mod frame;
mod intent;
mod launch;
mod overlay;
mod panels;
mod pictures;
mod route;
mod screens;
mod session;
#[cfg(test)]
pub mod tests;
mod theme;
mod widgets;
mod wizard;

pub use launch::{alert, run};
