//! What an installed package says that it requires.

use std::path::Path;

use crate::files;
use crate::machine::python::Package;

/// Its `Requires-Dist` lines.
pub(super) fn read(metadata: &Path) -> Vec<String> {
    let text = files::read_text(&metadata.join("METADATA")).unwrap_or_default();
    text.lines()
        .filter_map(|line| Some(line.strip_prefix("Requires-Dist:")?.trim().to_owned()))
        .collect()
}

/// The pins on NVIDIA's packages that hold on Linux, where the package is absent or incomplete.
pub(super) fn unmet_nvidia_pins(requires: &[String], installed: &[Package]) -> Vec<String> {
    let is_met = |name: &str| installed.iter().any(|found| found.name == name && is_whole(found));
    let unmet = requires.iter().filter_map(|line| nvidia_pin(line)).filter(|pin| !is_met(&pin.0));
    unmet.map(|(name, version)| format!("{name}=={version}")).collect()
}

fn nvidia_pin(line: &str) -> Option<(String, String)> {
    let (requirement, marker) = line.split_once(';').unwrap_or((line, "linux"));
    let holds = marker.to_lowercase().contains("linux") && !marker.contains("extra");
    let requirement = requirement.replace([' ', '(', ')'], "").replace('_', "-").to_lowercase();
    let (name, version) = requirement.split_once("==")?;
    let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
    (holds && name.starts_with("nvidia-") && is_plain(name) && is_plain(version))
        .then(|| (name.to_owned(), version.to_owned()))
}

/// The packages for two CUDAs share folders, so uninstalling one takes the other's files too.
fn is_whole(package: &Package) -> bool {
    let record = files::read_text(&package.metadata.join("RECORD")).unwrap_or_default();
    let listed = record.lines().filter_map(|line| line.split(',').next());
    listed
        .filter(|path| path.contains(".so"))
        .all(|path| package.metadata.with_file_name(path).exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_pins_on_nvidias_packages_that_hold_on_linux_count() {
        let requires = [
            r#"nvidia-cudnn-cu12 (==9.1.0.70) ; platform_system == "Linux""#,
            "nvidia_nccl_cu13==2.28.9; sys_platform == 'linux'",
            "nvidia-cublas-cu11==11.10.3.66",
            r#"nvidia-cufft-cu12==11.2.1.3; platform_system == "Windows""#,
            r#"nvidia-curand-cu12==10.3.5.147; sys_platform == "linux" and extra == "cuda""#,
            "nvidia-nvtx-cu12>=12.4",
            "nvidia-x==1$(reboot)",
            "triton==3.2.0",
        ];
        assert_eq!(
            unmet_nvidia_pins(&requires.map(String::from), &[]),
            [
                "nvidia-cudnn-cu12==9.1.0.70",
                "nvidia-nccl-cu13==2.28.9",
                "nvidia-cublas-cu11==11.10.3.66"
            ]
        );
    }
}
