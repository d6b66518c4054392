//! What is wrong with a framework's companions, and with its other copies.

use crate::base::error::shown;
use crate::catalog::Rules;
use crate::finding::{CompanionFinding, Finding, Note};
use crate::framework::installed::Framework;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::matching::variant::pip_line;

pub fn findings(
    rules: &Rules,
    machine: &Machine,
    environment: &Environment,
    found: &Framework,
) -> Vec<Finding> {
    let (company, package) = (&found.company, found.package.clone());
    let paths: Vec<_> = company.other_copies.iter().map(|copy| shown(copy)).collect();
    let is_beside = |copy: &std::path::PathBuf| copy.parent() == Some(&found.site_packages);
    let copies = if company.other_copies.iter().any(is_beside) {
        Some(CompanionFinding::TwoCopies { package: package.clone(), paths })
    } else {
        company.is_in_user_site.then(|| CompanionFinding::CopyInUserSite {
            command: pip_line(machine.os, Some(environment), &["uninstall", &package]),
            package: package.clone(),
            path: shown(&found.site_packages),
            paths,
        })
    };
    let mkl = company.late_mkl.clone().map(|version| CompanionFinding::MklTooNew {
        package: "mkl".into(),
        version,
        framework: found.title(),
    });
    // Without its `version.py`, nothing tells which build it is.
    let judged = if found.gpu_build.is_some() { &company.companions[..] } else { &[] };
    let mismatches = judged.iter().filter_map(|companion| companion.finding(rules, found));
    // Where the framework has no code for the card either, its next build brings other companions.
    let own = found.build.as_ref().map(|build| build.kernels.as_ref());
    let card = machine.driver.capability();
    let card = card.filter(|card| own.is_some_and(|own| own.is_none_or(|own| own.run_on(card))));
    let without_kernels = company.companions.iter().filter_map(|companion| {
        let card = card?;
        let built = companion.kernels.clone().filter(|own| !own.run_on(card))?;
        let (package, version) = (companion.package.clone(), companion.version.clone());
        let capability = card.clone();
        let finding =
            CompanionFinding::CompanionWithoutKernels { package, version, capability, built };
        companion.finding(rules, found).is_none().then_some(finding)
    });
    let all = copies.into_iter().chain(mkl).chain(mismatches).chain(without_kernels);
    all.map(Finding::from).collect()
}

pub fn notes(machine: &Machine, found: &Framework) -> Vec<Finding> {
    let (company, package) = (&found.company, || found.package.clone());
    let paths: Vec<_> = company.leftovers.iter().map(|path| shown(path)).collect();
    let notes = [
        machine
            .replaced_build(found)
            .map(|mended| Note::BuildReplaced { package: package(), build: mended.title() }),
        (!paths.is_empty()).then(|| Note::PipLeftovers { package: package(), paths }),
        company
            .stale_record
            .as_ref()
            .map(|path| Note::CondaRecordStale { package: package(), path: shown(path) }),
    ];
    notes.into_iter().flatten().map(Finding::from).collect()
}
