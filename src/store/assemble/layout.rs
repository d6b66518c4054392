//! Where an archive's entry goes in a set, if anywhere.

use crate::catalog::archive::Layout;
use crate::catalog::component::Component;
use crate::cuda::set::LIBDEVICE;
use crate::matching::combination::Take;

/// The entry's path in the set, with `/`.
pub fn place(take: &Take, parts: &[&str]) -> Option<String> {
    let (archive, name) = (&take.archive, *parts.last()?);
    let lower = name.to_ascii_lowercase();
    let is_licence = match archive.layout {
        Layout::Installer | Layout::NestedInstaller => lower == "eula.txt",
        _ => {
            ["licen", "eula", "nvidia_sla"].iter().any(|word| lower.contains(word))
                && !lower.ends_with(".h")
        }
    };
    if is_licence {
        return Some(format!("licenses/{}/{name}", archive.file_name().split(['-', '.']).next()?));
    }
    let inner = match (archive.layout, parts) {
        (Layout::Component | Layout::Installer, [_, inner @ ..])
        | (Layout::Wheel, ["nvidia", _, inner @ ..])
        | (Layout::Wheel, ["tensorrt_libs", inner @ ..])
        | (Layout::Conda, ["Library", inner @ ..] | inner) => inner,
        (Layout::NestedInstaller, [top, _, inner @ ..])
            if top.starts_with("cuda_") || top.starts_with("lib") =>
        {
            inner
        }
        _ => return None,
    };
    let (inner, folders_own) = match inner {
        ["extras", "CUPTI", inner @ ..] => (inner, Component::Cupti),
        ["targets", _, inner @ ..] => (inner, *archive.provides.first()?),
        [_] if parts[0] == "tensorrt_libs" => (&["lib", name][..], Component::Tensorrt),
        _ => (inner, *archive.provides.first()?),
    };
    let unwanted = |part: &&str| {
        let part = part.to_ascii_lowercase();
        ["win32", "stubs", "static", "samples", "32_", "arm64"]
            .iter()
            .any(|word| part.contains(word))
    };
    let owner = Component::of_file(name);
    let (owner, place) = match inner {
        ["include", "crt", ..] if take.components.contains(&Component::Crt) => {
            (Component::Crt, inner.join("/"))
        }
        ["include", _, ..] if folders_own == Component::Cccl => (folders_own, inner.join("/")),
        ["include", ..] if lower.ends_with(".py") || lower.starts_with("npp") => return None,
        ["include", _, ..] => (owner.unwrap_or(folders_own), inner.join("/")),
        ["bin", _, ..]
            if archive.provides.contains(&Component::Nvcc)
                && take.components.contains(&Component::Nvcc) =>
        {
            (Component::Nvcc, inner.join("/"))
        }
        // nvcc links these into every program.
        ["lib" | "lib64", .., _]
            if ["cudart_static.", "cudadevrt.", "culibos."]
                .iter()
                .any(|word| lower.contains(word))
                && !inner.contains(&"Win32") =>
        {
            (
                Component::Cudart,
                format!("{}/{name}", if lower.ends_with(".lib") { "lib/x64" } else { "lib" }),
            )
        }
        _ if take.omissions.has(name) => {
            return None;
        }
        _ if inner.iter().any(unwanted) || lower.ends_with(".py") => return None,
        ["nvvm", _, ..] => (Component::Libdevice, inner.join("/")),
        ["bin" | "lib" | "lib64" | "libx64", _, ..] => (owner?, by_kind(name, &lower)?),
        _ => return None,
    };
    take.components.contains(&owner).then_some(place)
}

/// Archives disagree on folders: some keep DLLs in `lib`, `bin/x64` or `bin/12.9`.
fn by_kind(name: &str, lower: &str) -> Option<String> {
    Some(match lower {
        "libdevice.10.bc" => LIBDEVICE.to_owned(),
        "ptxas" | "ptxas.exe" => format!("bin/{name}"),
        _ if lower.ends_with(".dll") => format!("bin/{name}"),
        _ if lower.ends_with(".lib") => format!("lib/x64/{name}"),
        _ if lower.ends_with(".so") || lower.contains(".so.") => format!("lib/{name}"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::archive::plain_parts;
    use crate::catalog::Catalog;
    use crate::matching::need::Omissions;

    #[test]
    fn each_layout_maps_to_the_toolkits() {
        use Layout::{Conda, Installer, NestedInstaller, Wheel};
        let mut archive = Catalog::built_in().unwrap().archives.remove(0);
        archive.path = "a/pack-1.zip".into();
        archive.provides = vec![Component::Cudart];
        let components =
            vec![Component::Cudart, Component::Cudnn, Component::Cupti, Component::Libdevice];
        for (layout, entry, expected) in [
            (Layout::Component, "top/bin/x64/cudart64_13.dll", Some("bin/cudart64_13.dll")),
            (Layout::Component, "cuda/lib/cudnn.lib", Some("lib/x64/cudnn.lib")),
            (Layout::Component, "top/lib/cupti64_2022.3.0.dll", Some("bin/cupti64_2022.3.0.dll")),
            (Layout::Component, "top/lib/stubs/libcudart.so", None),
            (Layout::Component, "top/lib/libcudnn_static.a", None),
            (Layout::Component, "top/LICENSE", Some("licenses/pack/LICENSE")),
            (Wheel, "nvidia/cuda_runtime/include/crt/host.h", Some("include/crt/host.h")),
            (Wheel, "nvidia/cuda_runtime/bin/cudart32_110.dll", None),
            (Conda, "Library/bin/libdevice.10.bc", Some(LIBDEVICE)),
            (Conda, "lib/libcudart.so.10.1.243", Some("lib/libcudart.so.10.1.243")),
            (Conda, "lib/libcublas.so.10", None),
            (Layout::Component, "top/lib/x64/cudart_static.lib", Some("lib/x64/cudart_static.lib")),
            (Layout::Component, "top/lib/Win32/cudart_static.lib", None),
            (Conda, "DLLs/nvvm64_33_0.dll", None),
            (Installer, "cupti/extras/CUPTI/libx64/cupti64_100.dll", Some("bin/cupti64_100.dll")),
            (Installer, "nvcc/nvvm/libdevice/libdevice.10.bc", Some(LIBDEVICE)),
            (Installer, "GFExperience/bin/java.dll", None),
            (
                NestedInstaller,
                "cuda_cudart/cudart/bin/cudart64_110.dll",
                Some("bin/cudart64_110.dll"),
            ),
            (NestedInstaller, "nsight/x/bin/cudart64_110.dll", None),
        ] {
            archive.layout = layout;
            let take = Take {
                begun_bytes: 0,
                archive: archive.clone(),
                components: components.clone(),
                at_hand: true,
                omissions: Omissions { linking: true, training: false },
                may_trim: false,
            };
            assert_eq!(place(&take, &plain_parts(entry).unwrap()).as_deref(), expected, "{entry}");
        }
    }
}
