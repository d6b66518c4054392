//! The small files of a new environment: its record, its Jupyter kernel, and the way to the project.

use std::path::Path;

use serde_json::json;

use super::plan::Creation;
use crate::base::error::{Result, shown};
use crate::base::{files, secrets};
use crate::engine::create::jupyter_kernels;
use crate::install::source_package::SourceCode;
use crate::journal::step::Step;
use crate::project::declared::{Origin, Place, STOP_PIP};
use crate::python::Python;
use crate::repair::fallback::kernel;

pub const RECORD: &str = "cudafit-environment.yml";

/// A file that is there already stays as it is.
pub(super) fn files_of(creation: &Creation) -> Result<Vec<Step>> {
    let Creation { draft, folder, packages, .. } = creation;
    let python = Python::open(&packages.order.python)?;
    let record = draft
        .request
        .existing
        .is_none()
        .then(|| Step::NewFile { path: folder.join(RECORD), text: record(creation) });
    let title = draft.spec.frameworks.first().map(|chosen| chosen.title()).unwrap_or_default();
    let kernels = jupyter_kernels().filter(|_| draft.request.jupyter);
    let kernel = kernels.map(|kernels| kernel(&kernels, folder, &packages.order.python, &title));
    let way = draft.project.declared.own_code.as_deref().map(|code| Step::NewFile {
        path: python.own_site.join("cudafit-project.pth"),
        text: format!("import sys; sys.path.append({})\n", ascii_literal(code)),
    });
    Ok(record
        .into_iter()
        .chain(kernel)
        .chain(way)
        .filter(|step| !files::is_there(step.path()))
        .collect())
}

/// Python reads a `.pth` file in the system's code page.
fn ascii_literal(path: &Path) -> String {
    let escaped = |c: char| {
        if c.is_ascii_alphanumeric() || "/._- :".contains(c) {
            c.to_string()
        } else {
            format!("\\U{:08x}", c as u32)
        }
    };
    format!("'{}'", shown(path).chars().map(escaped).collect::<String>())
}

/// conda's format, so that `create --project` and conda can both make the same from it.
pub(super) fn record(creation: &Creation) -> String {
    let spec = &creation.draft.spec;
    let of_place = |place: &Place| {
        let option =
            if matches!(place, Place::Links(_)) { "--find-links" } else { "--extra-index-url" };
        let is_shared = !matches!(place, Place::Builds(_)) && place.address().scheme() != "file";
        is_shared.then(|| format!("{option} {}", place.address()))
    };
    let wheels =
        creation.packages.planned().iter().filter_map(|package| package.wheel.as_ref()).map(
            |wheel| {
                let named = spec.wants.iter().find_map(|want| match &want.origin {
                    Origin::Address(address) if want.name() == wheel.project => Some(address),
                    _ => None,
                });
                let chosen = spec.frameworks.iter().find(|chosen| chosen.package == wheel.project);
                let line = match (chosen, named) {
                    (Some(chosen), _) => format!("{}=={}", wheel.project, chosen.full_version()),
                    (_, Some(address)) if address.scheme() != "file" => {
                        format!("{} @ {address}", wheel.project)
                    }
                    _ => format!("{}=={}", wheel.project, wheel.version),
                };
                (line, wheel.sha256.as_ref().map(|hash| format!("sha256 {hash}")))
            },
        );
    let sources = creation.sources.iter().map(|package| match (&package.code, &package.version) {
        (SourceCode::Archive { .. }, Some(version)) => format!("{}=={version}", package.name),
        (SourceCode::Folder(path), _) if files::same_drive(path, &creation.folder) => {
            format!("{} @ ./{}", package.name, files::relative(path, &creation.folder).join("/"))
        }
        _ => format!("{} @ {}", package.name, package.origin()),
    });
    let places: Vec<_> = spec.places.iter().filter_map(of_place).collect();
    let is_private = places.iter().any(|line| secrets::is_hidden(&secrets::hide(line)));
    let stop = is_private.then(|| {
        let why = "conda and pip need your secret in place of each ***, and this line deleted";
        (STOP_PIP.to_owned(), Some(why.to_owned()))
    });
    let bare = |line| (line, None);
    let lines = stop.into_iter().chain(places.into_iter().map(bare)).chain(wheels);
    let lines = lines.chain(sources.map(bare));
    let item = |(line, comment): (String, Option<String>)| {
        format!(
            "      - {}{}\n",
            json!(secrets::hide(&line)),
            comment.map(|comment| format!("  # {comment}")).unwrap_or_default()
        )
    };
    format!(
        "# Exactly what cudafit installed here. To get the same elsewhere:\n#   cudafit create FOLDER --project {RECORD}\n\
         channels:\n  - conda-forge\ndependencies:\n  - python={}\n  - pip\n  - pip:\n{}",
        creation.python_version,
        lines.map(item).collect::<String>()
    )
}
