//! PaddlePaddle: its version module says what it was built with, or 'False'.

use crate::base::version::Version;
use crate::framework::installed::{Build, Framework};
use crate::python::package::assigned;

pub(super) fn inspect(found: &mut Framework) {
    let Some(source) = found.read("version/__init__.py").or_else(|| found.read("version.py"))
    else {
        return;
    };
    let Some(cuda) = assigned(&source, "cuda_version").map(Version::leading) else { return };
    let cudnn = assigned(&source, "cudnn_version").and_then(Version::leading);
    let tags = cudnn.map(|version| ("cudnn".to_owned(), version.to_string())).into_iter().collect();
    found.gpu_build = Some(cuda.is_some());
    found.build = cuda.map(|cuda| Build { tags, ..Build::of(cuda.series()) });
    let names = ["libs/libphi.so", "libs/phi.dll", "base/libpaddle.so", "base/libpaddle.pyd"];
    found.gpu_binaries = names.map(|name| found.path(name)).into();
    if found.requires.iter().any(|line| line.starts_with("nvidia-")) {
        found.search_nvidias_packages();
    }
}
