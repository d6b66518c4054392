mod devices;
mod holders;
mod loader;
mod process;
mod security;
mod shortcut;

use std::ffi::OsStr;
use std::os::windows::ffi::OsStrExt;

use crate::base::env::Env;

pub use devices::present_pci_devices;
pub use holders::holders;
pub use loader::{library_at, load_library, search_path_for_libraries};
pub use process::{ProcessGroup, announce_variables, leave_console, prepare_process};
pub use security::{
    create_private_file, create_private_folder, is_administrators, make_private, run_elevated,
    run_elevated_line, share_folder, shared_home,
};
pub use shortcut::{delete_running_program, menu_entry, write_shortcut};

/// Windows has no `noexec`.
pub fn forbids_code(_: &std::path::Path) -> bool {
    false
}

pub fn c_library() -> Option<String> {
    None
}

pub fn computer_name(env: &Env) -> Option<String> {
    env.text("COMPUTERNAME")
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}
