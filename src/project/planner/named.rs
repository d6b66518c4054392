//! What `--framework` says, as a project of one line.

use pep508_rs::pep440_rs::Operator;

use super::ProjectPlanner;
use crate::base::error::Result;
use crate::base::os::Os;
use crate::base::requirement::{bound, for_pip, normal_name, parse};
use crate::base::usage::UsageError;
use crate::catalog::{Catalog, ReleaseHistory};
use crate::finding::Finding;
use crate::gpu::driver::Driver;
use crate::matching::need::Need;
use crate::project::declared::{Project, Want, WantSource};

/// A requirement as pip takes it, but by any name that the framework is known by.
pub fn named_project(catalog: &Catalog, history: &ReleaseHistory, text: &str) -> Result<Project> {
    let (text, shown) = (text.trim(), || text.chars().take(60).collect());
    let (name, rest) =
        text.split_at(text.find(['=', '<', '>', '~', '@', '!']).unwrap_or(text.len()));
    let (name, extras) = name.split_at(name.find('[').unwrap_or(name.len()));
    let name = normal_name(name.trim());
    let mut all = catalog.frameworks.iter().filter(|rules| !rules.releases.is_empty());
    let is_listed = |listed: &str| listed == name;
    let rules = all.find(|rules| {
        rules.packages.iter().any(|listed| is_listed(&listed.name))
            || is_listed(&rules.module)
            || rules.known_as.contains(&name)
    });
    let rules = rules.ok_or_else(|| UsageError::UnknownFramework { text: shown() })?;
    let is_a_package = rules.packages.iter().any(|listed| is_listed(&listed.name))
        || history.names.stands_on.contains_key(&name);
    let package = match rules.packages.iter().find(|listed| listed.gpu_since.is_some()) {
        Some(with_gpu) if !is_a_package => &with_gpu.name,
        _ => &name,
    };
    // Two numbers mean the last release of that series.
    let range = match rest.trim_start_matches(['=', '@']).trim() {
        "" => String::new(),
        _ if !rest.starts_with(['=', '@']) => rest.to_owned(),
        number if number.matches('.').count() < 2 && !number.contains(['+', '*']) => {
            format!("=={number}.*")
        }
        number => format!("=={number}"),
    };
    let requirement = parse(&format!("{package}{extras}{range}"))
        .ok_or_else(|| UsageError::BadVersion { text: shown() })?;
    let mut project = Project::default();
    project.declared.wants.push(Want { requirement, origin: WantSource::Index });
    let companions = rules.starts_with.iter().filter_map(|name| parse(name));
    let guess = |requirement| Want { requirement, origin: WantSource::Guess };
    project.declared.wants.extend(companions.map(guess));
    Ok(project)
}

/// The libraries of the release that a new environment would get. A build that is named is judged as named.
pub fn named_need(
    catalog: &Catalog,
    os: Os,
    driver: &Driver,
    text: &str,
) -> Result<Result<Need, Finding>> {
    let history = &ReleaseHistory::built_in()?;
    let project = &named_project(catalog, history, text)?;
    let planner =
        ProjectPlanner { catalog, history, os, driver, project, may_replace: false, python: None };
    let chosen = planner.spec().and_then(|spec| spec.frameworks.into_iter().next());
    let asked = &project.declared.wants[0].requirement;
    let pin = bound(asked, Operator::Equal).unwrap_or_default();
    let names_a_build = pin.contains('+') || pin.contains(".post");
    let requirement = match chosen {
        Some(chosen) if !names_a_build => {
            let named = asked.extras.first().map(ToString::to_string).or(chosen.extra.clone());
            let extra = named.map(|extra| format!("[{extra}]")).unwrap_or_default();
            format!("{}{extra}=={}", chosen.package, chosen.full_version())
        }
        _ => for_pip(asked),
    };
    Need::of_requirement_on(catalog, os, driver, &requirement)
}
