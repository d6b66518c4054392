//! What the names of NVIDIA's Python packages say.

use pep508_rs::Requirement;

use super::component::Component;
use crate::base::requirement::{lowest_major, parse};
use crate::base::version::Version;

/// It has no files of its own. Each of its extras pins one of NVIDIA's packages.
pub const META_PACKAGE: &str = "cuda-toolkit";

/// The library that a requirement such as `nvidia-cuda-runtime-cu12==12.4` is for.
pub fn component_of(requirement: &str) -> Option<Component> {
    let requirement = parse(requirement)?;
    let stem = stem(requirement.name.as_ref())?;
    if stem.starts_with("cusparselt") { None } else { Component::of_file(stem) }
}

/// The parts of CUDA that a requirement brings, by itself or through the meta-package's extras.
pub fn parts_of(requirement: &Requirement) -> Vec<Component> {
    if requirement.name.as_ref() != META_PACKAGE {
        return Component::in_package(requirement.name.as_ref()).to_vec();
    }
    let is_before_13 = lowest_major(requirement).is_some_and(|family| family < 13);
    let of_extra = |extra: &str| {
        let mut names = Component::IN_WHEELS.iter().map(|(name, _)| format!("nvidia-{name}"));
        let name = names.find(|name| stem(name) == Some(extra))?;
        Some(Component::in_package(&if is_before_13 { name + "-cu12" } else { name }))
    };
    requirement.extras.iter().filter_map(|one| of_extra(one.as_ref())).flatten().copied().collect()
}

/// The family of CUDA in a name such as `cu12`, `cuda12` or `tensorrt-cu12-libs`.
pub fn family_in(name: &str) -> Option<Version> {
    name.split('-').find_map(|word| {
        let number = word.strip_prefix("cuda").or(word.strip_prefix("cu"))?;
        if number.len() == 2 { number.parse().ok() } else { None }
    })
}

/// What the meta-package's extra for one of NVIDIA's packages is called.
pub fn stem(package: &str) -> Option<&str> {
    let name = package.strip_prefix("nvidia-")?;
    let name = name.strip_prefix("cuda-").unwrap_or(name).split('-').next()?;
    Some(if name == "runtime" { "cudart" } else { name })
}
