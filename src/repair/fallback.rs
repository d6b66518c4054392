//! A new environment, for someone whose own cannot use a GPU.

use std::path::Path;

use serde_json::json;

use super::kind::{Repair, RepairKind};
use crate::base::command::{Invocation, is_uv};
use crate::base::error::shown;
use crate::base::files::file_name;
use crate::base::os::Os;
use crate::catalog::Catalog;
use crate::framework::installed::Framework;
use crate::install::change::{PackageOrder, PackageWork};
use crate::journal::step::Step;
use crate::machine::environment::{Environment, EnvironmentKind};
use crate::machine::snapshot::Machine;
use crate::python::requirement::parsed;

pub fn suits_fallback(catalog: &Catalog, environment: &Environment) -> bool {
    let range = catalog
        .fallback()
        .and_then(|(rules, _)| rules.before(rules.last_on_windows.as_ref()?)?.python.as_ref());
    environment
        .python
        .as_ref()
        .zip(range)
        .is_some_and(|(python, (oldest, newest))| (oldest..=newest).contains(&&python.series()))
}

/// A GPU environment at `path`, made with what the person has. `kernels` is Jupyter's folder.
pub fn new_environment(
    catalog: &Catalog,
    machine: &Machine,
    path: &Path,
    kernels: Option<&Path>,
) -> Option<Repair> {
    let ((rules, fallback), os, target) = (catalog.fallback()?, machine.os, shown(path));
    let conda = machine.tools.iter().find(|tool| !is_uv(tool)).map(|conda| {
        Invocation::new(
            conda,
            ["create", "--yes", "--prefix", &target, &format!("python={}", fallback.python), "pip"],
        )
    });
    let uv = || {
        machine.tools.iter().find(|tool| is_uv(tool)).map(|uv| {
            Invocation::new(
                uv,
                ["venv", "--seed", "--python", &fallback.python.to_string(), &target],
            )
        })
    };
    let suitable = machine
        .environments
        .iter()
        .filter(|e| suits_fallback(catalog, e) && e.interpreter.is_some() && !e.packaged);
    let venv = |kinds: &[EnvironmentKind]| {
        let base =
            suitable.clone().filter(|e| kinds.contains(&e.kind)).max_by_key(|e| &e.python)?;
        Some((
            Invocation::new(base.interpreter.as_ref()?, ["-m", "venv", &target]),
            base.python.clone()?,
        ))
    };
    // A Python that is here already needs no download.
    let (create, version) = venv(&[EnvironmentKind::Plain])
        .or_else(|| Some((conda.clone().or_else(uv)?, fallback.python.clone())))
        .or_else(|| venv(&[EnvironmentKind::Venv, EnvironmentKind::Conda]))?;
    let python = os.join(
        path,
        match os {
            Os::Linux => "bin/python",
            Os::Windows if Some(&create) == conda.as_ref() => "python.exe",
            Os::Windows => "Scripts/python.exe",
        },
    );

    let requirements: Vec<_> =
        fallback.requirements.iter().cloned().chain(kernels.map(|_| "ipykernel".into())).collect();
    let mut steps = vec![Step::new_environment(path, None, false)];
    steps.extend(
        kernels.map(|kernels| kernel(kernels, path, &python, &format!("{} GPU", rules.title))),
    );
    let order =
        PackageOrder { python, future: Some(version), requirements, ..PackageOrder::default() };
    Some(Repair {
        kind: RepairKind::NewEnvironment { framework: fallback.title(rules), path: target },
        steps,
        commands: vec![create],
        packages: Some(PackageWork::of(order)),
    })
}

/// The file by which Jupyter lists the environment in `folder`.
pub fn kernel(kernels: &Path, folder: &Path, python: &Path, title: &str) -> Step {
    let (name, python) = (file_name(folder), shown(python));
    let argv = [&python, "-m", "ipykernel_launcher", "-f", "{connection_file}"];
    let text =
        json!({"argv": argv, "display_name": format!("{title} ({name})"), "language": "python"});
    let plain: String =
        name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    let path = Os::HOST.join(kernels, &format!("cudafit-{plain}/kernel.json"));
    Step::NewFile { path, text: text.to_string() }
}

/// The environment as it will be once its framework has made way for the one that can use a GPU.
pub fn with_fallback(catalog: &Catalog, environment: &Environment) -> Option<Environment> {
    let (rules, fallback) = catalog.fallback()?;
    let (package, version) = fallback.pinned()?;
    let mut changed = environment.clone();
    changed.framework =
        Some(Framework::new(&rules.module, &package, version, &environment.site_packages));
    changed.wiring = None;
    // The swap brings these into line too.
    for requirement in parsed(&fallback.requirements) {
        changed.packages.remove(requirement.name.as_ref());
    }
    Some(changed)
}
