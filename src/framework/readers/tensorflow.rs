//! TensorFlow: the truth is in `cuda_config.h`. `build_info.py` names files that don't exist.

use super::build::capability;
use crate::base::files;
use crate::base::files::{children, file_name};
use crate::base::version::Version;
use crate::framework::installed::{Build, Framework, Tags};
use crate::gpu::binary::Identity;

const MODULE: &str = "tensorflow";
const CONFIG: &str = "include/external/local_config_cuda/cuda/cuda/cuda_config.h";
/// The first that exists has the operations. Code in its other libraries does not stand in for them.
const KERNELS: [&str; 3] = [
    "libtensorflow_cc.so.2",
    "python/_pywrap_tensorflow_internal.so",
    "python/_pywrap_tensorflow_internal.pyd",
];

pub(super) fn inspect(found: &mut Framework) {
    let folders = [MODULE, "tensorflow_core"].map(|name| found.site_packages.join(name));
    let read = |file: &str| folders.iter().find_map(|f| files::read_text(&f.join(file)).ok());
    found.gpu_build = read("python/platform/build_info.py").and_then(|text| is_cuda_build(&text));
    found.build = read(CONFIG).and_then(|text| parse_config(&text));
    let mut files = folders.iter().flat_map(|folder| children(folder));
    if let Some(core) = files.find(|file| file_name(file).starts_with("libtensorflow_framework.so"))
    {
        found.search_as(&core);
    }
    let binaries = folders.iter().flat_map(|folder| KERNELS.map(|name| folder.join(name)));
    found.gpu_binaries = binaries.filter(|file| file.is_file()).take(1).collect();
    found.uses_numpy_aliases = read("python/framework/dtypes.py")
        .is_some_and(|text| text.contains("np.object:") || text.contains("np.object,"));
    found.toolset = folders.iter().find_map(|folder| {
        Identity::read(&folder.join("python/_pywrap_tensorflow_internal.pyd"))?.toolset
    });
}

fn is_cuda_build(build_info: &str) -> Option<bool> {
    build_info.split("is_cuda_build").skip(1).find_map(|rest| {
        let value = rest.trim_start_matches(['\'', '"', ' ', '=', ':', ',']);
        [("True", true), ("False", false)]
            .iter()
            .find(|(word, _)| value.starts_with(word))
            .map(|w| w.1)
    })
}

fn parse_config(header: &str) -> Option<Build> {
    let mut tags = Tags::new();
    let mut lowest_gpu = None;
    for line in header.lines().filter_map(|line| line.trim().strip_prefix("#define TF_")) {
        let (name, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        if name.ends_with("CAPABILITIES") {
            lowest_gpu = value.split(',').filter_map(capability).min();
        } else if let Some(stem) = name.strip_suffix("_VERSION") {
            let tag = value.trim().trim_matches('"').trim_start_matches("64_");
            if tag.parse::<Version>().is_ok() {
                tags.insert(stem.trim_start_matches("CUDA_").to_lowercase(), tag.to_owned());
            }
        }
    }
    let cuda = Version::of_cuda_tag(tags.get("cuda")?)?.series();
    Some(Build { tags, lowest_gpu, ..Build::of(cuda) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::version::v;

    #[test]
    fn reads_each_generation_of_the_header() {
        let windows = "#define TF_CUDA_VERSION \"64_112\"\r\n#define TF_CUDART_VERSION \"64_110\"\r\n\
            #define TF_CUDA_COMPUTE_CAPABILITIES 35, 50, 80\r\n";
        let build = parse_config(windows).unwrap();
        assert_eq!((build.cuda, build.lowest_gpu), (v("11.2"), Some(v("3.5"))));
        assert_eq!(build.tags["cudart"], "110");

        let old = "#define TF_CUDA_CAPABILITIES CudaVersion(\"5.2\"),CudaVersion(\"3.7\")\n\
            #define TF_CUDA_VERSION \"10.1\"\n#define TF_CUDA_LIB_VERSION \"10\"\n";
        let build = parse_config(old).unwrap();
        assert_eq!((build.cuda, build.lowest_gpu), (v("10.1"), Some(v("3.7"))));
        assert_eq!(build.tags["lib"], "10");

        assert_eq!(parse_config("#define TF_CUDA_VERSION \"12.5.1\"").unwrap().cuda, v("12.5"));
        assert_eq!(parse_config("#define TF_CUDA_VERSION \"\""), None);
    }

    #[test]
    fn reads_each_form_of_build_info() {
        assert_eq!(is_cuda_build("is_cuda_build = True\n"), Some(true));
        assert_eq!(is_cuda_build("{'is_cuda_build': False}"), Some(false));
        assert_eq!(
            is_cuda_build("[('is_cuda_build', True), ('is_rocm_build', False)]"),
            Some(true)
        );
        assert_eq!(is_cuda_build("build_info = {}"), None);
    }
}
