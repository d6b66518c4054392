//! CTranslate2, and so faster-whisper: it opens cuBLAS by name, and carries cuDNN's first file only.

use std::path::Path;

use crate::base::env::Env;
use crate::base::files::{children, file_name};
use crate::base::version::Version;
use crate::catalog::component::Library;
use crate::framework::installed::{Build, Framework, Tags};
use crate::gpu::binary::Identity;

/// The parts of cuDNN 8 and 9 that a convolution needs. Without one, the process is ended.
const CUDNN_PARTS: [&str; 6] =
    ["cudnn", "cudnn_ops_infer", "cudnn_cnn_infer", "cudnn_graph", "cudnn_ops", "cudnn_cnn"];

pub(super) fn inspect(env: &Env, found: &mut Framework) {
    let folders = ["ctranslate2", "ctranslate2.libs"].map(|name| found.site_packages.join(name));
    let mut files = folders.iter().flat_map(|folder| children(folder));
    if let Some((build, file)) =
        files.find_map(|file| Some((Build::opening(opened_by(&file))?, file)))
    {
        (found.build, found.gpu_binaries) = (Some(build), vec![file]);
    }
    found.search_cuda_path(env);
    // cuDNN 8's first file does not tell its version.
    found.carried_cudnn = Identity::read(&found.path("cudnn64_9.dll")).and_then(|own| own.version);
    // That file asks its parts for functions that older ones lack.
    let tag = found.build.as_mut().and_then(|build| build.tags.get_mut("cudnn"));
    if let Some((tag, carried)) = tag.zip(found.carried_cudnn.as_ref()) {
        *tag = carried.series().to_string();
    }
}

/// What its library opens by name, which no import table shows.
pub(super) fn opened_by(binary: &Path) -> Tags {
    if !file_name(binary).trim_start_matches("lib").starts_with("ctranslate2") {
        return Tags::new();
    }
    let Some(cublas) = Identity::cublas_named_in(binary) else { return Tags::new() };
    let imports = Identity::read(binary).map(|identity| identity.imports).unwrap_or_default();
    let mut names = imports.iter().filter_map(|name| Library::split_name(name));
    let cudnn = names.find(|(stem, _)| stem.starts_with("cudnn"));
    let cudnn = cudnn.and_then(|(_, tag)| Some(Version::leading(tag)?.major()));
    let parts = cudnn.into_iter().flat_map(|major| CUDNN_PARTS.map(|stem| (stem, major)));
    let all = ["cublasLt", "cublas"].map(|stem| (stem, cublas.major())).into_iter().chain(parts);
    all.map(|(stem, major)| (stem.to_owned(), major.to_string())).collect()
}
