use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::HWND;
use windows_sys::Win32::System::Console::{
    FreeConsole, GetConsoleWindow, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE,
    SetStdHandle,
};
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SEM_NOOPENFILEERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;
use windows_sys::Win32::UI::WindowsAndMessaging::{
    FindWindowExW, GetWindowTextLengthW, GetWindowThreadProcessId, HWND_BROADCAST, IsWindowVisible,
    SMTO_ABORTIFHUNG, SendMessageTimeoutW, WM_SETTINGCHANGE,
};

/// A child and whatever it starts. All of them end when this is dropped, or when we die.
pub struct ProcessGroup {
    pub child: Child,
    _job: Option<OwnedHandle>,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let child = command.creation_flags(CREATE_NO_WINDOW).spawn()?;
        Ok(Self { _job: confine(&child), child })
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn confine(child: &Child) -> Option<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    // SAFETY: the new handle gets one owner, and `limits` is the structure that its class names.
    unsafe {
        let job = CreateJobObjectW(null(), null());
        let owned = (!job.is_null()).then(|| OwnedHandle::from_raw_handle(job))?;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        SetInformationJobObject(job, class, (&raw const limits).cast(), size);
        AssignProcessToJobObject(job, child.as_raw_handle());
        Some(owned)
    }
}

/// Turns off the dialogs for a bad DLL or a crash. Children inherit this.
pub fn prepare_process() {
    super::loader::search_system32_alone();
    // SAFETY: takes no pointer.
    unsafe {
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX)
    };
}

/// Closes the console of a double-click. Stale standard handles would make every spawn fail.
pub fn leave_console() {
    // SAFETY: takes no pointer, and the standard library treats a null handle as a closed stream.
    unsafe {
        FreeConsole();
        for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
            SetStdHandle(stream, null_mut());
        }
    }
}

/// Our window or, in a terminal, the console's. A UAC prompt that has no owner may only flash in
/// the taskbar.
pub(super) fn own_window() -> HWND {
    // SAFETY: these calls cope with a window that has closed, and `process` outlives its call.
    unsafe {
        let after = |window: &HWND| {
            Some(FindWindowExW(null_mut(), *window, null(), null())).filter(|next| !next.is_null())
        };
        // The toolkit also keeps a window without a title, for its own messages.
        let is_ours = |window: &HWND| {
            let mut process = 0;
            GetWindowThreadProcessId(*window, &mut process);
            process == std::process::id()
                && IsWindowVisible(*window) != 0
                && GetWindowTextLengthW(*window) > 0
        };
        let windows = std::iter::successors(after(&null_mut()), after);
        windows.take(10_000).find(is_ours).unwrap_or_else(|| GetConsoleWindow())
    }
}

/// Tells Explorer that the stored variables have changed, so that new programs get them.
pub fn announce_variables() {
    let area = super::wide("Environment");
    // SAFETY: `area` ends in a zero and outlives the call; no result is asked for.
    unsafe {
        SendMessageTimeoutW(
            HWND_BROADCAST,
            WM_SETTINGCHANGE,
            0,
            area.as_ptr() as isize,
            SMTO_ABORTIFHUNG,
            2000,
            null_mut(),
        );
    }
}
