//! What is wrong with an environment itself: its packages, its wiring, where it lies.

use super::Finding;
use crate::catalog::Catalog;
use crate::error::shown;
use crate::machine::{Environment, Framework, Machine};
use crate::os::Os;
use crate::version::Version;

pub(super) fn findings(
    catalog: &Catalog,
    machine: &Machine,
    environment: &Environment,
) -> Vec<Finding> {
    let Some(framework) = &environment.framework else {
        let others = machine.environments.iter().filter(|other| other.framework.is_some());
        let paths: Vec<_> = others.map(|other| shown(&other.root)).collect();
        let path = shown(&environment.root);
        return vec![if paths.is_empty() {
            Finding::NoFramework { path }
        } else {
            Finding::FrameworkElsewhere { path, paths }
        }];
    };
    let rules = &catalog.tensorflow;
    let mut findings = conflicts(catalog, environment, framework);
    findings
        .extend((!machine.avx && framework.version >= rules.avx_since).then_some(Finding::NoAvx));
    findings.extend(old_runtime(machine, environment, framework));
    findings.extend(stale_wiring(machine, environment, framework));

    let has_own_temp = environment.active_wiring().is_some_and(|wiring| wiring.temp.is_some());
    let compiles = machine.os == Os::Windows
        && framework.version >= rules.ptxas_since
        && framework.version.series() <= rules.last_on_windows;
    let temp =
        machine.variables.get("TEMP").filter(|temp| !temp.is_ascii() && compiles && !has_own_temp);
    findings.extend(temp.map(|temp| Finding::NonAsciiTemp { path: temp.clone() }));
    findings
}

pub(super) fn notes(machine: &Machine, environment: &Environment) -> Vec<Finding> {
    let path = shown(&environment.root);
    let mut notes = Vec::new();
    notes.extend(
        (machine.os == Os::Windows && !path.is_ascii())
            .then(|| Finding::NonAsciiFolder { path: path.clone() }),
    );
    let others = machine
        .environments
        .iter()
        .filter(|other| other.framework.is_some() && other.root != environment.root);
    let paths: Vec<_> = others.map(|other| shown(&other.root)).collect();
    notes.extend(
        (!paths.is_empty() && environment.framework.is_some())
            .then_some(Finding::OtherEnvironments { paths }),
    );
    notes
}

fn conflicts(catalog: &Catalog, environment: &Environment, framework: &Framework) -> Vec<Finding> {
    let listed =
        catalog.tensorflow.conflicts.iter().filter(|conflict| framework.version < conflict.before);
    let aliases = framework.uses_numpy_aliases.then(|| ("numpy", Version::new(&[1, 24])));
    let mut limits: Vec<_> =
        aliases.into_iter().chain(listed.map(|c| (c.package.as_str(), c.from.clone()))).collect();
    limits.sort();
    limits.dedup_by_key(|(package, _)| *package);
    let conflict = |(package, limit): (&str, Version)| {
        let version = environment
            .packages
            .get(package)
            .filter(|text| Version::leading(text).is_some_and(|found| found >= limit))?;
        let requirement = format!("{package}<{limit}{}", own_bounds(framework, package));
        Some(Finding::PackageConflict {
            package: package.to_owned(),
            version: version.clone(),
            requirement,
        })
    };
    limits.into_iter().filter_map(conflict).collect()
}

/// The framework's own unconditional bounds on a package, each after a comma.
fn own_bounds(framework: &Framework, package: &str) -> String {
    let lines = framework.requires.iter().filter_map(|line| line.strip_prefix(package));
    let mut bounds = lines.map(|rest| rest.replace([' ', '(', ')'], ""));
    let is_plain = |rest: &String| {
        rest.starts_with(['<', '>', '=', '~', '!'])
            && rest.chars().all(|c| c.is_ascii_digit() || "<>=~!.,*".contains(c))
    };
    bounds.find(is_plain).map(|rest| format!(",{rest}")).unwrap_or_default()
}

fn stale_wiring(
    machine: &Machine,
    environment: &Environment,
    framework: &Framework,
) -> Option<Finding> {
    let wiring = environment.wiring.as_ref()?;
    if wiring.dist_info != framework.dist_info {
        Some(Finding::WiringOutdated {
            built: wiring.dist_info.trim_end_matches(".dist-info").to_owned(),
        })
    } else if wiring.files_are_gone {
        Some(Finding::WiringFilesGone)
    } else {
        (!machine.os.same_path(&wiring.site, &environment.site_packages))
            .then(|| Finding::WiringCloned { path: shown(&wiring.site) })
    }
}

/// Code from Microsoft's toolset 14.40 on crashes in an older runtime, whoever loads that first.
fn old_runtime(
    machine: &Machine,
    environment: &Environment,
    framework: &Framework,
) -> Option<Finding> {
    const NAME: &str = "msvcp140.dll";
    let turn = Version::new(&[14, 40]);
    framework.toolset.as_ref().filter(|toolset| **toolset >= turn)?;
    let private = environment.groups.iter().flat_map(|group| group.named(machine.os, NAME));
    let mut copies = machine.reachable(Some(environment), NAME).into_iter().take(1).chain(private);
    copies.find_map(|copy| {
        let found = copy.version().filter(|found| **found < turn)?.clone();
        Some(Finding::RuntimeOld { libraries: vec![NAME.into()], path: shown(&copy.path), found })
    })
}
