//! ONNX Runtime: one version is published for several CUDAs, so its provider library is asked.

use super::build::imported;
use crate::base::files::file_name;
use crate::base::version::Version;
use crate::catalog::component::Component;
use crate::framework::installed::{Build, Framework};
use crate::gpu::binary::Identity;
use crate::python::package::assigned;

pub(super) fn inspect(found: &mut Framework) {
    let names = ["capi/onnxruntime_providers_cuda.dll", "capi/libonnxruntime_providers_cuda.so"];
    let Some(provider) = names.map(|name| found.path(name)).into_iter().find(|path| path.is_file())
    else {
        return;
    };
    let Some(mut build) = Build::opening(imported(&provider)) else { return };
    let sources =
        ["capi/version_info.py", "capi/build_and_package_info.py"].map(|file| found.read(file));
    let stated = |name| {
        sources.iter().flatten().find_map(|source| Version::leading(assigned(source, name)?))
    };
    if let Some(cuda) = stated("cuda_version").filter(|cuda| cuda.belongs_to(&build.cuda)) {
        build.cuda = cuda.series();
    }
    // The newest releases load these two by name.
    build.opens.extend(["cudnn", "cufft"].map(String::from));
    if let Some(cudnn) = stated("cudnn_version") {
        build.tags.entry("cudnn".into()).or_insert(cudnn.to_string());
    }
    found.toolset = Identity::read(&provider).and_then(|identity| identity.toolset);
    build.optional =
        imported(&provider.with_file_name(file_name(&provider).replace("cuda", "tensorrt")));
    build.optional.retain(|stem, _| Component::of_file(stem) == Some(Component::Tensorrt));
    found.build = Some(build);
    found.search_as(&provider);
    found.gpu_binaries = vec![provider];
}
