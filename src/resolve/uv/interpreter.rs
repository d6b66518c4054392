//! uv asks a Python about itself before it resolves. Our own exe answers in its place, so planning
//! starts no Python, and can be for one that is broken, still to be made, or on another machine.

use std::path::Path;

use serde_json::json;

use crate::base::os::Os;
use crate::base::requirement::markers;
use crate::base::version::Version;
use crate::python::platform::Platform;

/// Holds the answer, for the copy of our exe that uv starts.
pub const VARIABLE: &str = "CUDAFIT_INTERPRETER";
/// The first argument that uv gives a Python.
pub const FIRST_ARGUMENT: &str = "-I";

/// In the form that the pinned release of uv reads. Only the markers and the platform bear on a resolution.
pub(super) fn describe(platform: &Platform, program: &Path, folder: &Path) -> String {
    let Platform { os, python, free_threaded, c_library } = platform;
    // uv needs all three numbers.
    let is_a_series = python.series().to_string() == python.to_string();
    let python = if is_a_series { &Version::new(&[3, python.minor(), 0]) } else { python };
    let (program, folder) = (program.to_string_lossy(), folder.to_string_lossy());
    let scheme = json!({"platlib": "", "purelib": "", "include": "", "scripts": "", "data": ""});
    let system = match os {
        Os::Windows => json!({"name": "windows"}),
        Os::Linux => json!({"name": "manylinux", "major": 2, "minor": c_library}),
    };
    json!({
        "result": "success",
        "markers": markers(*os, Some(python)),
        "os": system,
        "arch": "x86_64",
        "pointer_size": "64",
        "cpu_info": {"detected": {"kind": "flags", "flags": ""}},
        "manylinux_compatible": *os == Os::Linux,
        "gil_disabled": free_threaded,
        "debug_enabled": false,
        "standalone": false,
        "sys_executable": program,
        "sys_prefix": folder,
        "sys_base_prefix": folder,
        "sys_base_exec_prefix": folder,
        "stdlib": folder,
        "scheme": scheme,
        "virtualenv": scheme,
        "sys_path": [],
        "site_packages": [],
        "extension_suffixes": [],
        "file_inputs": [],
    })
    .to_string()
}
