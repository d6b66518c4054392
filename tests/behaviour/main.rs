//! The product through its binary, in a scratch home, against a mirror on loopback.

mod bundles;
mod commands;
mod doctor;
mod downloads;
#[cfg(windows)]
mod exe;
mod frameworks;
mod journal;
mod kit;
mod leaving;
mod machine_faults;
mod refusals;
mod sequences;
mod server_faults;
mod sources;
mod stored;
