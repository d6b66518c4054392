use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::CreateDirectoryW;
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetExitCodeProcess, INFINITE, OpenProcessToken, WaitForSingleObject,
};
use windows_sys::Win32::UI::Shell::{
    SEE_MASK_NOASYNC, SEE_MASK_NOCLOSEPROCESS, SHELLEXECUTEINFOW, ShellExecuteExW,
};

use windows_sys::Win32::UI::WindowsAndMessaging::SW_SHOWNORMAL;

use super::wide;

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Runs our own program through UAC and waits. The arguments are words and file paths, which
/// hold no quote and don't end in a backslash, so quoting each is enough.
pub fn run_elevated(program: &Path, arguments: &[&OsStr]) -> io::Result<bool> {
    let mut line = OsString::new();
    for argument in arguments {
        line.extend([OsStr::new("\""), argument, OsStr::new("\" ")]);
    }
    run_elevated_line(program, &line)
}

/// The same with a ready-made command line, and for any program.
pub fn run_elevated_line(program: &Path, line: &OsStr) -> io::Result<bool> {
    let (verb, file, line) = (wide("runas"), wide(program), wide(line));
    let mut request = SHELLEXECUTEINFOW {
        cbSize: size_of::<SHELLEXECUTEINFOW>() as u32,
        fMask: SEE_MASK_NOCLOSEPROCESS | SEE_MASK_NOASYNC,
        lpVerb: verb.as_ptr(),
        lpFile: file.as_ptr(),
        lpParameters: line.as_ptr(),
        nShow: SW_SHOWNORMAL,
        ..Default::default()
    };
    let mut code = 1;
    // SAFETY: the strings outlive the call, and the returned handle gets one owner.
    unsafe {
        succeeded(ShellExecuteExW(&mut request))?;
        if request.hProcess.is_null() {
            return Ok(false);
        }
        let process = OwnedHandle::from_raw_handle(request.hProcess);
        WaitForSingleObject(process.as_raw_handle(), INFINITE);
        succeeded(GetExitCodeProcess(process.as_raw_handle(), &mut code))?;
    }
    Ok(code == 0)
}

/// A new folder that everyone can read, and only this user, the system and administrators write.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let user = current_user()?;
    let rules =
        format!("D:P(A;OICI;FA;;;{user})(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;GRGX;;;BU)");
    let mut attributes = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        ..Default::default()
    };
    // SAFETY: the strings end in zeros, and the descriptor is freed once, after its last use.
    unsafe {
        succeeded(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            wide(rules).as_ptr(),
            SDDL_REVISION_1,
            &mut attributes.lpSecurityDescriptor,
            null_mut(),
        ))?;
        let created = succeeded(CreateDirectoryW(wide(path).as_ptr(), &attributes));
        LocalFree(attributes.lpSecurityDescriptor);
        created
    }
}

fn current_user() -> io::Result<String> {
    let (mut token, mut text, mut length) = (null_mut(), null_mut(), 0);
    let mut buffer = [0u64; 64];
    // SAFETY: `buffer` is aligned for `TOKEN_USER` and longer than any SID; `text` ends in a zero.
    unsafe {
        succeeded(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        let (target, size) = (buffer.as_mut_ptr().cast(), size_of_val(&buffer) as u32);
        succeeded(GetTokenInformation(
            token.as_raw_handle(),
            TokenUser,
            target,
            size,
            &mut length,
        ))?;
        succeeded(ConvertSidToStringSidW((*target.cast::<TOKEN_USER>()).User.Sid, &mut text))?;
        let characters = (0..).take_while(|index| *text.add(*index) != 0).count();
        let sid = String::from_utf16_lossy(std::slice::from_raw_parts(text, characters));
        LocalFree(text.cast());
        Ok(sid)
    }
}
