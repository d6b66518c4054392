//! The product through its binary, in a scratch home, against a mirror on loopback.

mod commands;
mod doctor;
mod downloads;
#[cfg(windows)]
mod exe;
mod journal;
mod kit;
mod leaving;
mod refusals;
