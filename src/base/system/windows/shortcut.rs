use std::io;
use std::path::{Path, PathBuf};

use windows::Win32::System::Com::{
    CLSCTX_INPROC_SERVER, COINIT_APARTMENTTHREADED, CoCreateInstance, CoInitializeEx, IPersistFile,
};
use windows::Win32::UI::Shell::{IShellLinkW, ShellLink};
use windows::core::{HSTRING, Interface};

use crate::base::env::Env;

pub fn menu_entry(env: &Env) -> Option<PathBuf> {
    let data = env.path("APPDATA").or_else(dirs::data_dir)?;
    Some(data.join(r"Microsoft\Windows\Start Menu\Programs\cudafit.lnk"))
}

pub fn write_shortcut(entry: &Path, program: &Path) -> io::Result<()> {
    // A program that starts in its own folder could never delete that.
    let start = dirs::home_dir().unwrap_or_default();
    // SAFETY: COM is started on this thread first, and the strings outlive the calls.
    unsafe {
        let _ = CoInitializeEx(None, COINIT_APARTMENTTHREADED);
        let link: IShellLinkW = CoCreateInstance(&ShellLink, None, CLSCTX_INPROC_SERVER)?;
        link.SetPath(&HSTRING::from(program))?;
        link.SetWorkingDirectory(&HSTRING::from(start.as_path()))?;
        Ok(link.cast::<IPersistFile>()?.Save(&HSTRING::from(entry), true)?)
    }
}

/// It is moved out of its folder now, and deleted once the process has ended.
pub fn delete_running_program(program: &Path) -> io::Result<()> {
    self_replace::self_delete_outside_path(program.parent().unwrap_or(program))
}
