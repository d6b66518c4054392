//! Stage 1: every needed library loads as the framework would load it, and tells its version.

use serde_json::json;

use super::stage::{Loaded, Reason, Stage, StageName, Status, bad_ending};
use super::{Check, Script};
use crate::base::child::Finished;
use crate::base::error::Result;
use crate::base::os::Os;
use crate::catalog::component::{Component, Library};
use crate::gpu::binary::{Identity, ZLIB};
use crate::gpu::worker::{LibraryToLoad, LoadReply, WorkerRequest};
use crate::matching::need::Need;

const SCRIPT: Script = Script {
    files: &[("cudafit_load.py", include_str!("../../assets/python/load.py"))],
    start: "cudafit_load.py",
    word: "",
};
/// An antivirus reads each new DLL whole before it lets it load.
const SECONDS: u64 = 180;

impl Check<'_> {
    pub(super) fn load(&self, need: &Need) -> Result<Stage> {
        let libraries = self.to_load(need);
        let wanted: Vec<_> = libraries.iter().map(|library| self.wanted(library)).collect();
        let inside = self.load_inside_python(&wanted)?;
        let stood_in = inside.is_none() && self.environment().is_some();
        let child = match inside {
            Some(child) => child,
            None => self.in_worker(
                StageName::Load,
                &WorkerRequest::Load { libraries: wanted },
                SECONDS,
            )?,
        };
        let (loaded, last_touched) = read_replies(&child, libraries);

        let absent: Vec<_> =
            loaded.iter().filter(|l| l.path.is_none()).map(|l| l.name.clone()).collect();
        let cudnn =
            loaded.iter().find(|l| l.component == Component::Cudnn).and_then(|l| l.version.clone());
        let too_old = cudnn
            .zip(need.cudnn.clone())
            .filter(|(found, needed)| found.series() < needed.series());
        let is_done = matches!(child.replies().last(), Some(LoadReply::Done {}));
        let ending = if is_done { None } else { bad_ending(&child, &last_touched) };
        let stage = if let Some(reason) = ending {
            Stage::failed_in(&child, reason)
        } else if !absent.is_empty() {
            Stage::failed_in(&child, Reason::NotLoaded { libraries: absent })
        } else if let Some((found, needed)) = too_old {
            Stage::failed_in(&child, Reason::CudnnTooOld { found, needed })
        } else {
            let reason = stood_in.then_some(Reason::WithoutPython);
            Stage { status: Status::Passed, reason, ..Stage::default() }
        };
        Ok(Stage { libraries: loaded, ..stage })
    }

    /// cuDNN's parts and its zlib count only where there is a cuDNN to ask for them.
    fn to_load(&self, need: &Need) -> Vec<Library> {
        let mut libraries = need.all_libraries(self.catalog);
        let Some(first) =
            libraries.iter().position(|library| library.component == Component::Cudnn)
        else {
            return libraries;
        };
        let imports_zlib = |library: &Library| {
            let identity = self.wanted(library).path.and_then(|path| Identity::read(&path));
            identity.is_some_and(|identity| identity.imports_zlib())
        };
        if self.wanted(&libraries[first]).path.is_none() {
            libraries.truncate(first + 1);
        } else if need.os == Os::Windows && libraries[first..].iter().any(imports_zlib) {
            libraries.insert(first, Library { component: Component::Zlib, file: ZLIB.into() });
        }
        libraries
    }

    fn wanted(&self, library: &Library) -> LibraryToLoad {
        let name = library.file.clone();
        let in_set = self.folder_of_set().map(|folder| folder.join(&name));
        let reached =
            || Some(self.machine.reachable(self.environment(), &name).first()?.path.clone());
        LibraryToLoad {
            path: in_set.or_else(reached),
            version_function: version_function(library),
            name,
        }
    }

    /// `None` if the interpreter is absent or does not start.
    fn load_inside_python(&self, libraries: &[LibraryToLoad]) -> Result<Option<Finished>> {
        let Some(environment) = self.environment() else { return Ok(None) };
        let Some(python) = &environment.interpreter else { return Ok(None) };
        let folders = [&self.machine.search.library_path]
            .into_iter()
            .chain(environment.framework.iter().map(|f| &f.runpath));
        let request = json!({"module": environment.framework.as_ref().map(|found| &found.module), "libraries": libraries, "search": folders.flatten().collect::<Vec<_>>()});
        let child = self.in_python(StageName::Load, python, &SCRIPT, &request, SECONDS)?;
        Ok(child.filter(|child| !child.replies::<LoadReply>().is_empty()))
    }
}

fn version_function(library: &Library) -> Option<String> {
    let stem = library.file.trim_start_matches("lib").split(['.', '6']).next()?;
    match (library.component, stem) {
        (Component::Cudart, _) => Some("cudaRuntimeGetVersion".into()),
        (_, "cublas" | "cublasLt" | "cufft" | "curand" | "cusolver" | "cusparse" | "cudnn") => {
            Some(format!("{stem}GetProperty"))
        }
        _ => None,
    }
}

/// Also gives the library that the child touched last.
fn read_replies(child: &Finished, libraries: Vec<Library>) -> (Vec<Loaded>, String) {
    let (replies, mut last_touched) = (child.replies::<LoadReply>(), String::new());
    let mut all = Vec::new();
    for Library { component, file } in libraries {
        let mut loaded = Loaded {
            name: file,
            component,
            path: None,
            version: None,
            error_code: None,
            error: None,
        };
        for reply in &replies {
            match reply {
                LoadReply::Touching { name } => last_touched.clone_from(name),
                LoadReply::Loaded { name, path } if *name == loaded.name => {
                    loaded.version = Identity::read(path).and_then(|identity| identity.version);
                    loaded.path = Some(path.clone());
                }
                LoadReply::Version { name, version } if *name == loaded.name => {
                    loaded.version = Some(version.clone())
                }
                LoadReply::Failed { name, code, detail } if *name == loaded.name => {
                    (loaded.error_code, loaded.error) = (*code, Some(detail.clone()));
                }
                _ => {}
            }
        }
        all.push(loaded);
    }
    (all, last_touched)
}
