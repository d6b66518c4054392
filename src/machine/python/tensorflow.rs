//! Reads what an installed TensorFlow was built with, without importing it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::packages::Package;
use crate::files::{self, children, file_name};
use crate::machine::Identity;
use crate::version::Version;

/// Later ones win a tie: they are the ones that bring the files.
const PACKAGES: [&str; 6] = [
    "tf-nightly",
    "tf-nightly-gpu",
    "tensorflow",
    "tensorflow-cpu",
    "tensorflow-intel",
    "tensorflow-gpu",
];
const CONFIG: &str = "include/external/local_config_cuda/cuda/cuda/cuda_config.h";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Framework {
    pub package: String,
    pub version: Version,
    pub site_packages: PathBuf,
    /// The name of its metadata folder, which changes with every upgrade.
    pub dist_info: String,
    /// `None` where the package does not say.
    pub gpu_build: Option<bool>,
    pub build: Option<Build>,
    /// On Linux, the existing folders that its own libraries name for their search.
    pub runpath: Vec<PathBuf>,
    /// Its `Requires-Dist` lines.
    pub requires: Vec<String>,
    pub from_conda: bool,
    /// Whether it uses `np.object`, which NumPy 1.24 took away.
    pub uses_numpy_aliases: bool,
    /// On Windows, the version of Microsoft's tools that built it.
    pub toolset: Option<Version>,
}

/// From `cuda_config.h`. `build_info.py` names files that don't exist, and "10" for 10.0 and 10.1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub cuda: Version,
    /// The tag in each library's file name, by stem; `lib` stands for all the math libraries.
    pub tags: BTreeMap<String, String>,
    pub lowest_gpu: Option<Version>,
}

impl Framework {
    pub(super) fn find(installed: &[Package]) -> Option<Self> {
        let rank = |package: &Package| PACKAGES.iter().position(|name| *name == package.name);
        let has_files = |site: &&Path| site.join("tensorflow").is_dir();
        let candidates = installed.iter().filter(|package| rank(package).is_some());
        let site = candidates.clone().filter_map(|p| p.metadata.parent()).find(has_files)?;
        let here: Vec<_> = candidates.filter(|p| p.metadata.parent() == Some(site)).collect();
        // These packages share one folder, so the one installed last owns the files.
        let last =
            here.iter().max_by_key(|p| p.metadata.metadata().and_then(|m| m.modified()).ok())?;
        let package = here.iter().filter(|p| p.version == last.version).max_by_key(|p| rank(p))?;

        let folders = ["tensorflow", "tensorflow_core"].map(|name| site.join(name));
        let read = |file: &str| folders.iter().find_map(|f| files::read_text(&f.join(file)).ok());
        let metadata = files::read_text(&package.metadata.join("METADATA")).unwrap_or_default();
        let requires = metadata.lines().filter_map(|line| line.strip_prefix("Requires-Dist:"));
        Some(Self {
            package: package.name.clone(),
            version: Version::leading(&package.version)?,
            site_packages: site.to_owned(),
            dist_info: file_name(&package.metadata).to_owned(),
            gpu_build: read("python/platform/build_info.py").and_then(|text| is_cuda_build(&text)),
            build: read(CONFIG).and_then(|text| Build::parse(&text)),
            runpath: folders.iter().flat_map(|folder| runpath(folder)).collect(),
            from_conda: files::read_text(&package.metadata.join("INSTALLER"))
                .is_ok_and(|name| name.trim() == "conda"),
            uses_numpy_aliases: read("python/framework/dtypes.py")
                .is_some_and(|text| text.contains("np.object:") || text.contains("np.object,")),
            toolset: folders.iter().find_map(|folder| {
                Identity::read(&folder.join("python/_pywrap_tensorflow_internal.pyd"))?.toolset
            }),
            requires: requires.map(|line| line.trim().to_owned()).collect(),
        })
    }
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

impl Build {
    fn parse(header: &str) -> Option<Self> {
        let mut tags = BTreeMap::new();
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
        // Windows builds write 11.2 as "112".
        let cuda = match tags.get("cuda")?.parse::<u32>() {
            Ok(number @ 80..) => Version::new(&[number / 10, number % 10]),
            _ => tags.get("cuda")?.parse::<Version>().ok()?.series(),
        };
        Some(Self { cuda, tags, lowest_gpu })
    }
}

/// `35`, or in older releases `CudaVersion("3.5")`.
fn capability(word: &str) -> Option<Version> {
    let number: u32 = word.chars().filter(char::is_ascii_digit).collect::<String>().parse().ok()?;
    Some(Version::new(&[number / 10, number % 10]))
}

fn runpath(package: &Path) -> Vec<PathBuf> {
    let core = children(package)
        .into_iter()
        .find(|p| file_name(p).starts_with("libtensorflow_framework.so"));
    let entries = core.and_then(|path| Identity::read(&path)?.runpath).unwrap_or_default();
    let resolve = |entry: &str| {
        files::absolute(Path::new(&entry.replace("$ORIGIN", &package.to_string_lossy())))
    };
    let mut folders: Vec<_> =
        entries.split(':').filter(|e| !e.is_empty()).map(resolve).filter(|f| f.is_dir()).collect();
    folders.dedup();
    folders
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::version::v;

    #[test]
    fn reads_each_generation_of_the_header() {
        let windows = "#define TF_CUDA_VERSION \"64_112\"\r\n#define TF_CUDART_VERSION \"64_110\"\r\n\
            #define TF_CUDA_COMPUTE_CAPABILITIES 35, 50, 80\r\n";
        let build = Build::parse(windows).unwrap();
        assert_eq!((build.cuda, build.lowest_gpu), (v("11.2"), Some(v("3.5"))));
        assert_eq!(build.tags["cudart"], "110");

        let old = "#define TF_CUDA_CAPABILITIES CudaVersion(\"5.2\"),CudaVersion(\"3.7\")\n\
            #define TF_CUDA_VERSION \"10.1\"\n#define TF_CUDA_LIB_VERSION \"10\"\n";
        let build = Build::parse(old).unwrap();
        assert_eq!((build.cuda, build.lowest_gpu), (v("10.1"), Some(v("3.7"))));
        assert_eq!(build.tags["lib"], "10");

        assert_eq!(Build::parse("#define TF_CUDA_VERSION \"12.5.1\"").unwrap().cuda, v("12.5"));
        assert_eq!(Build::parse("#define TF_CUDA_VERSION \"\""), None);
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
