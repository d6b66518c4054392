//! What was read from published wheels. These tables are parsed only when they are asked.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::parse_table;
use crate::base::os::{Os, PerOs};
use crate::base::version::Version;
use crate::gpu::kernels::Kernels;

type KernelsByRelease = BTreeMap<Version, PerOs<Option<Kernels>>>;

static KERNELS: LazyLock<BTreeMap<String, KernelsByRelease>> =
    LazyLock::new(|| parse_table(include_str!("../../manifests/kernels.json")).unwrap_or_default());
static HASHES: LazyLock<BTreeMap<String, String>> =
    LazyLock::new(|| parse_table(include_str!("../../manifests/wheels.json")).unwrap_or_default());

/// The GPU code of each release of a package on the Python index, oldest first.
pub fn recorded_kernels(
    package: &str,
    os: Os,
) -> impl DoubleEndedIterator<Item = (&'static Version, &'static Kernels)> {
    let releases = KERNELS.get(package).into_iter().flatten();
    releases.filter_map(move |(version, kernels)| Some((version, kernels.on(os).as_ref()?)))
}

/// The SHA-256 of one of NVIDIA's wheels, of any version.
pub fn recorded_sha256(file: &str) -> Option<&'static str> {
    HASHES.get(file).map(String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_tables_can_be_read() {
        assert!(recorded_kernels("onnxruntime-gpu", Os::Windows).count() > 10);
        let listed = crate::catalog::Catalog::built_in().unwrap().archives;
        let wheels = listed.iter().filter(|archive| archive.source == "wheels");
        let both: Vec<_> =
            wheels.filter_map(|one| Some((one, recorded_sha256(&one.path)?))).collect();
        assert!(both.len() > 50 && both.iter().all(|(one, recorded)| one.sha256 == *recorded));
    }
}
