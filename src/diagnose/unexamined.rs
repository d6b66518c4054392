//! What a diagnosis says nothing about. The words are in the translations, under `unexamined-*`.

use serde::Serialize;

use crate::base::list::add_new;
use crate::base::version::Version;
use crate::catalog::Catalog;
use crate::gpu::driver::DriverState;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::matching::need::Need;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Unexamined {
    /// Files are only read. Nothing is loaded or run.
    Computation,
    Driver,
    OwnLibraries {
        framework: String,
    },
    /// Most of these do no harm, and only an import would tell.
    Requirements {
        framework: String,
        unmet: Vec<String>,
    },
    /// Only the driver's own word and the fat binaries were there to go by.
    NewerCuda {
        cuda: Version,
    },
    UnnamedLibraries {
        framework: String,
        components: Vec<String>,
    },
    Packages {
        packages: Vec<String>,
    },
    /// Environments with CPU builds alone, which count only where they are named.
    Environments {
        paths: Vec<String>,
    },
}

pub(super) fn list(
    catalog: &Catalog,
    machine: &Machine,
    environment: Option<&Environment>,
) -> Vec<Unexamined> {
    let mut all = vec![Unexamined::Computation];
    all.extend((machine.driver.state == DriverState::StandIn).then_some(Unexamined::Driver));
    let Some(environment) = environment else { return all };
    for found in environment.frameworks() {
        let need = Need::of_installed(catalog, machine, environment, found);
        let cuda = found.build.as_ref().map(|build| build.cuda.shortened(1));
        let unseen = cuda.filter(|cuda| catalog.cuda.is_too_new(cuda));
        add_new(&mut all, unseen.map(|cuda| Unexamined::NewerCuda { cuda }));
        match need {
            Ok(need) if need.brings_own && !found.is_general => {
                all.push(Unexamined::OwnLibraries { framework: found.title() })
            }
            Ok(need) if !need.unnamed.is_empty() => all.push(Unexamined::UnnamedLibraries {
                framework: found.title(),
                components: need.unnamed.iter().map(|part| part.title().to_owned()).collect(),
            }),
            _ => {}
        }
        if !found.pins.unmet.is_empty() {
            let unmet = found.pins.unmet.clone();
            all.push(Unexamined::Requirements { framework: found.title(), unmet });
        }
    }
    let packages = catalog.unjudged.iter().filter(|name| environment.packages.contains_key(*name));
    let judged = || environment.frameworks().flat_map(|found| &found.company.companions);
    let is_judged = |name: &String| {
        judged().any(|one| one.package == *name)
            || environment
                .frameworks()
                .any(|one| one.is_general && (one.module == *name || one.package.starts_with(name)))
    };
    let packages: Vec<_> = packages.filter(|name| !is_judged(name)).cloned().collect();
    all.extend((!packages.is_empty()).then_some(Unexamined::Packages { packages }));
    all
}
