//! Reads which GPUs the files of a snapshot have code for, as far as its own cards need.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::snapshot::Machine;
use crate::cuda::library::LibraryFile;
use crate::gpu::binary::fat::FatBinaries;
use crate::gpu::kernels::Kernels;

pub fn record(machine: &mut Machine) {
    let cards: Vec<_> = machine.driver.gpus.iter().flat_map(|gpu| gpu.capability.clone()).collect();
    if cards.is_empty() {
        return;
    }
    let mut known = BTreeMap::<PathBuf, Option<Kernels>>::new();
    let serves_all = |kernels: &Kernels| cards.iter().all(|card| kernels.run_on(card));
    // A package's binaries count together, since some serve only the newest GPUs.
    let mut fill = |kernels: &mut Option<Kernels>, paths: &[PathBuf]| {
        for path in paths {
            if !kernels.as_ref().is_some_and(serves_all) {
                let read = || FatBinaries::kernels_for(path, &cards);
                if let Some(more) = known.entry(path.clone()).or_insert_with(read) {
                    kernels.get_or_insert_default().0.extend(&more.0);
                }
            }
        }
    };
    let mut groups: Vec<_> = machine.groups.iter_mut().collect();
    for environment in machine.environments.iter_mut().filter(|found| found.framework.is_some()) {
        let others = environment.others.iter_mut().map(|(found, _)| found);
        for found in environment.framework.iter_mut().chain(others) {
            if let Some(build) = &mut found.build {
                fill(&mut build.kernels, &found.gpu_binaries);
            }
            for companion in &mut found.company.companions {
                fill(&mut companion.kernels, &companion.gpu_binaries);
            }
        }
        groups.extend(&mut environment.groups);
    }
    for file in groups.into_iter().flat_map(|group| &mut group.files) {
        let speaks = LibraryFile::speaks_for_its_component(&file.name);
        if speaks && let Some(identity) = &mut file.identity {
            fill(&mut identity.kernels, std::slice::from_ref(&file.path));
        }
    }
}
