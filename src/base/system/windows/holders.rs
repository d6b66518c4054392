//! Which programs keep a file from being moved or deleted.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::null;

use windows_sys::Win32::Foundation::{ERROR_SHARING_VIOLATION, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, MODULEENTRY32W, Module32FirstW, Module32NextW, PROCESSENTRY32W,
    Process32FirstW, Process32NextW, TH32CS_SNAPMODULE, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::RestartManager::{
    CCH_RM_SESSION_KEY, RM_PROCESS_INFO, RmEndSession, RmGetList, RmRegisterResources,
    RmStartSession,
};

use super::wide;
use crate::base::retry::with_retries;

/// The first of the files that is held, and the programs that hold it, as far as Windows tells.
pub fn holders(files: &[PathBuf]) -> Option<(PathBuf, Vec<String>)> {
    // An antivirus lets go within moments.
    let file = files.iter().find(|file| with_retries(|| claim(file)).is_err())?;
    let opened_by = openers(file);
    let holds = |(id, _): &(u32, String)| opened_by.contains(id) || has_loaded(*id, file);
    let programs = processes().into_iter().filter(holds);
    Some((file.clone(), programs.map(|(id, name)| format!("{name} (PID {id})")).collect()))
}

/// Nobody can open a loaded DLL for writing. Nothing is written.
fn claim(file: &Path) -> std::io::Result<()> {
    match File::options().write(true).share_mode(0).open(file) {
        Err(held) if held.raw_os_error() == Some(ERROR_SHARING_VIOLATION.cast_signed()) => {
            Err(held)
        }
        _ => Ok(()),
    }
}

/// By the Restart Manager, which also knows of files that are merely open.
fn openers(file: &Path) -> Vec<u32> {
    let (mut session, mut key, name) = (0, [0; CCH_RM_SESSION_KEY as usize + 1], wide(file));
    let mut found = vec![RM_PROCESS_INFO::default(); 64];
    let (mut needed, mut count, mut reasons) = (0, found.len() as u32, 0);
    // SAFETY: each buffer has the length that is passed with it, and the session is ended once.
    let is_listed = unsafe {
        RmStartSession(&mut session, 0, key.as_mut_ptr()) == 0 && {
            let is_listed = RmRegisterResources(session, 1, &name.as_ptr(), 0, null(), 0, null())
                == 0
                && RmGetList(session, &mut needed, &mut count, found.as_mut_ptr(), &mut reasons)
                    == 0;
            RmEndSession(session);
            is_listed
        }
    };
    found.truncate(if is_listed { count.min(needed) as usize } else { 0 });
    found.iter().map(|info| info.Process.dwProcessId).collect()
}

fn snapshot(kind: u32, process: u32) -> Option<OwnedHandle> {
    // SAFETY: takes no pointer, and a valid handle gets one owner.
    unsafe {
        let handle = CreateToolhelp32Snapshot(kind, process);
        (handle != INVALID_HANDLE_VALUE).then(|| OwnedHandle::from_raw_handle(handle))
    }
}

fn processes() -> Vec<(u32, String)> {
    let (Some(list), mut all) = (snapshot(TH32CS_SNAPPROCESS, 0), Vec::new()) else {
        return Vec::new();
    };
    let mut entry =
        PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    // SAFETY: `entry` states its own size.
    let mut goes_on = unsafe { Process32FirstW(list.as_raw_handle(), &mut entry) };
    while goes_on != 0 {
        all.push((entry.th32ProcessID, text(&entry.szExeFile)));
        // SAFETY: as above.
        goes_on = unsafe { Process32NextW(list.as_raw_handle(), &mut entry) };
    }
    all
}

fn has_loaded(process: u32, file: &Path) -> bool {
    let Some(list) = snapshot(TH32CS_SNAPMODULE, process) else { return false };
    let mut entry =
        MODULEENTRY32W { dwSize: size_of::<MODULEENTRY32W>() as u32, ..Default::default() };
    // SAFETY: `entry` states its own size.
    let mut goes_on = unsafe { Module32FirstW(list.as_raw_handle(), &mut entry) };
    while goes_on != 0 && !file.as_os_str().eq_ignore_ascii_case(text(&entry.szExePath)) {
        // SAFETY: as above.
        goes_on = unsafe { Module32NextW(list.as_raw_handle(), &mut entry) };
    }
    goes_on != 0
}

fn text(buffer: &[u16]) -> String {
    String::from_utf16_lossy(buffer.split(|unit| *unit == 0).next().unwrap_or_default())
}
