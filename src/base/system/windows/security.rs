use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetFileSecurityW, GetSecurityDescriptorOwner, GetTokenInformation,
    OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, SetFileSecurityW, TOKEN_QUERY,
    TOKEN_USER, TokenUser,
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
use crate::base::env::Env;

/// The system and administrators have all rights, and other accounts read and run.
const ADMINISTRATORS_WRITE: &str = "(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;GRGX;;;BU)";

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Runs our own program through UAC and waits. The arguments are words and file paths, which
/// hold no quote and don't end in a backslash, so quoting each is enough.
/// Returns its exit status.
pub fn run_elevated(program: &Path, arguments: &[&OsStr]) -> io::Result<Option<i32>> {
    let mut line = OsString::new();
    for argument in arguments {
        line.extend([OsStr::new("\""), argument, OsStr::new("\" ")]);
    }
    run_elevated_line(program, &line)
}

/// The same with a ready-made command line, and for any program.
pub fn run_elevated_line(program: &Path, line: &OsStr) -> io::Result<Option<i32>> {
    let (verb, file, line) = (wide("runas"), wide(program), wide(line));
    let mut request = SHELLEXECUTEINFOW {
        cbSize: size_of::<SHELLEXECUTEINFOW>() as u32,
        fMask: SEE_MASK_NOCLOSEPROCESS | SEE_MASK_NOASYNC,
        hwnd: super::process::own_window(),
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
            return Ok(None);
        }
        let process = OwnedHandle::from_raw_handle(request.hProcess);
        WaitForSingleObject(process.as_raw_handle(), INFINITE);
        succeeded(GetExitCodeProcess(process.as_raw_handle(), &mut code))?;
    }
    Ok(Some(code.cast_signed()))
}

/// A new folder that everyone can read, and only this user, the system and administrators write.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let user = current_user()?;
    with_descriptor(&format!("D:P(A;OICI;FA;;;{user}){ADMINISTRATORS_WRITE}"), |attributes| {
        // SAFETY: the name ends in a zero, and the attributes outlive the call.
        succeeded(unsafe { CreateDirectoryW(wide(path).as_ptr(), attributes) })
    })
}

/// A new file that only this user, the system and administrators can open.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    // Nobody can read it while it is open here.
    let file = File::options().write(true).create_new(true).share_mode(0).open(path)?;
    // FAT knows no rights, and a file there is still better than none.
    let _ = make_private(path);
    Ok(file)
}

/// It inherits no rights any more. A folder hands its own on to what is made in it later.
pub fn make_private(path: &Path) -> io::Result<()> {
    let rules = format!("D:P(A;OICI;FA;;;{})(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)", current_user()?);
    with_descriptor(&rules, |attributes| {
        let (name, descriptor) = (wide(path), attributes.lpSecurityDescriptor);
        // SAFETY: the name ends in a zero, and the descriptor outlives the call.
        succeeded(unsafe { SetFileSecurityW(name.as_ptr(), DACL_SECURITY_INFORMATION, descriptor) })
    })
}

pub fn shared_home(env: &Env) -> PathBuf {
    env.path("ProgramData").unwrap_or(r"C:\ProgramData".into()).join("cudafit")
}

pub fn is_administrators(folder: &Path) -> bool {
    !folder.is_symlink()
        && owner(folder).is_ok_and(|owner| ["S-1-5-32-544", "S-1-5-18"].contains(&owner.as_str()))
}

/// Lets every account read a folder, and only administrators write. False if it is there already,
/// and is another account's.
pub fn share_folder(folder: &Path) -> io::Result<bool> {
    // Only an elevated process may name the administrators as the owner.
    const INVALID_OWNER: i32 = 1307;
    let is_there = folder.exists();
    if is_there
        && !is_administrators(folder)
        && (folder.is_symlink() || owner(folder)? != current_user()?)
    {
        return Ok(false);
    }
    folder.parent().into_iter().try_for_each(std::fs::create_dir_all)?;
    let shared = with_descriptor(&format!("O:BAD:P{ADMINISTRATORS_WRITE}"), |attributes| {
        let (name, parts) = (wide(folder), OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION);
        // SAFETY: the name ends in a zero, and the attributes outlive the call.
        succeeded(unsafe {
            if is_there {
                SetFileSecurityW(name.as_ptr(), parts, attributes.lpSecurityDescriptor)
            } else {
                CreateDirectoryW(name.as_ptr(), attributes)
            }
        })
    });
    match shared {
        Err(error) if error.raw_os_error() == Some(INVALID_OWNER) => {
            Err(io::ErrorKind::PermissionDenied.into())
        }
        other => other.map(|()| true),
    }
}

fn with_descriptor(
    rules: &str,
    work: impl FnOnce(&SECURITY_ATTRIBUTES) -> io::Result<()>,
) -> io::Result<()> {
    let mut attributes = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        ..Default::default()
    };
    // SAFETY: the text ends in a zero, and the descriptor is freed once, after its last use.
    unsafe {
        succeeded(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            wide(rules).as_ptr(),
            SDDL_REVISION_1,
            &mut attributes.lpSecurityDescriptor,
            null_mut(),
        ))?;
        let outcome = work(&attributes);
        LocalFree(attributes.lpSecurityDescriptor);
        outcome
    }
}

fn owner(path: &Path) -> io::Result<String> {
    let (mut buffer, mut length, mut owner, mut defaulted) = ([0u64; 64], 0, null_mut(), 0);
    // SAFETY: `buffer` is longer than a descriptor with an owner alone, and `owner` points into it.
    unsafe {
        let (descriptor, size) = (buffer.as_mut_ptr().cast(), size_of_val(&buffer) as u32);
        succeeded(GetFileSecurityW(
            wide(path).as_ptr(),
            OWNER_SECURITY_INFORMATION,
            descriptor,
            size,
            &mut length,
        ))?;
        succeeded(GetSecurityDescriptorOwner(descriptor, &mut owner, &mut defaulted))?;
        text_of(owner)
    }
}

/// # Safety
/// `account` must point to a security identifier, or be null.
unsafe fn text_of(account: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: passed on to the caller; `text` ends in a zero, and is freed once.
    unsafe {
        succeeded(ConvertSidToStringSidW(account, &mut text))?;
        let characters = (0..).take_while(|index| *text.add(*index) != 0).count();
        let sid = String::from_utf16_lossy(std::slice::from_raw_parts(text, characters));
        LocalFree(text.cast());
        Ok(sid)
    }
}

fn current_user() -> io::Result<String> {
    let (mut token, mut length) = (null_mut(), 0);
    let mut buffer = [0u64; 64];
    // SAFETY: `buffer` is aligned for `TOKEN_USER` and longer than any SID.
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
        text_of((*target.cast::<TOKEN_USER>()).User.Sid)
    }
}
