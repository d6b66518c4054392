//! Wheels and hand-copied files have no version in their names, but a header or a companion does.

use std::path::Path;

use crate::base::files;
use crate::base::version::Version;
use crate::catalog::component::Component;

/// `None` also where the header is of another major version than the library called `name`.
pub fn version(component: Option<Component>, folder: &Path, name: &str) -> Option<Version> {
    let include = folder.parent()?.join("include");
    let read = |header: &str| {
        Some(String::from_utf8_lossy(&files::read_small(&include.join(header)).ok()?).into_owned())
    };
    let version = match component? {
        Component::Cudnn => {
            let header = read("cudnn_version.h").or_else(|| read("cudnn.h"))?;
            let part = |part: &str| defined(&header, &format!("CUDNN_{part}"));
            Version::new(&[part("MAJOR")?, part("MINOR")?, part("PATCHLEVEL")?])
        }
        Component::Cudart => {
            Version::from_cuda_number(defined(&read("cuda_runtime_api.h")?, "CUDART_VERSION")?)
        }
        // Its built-in functions lie in a file that is named for the release.
        Component::Nvrtc => {
            let family = name.strip_prefix("libnvrtc.so.")?.parse::<Version>().ok()?.major();
            let beside = files::children(folder);
            let named = beside.iter().filter_map(|file| {
                Version::leading(files::file_name(file).strip_prefix("libnvrtc-builtins.so.")?)
            });
            named.filter(|version| version.major() == family && !version.is_family()).max()?
        }
        _ => return None,
    };
    let tag = name.split_once(".so.").or_else(|| name.rsplit_once('_'))?.1;
    (tag.split('.').next()? == version.major().to_string()).then_some(version)
}

fn defined(header: &str, name: &str) -> Option<u32> {
    let value = header.lines().find_map(|line| line.strip_prefix("#define ")?.strip_prefix(name));
    value?.trim().parse().ok()
}
