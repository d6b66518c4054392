use std::ffi::c_void;
use std::io;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use windows_sys::Win32::System::LibraryLoader::{
    AddDllDirectory, GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GetModuleFileNameW,
    GetModuleHandleExW, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR, LOAD_LIBRARY_SEARCH_SYSTEM32,
    LOAD_LIBRARY_SEARCH_USER_DIRS, LoadLibraryExW, SetDefaultDllDirectories,
};

use super::wide;
use crate::base::env::Env;

/// Takes our exe's folder, often Downloads with its stray DLLs, out of every later search.
/// Unlike `SetDllDirectory`, this is not passed on to children.
pub(super) fn search_system32_alone() {
    // SAFETY: takes no pointer.
    unsafe {
        SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_USER_DIRS | LOAD_LIBRARY_SEARCH_SYSTEM32)
    };
}

/// Adds PATH's folders to the search, for what a library loads by name in turn.
pub fn search_path_for_libraries(env: &Env) {
    let folders: Vec<_> = std::env::split_paths(env.get("PATH").unwrap_or_default()).collect();
    // The folder that was added last is searched first.
    for folder in folders.iter().rev() {
        // SAFETY: the name ends in a zero.
        unsafe { AddDllDirectory(wide(folder).as_ptr()) };
    }
}

/// Loads a library for good. The error is the loader's code, where it has one, and its message.
///
/// A bare name is looked for in System32 alone.
///
/// # Safety
/// The library's initialisers run in this process.
pub unsafe fn load_library(path: &Path) -> Result<libloading::Library, (Option<i32>, String)> {
    let flags = if path.is_absolute() {
        LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR
            | LOAD_LIBRARY_SEARCH_USER_DIRS
            | LOAD_LIBRARY_SEARCH_SYSTEM32
    } else {
        LOAD_LIBRARY_SEARCH_SYSTEM32
    };
    let name = wide(path.to_string_lossy().replace('/', "\\"));
    // SAFETY: `name` ends in a zero; the rest is passed on to the caller.
    let module = unsafe { LoadLibraryExW(name.as_ptr(), null_mut(), flags) };
    if module.is_null() {
        let error = io::Error::last_os_error();
        return Err((error.raw_os_error(), error.to_string()));
    }
    // SAFETY: the handle was just returned by the loader, and nothing else owns it.
    Ok(unsafe { libloading::os::windows::Library::from_raw(module as isize) }.into())
}

/// The file of the loaded library that holds `address`.
pub fn library_at(address: *const c_void) -> Option<PathBuf> {
    let mut module = null_mut();
    let mut name = vec![0; 32_768];
    // SAFETY: the address is only compared, and `name` is as long as the call is told.
    let length = unsafe {
        if GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address.cast(), &mut module)
            == 0
        {
            return None;
        }
        GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32)
    };
    Some(String::from_utf16_lossy(name.get(..length as usize)?).into())
}
