//! CuPy: its wheel names a release or a family of CUDA.

use std::path::PathBuf;

use super::build::imported;
use crate::base::env::Env;
use crate::base::files::{children, file_name};
use crate::base::os::Os;
use crate::base::version::Version;
use crate::catalog::component::Component;
use crate::framework::installed::{Build, Framework};
use crate::python::package::is_binary;

/// From here on it finds its libraries through NVIDIA's cuda-pathfinder.
const PATHFINDER_SINCE: u32 = 14;

pub(super) fn inspect(env: &Env, found: &mut Framework) {
    let wheel = found
        .read(".data/_wheel.json")
        .and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok());
    let cuda = wheel.and_then(|wheel| match wheel["cuda"].as_str()? {
        // NVRTC has had one name since then.
        "11.x" => Some(Version::new(&[11, 2])),
        text => Version::leading(text),
    });
    let folders = ["cupy_backends/cuda/libs", "cupy/cuda"];
    let files =
        folders.iter().flat_map(|name| children(&Os::HOST.join(&found.site_packages, name)));
    let wraps = |file: &PathBuf| {
        is_binary(file_name(file)) && Component::of_file(file_name(file)).is_some()
    };
    let implied = files.filter(wraps).flat_map(|file| imported(&file)).collect();
    found.build = cuda.map(|cuda| Build { implied, ..Build::of(cuda) });
    if found.version.major() >= PATHFINDER_SINCE {
        found.search_nvidias_packages();
    }
    found.search_cuda_path(env);
}
