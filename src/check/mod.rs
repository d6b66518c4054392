//! The check: five stages, each in a process of its own.

mod compute;
mod load;
mod stage;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::Serialize;

pub use stage::{Loaded, Reason, Stage, StageName, Status};

use crate::catalog::Catalog;
use crate::child::{self, Finished};
use crate::diagnose::{Finding, judge_driver};
use crate::error::{At, Result};
use crate::install::store::InstalledSet;
use crate::machine::{DriverState, Environment, Machine};
use crate::plan::Need;
use crate::progress::{Event, Progress};
use crate::worker;

/// Whose libraries are checked.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Environment(&'a Environment),
    Set(&'a InstalledSet),
    DriverAlone,
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub stages: Vec<Stage>,
    pub verdict: Verdict,
    /// Why no GPU answers, or why the framework cannot use one.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// A GPU computed the right numbers, and nothing failed.
    Pass,
    Fail,
    NotRun,
}

pub struct Check<'a> {
    pub catalog: &'a Catalog,
    pub machine: &'a Machine,
    pub subject: Subject<'a>,
    /// Our own exe.
    pub program: &'a Path,
    /// For each stage, in place of its own limit.
    pub time_limit: Option<Duration>,
    pub progress: &'a Progress,
}

impl Check<'_> {
    pub fn run(&self) -> Result<Report> {
        let need = self.need();
        let mut findings: Vec<_> = judge_driver(self.machine).into_iter().collect();
        let no_gpu = match self.machine.driver.state {
            DriverState::StandIn => Some(Stage::not_run(Reason::OtherMachine)),
            DriverState::Broken { .. } => Some(Stage::failed(Reason::DriverBroken)),
            _ => findings.first().map(|_| Stage::not_run(Reason::NoGpu)),
        };
        findings.extend(need.clone().err().flatten());

        let mut stages: Vec<Stage> = Vec::new();
        for name in StageName::ALL {
            self.progress.send(Event::StageStarted { name });
            let stage = match (name, &need, &no_gpu) {
                (StageName::Load, Ok(need), _) => self.load(need)?,
                (StageName::Load, Err(Some(_)), _) => Stage::failed(Reason::UnusableBuild),
                (StageName::Load, Err(None), _) => Stage::not_run(Reason::NothingToLoad),
                (StageName::Driver, _, Some(stage)) => stage.clone(),
                (_, _, Some(stage)) => Stage { status: Status::NotRun, ..stage.clone() },
                (_, need, None) => self.compute(name, need.as_ref().ok(), &stages)?,
            };
            stages.push(Stage { name, ..stage });
            self.progress.send(Event::StageFinished { stage: stages[stages.len() - 1].clone() });
        }
        Ok(Report { verdict: verdict(&stages), stages, findings })
    }

    fn need(&self) -> Result<Need, Option<Finding>> {
        match self.subject {
            Subject::Environment(environment) => {
                let framework = environment.framework.as_ref().ok_or(None)?;
                Need::of_installed(self.catalog, self.machine.os, framework).map_err(Some)
            }
            Subject::Set(set) => {
                Need::of_set(self.catalog, self.machine.os, &set.manifest).ok_or(None)
            }
            Subject::DriverAlone => Err(None),
        }
    }

    fn environment(&self) -> Option<&Environment> {
        match self.subject {
            Subject::Environment(environment) => Some(environment),
            Subject::Set(_) | Subject::DriverAlone => None,
        }
    }

    /// The PATH of our own child: what the framework would search.
    fn search_path(&self) -> Vec<PathBuf> {
        let own = match self.subject {
            Subject::Set(set) => Some(set.path.join(self.machine.os.library_folder())),
            Subject::Environment(_) | Subject::DriverAlone => None,
        };
        own.into_iter()
            .chain(self.machine.search.order(self.machine.os, self.environment()))
            .collect()
    }

    fn in_worker(
        &self,
        name: StageName,
        request: &worker::Request,
        seconds: u64,
    ) -> Result<Finished> {
        self.in_child(
            name,
            &mut worker::command(self.program, &self.search_path()),
            request,
            seconds,
        )
    }

    /// Runs a script as a newly started program would run, away from the person's own modules.
    fn in_python(
        &self,
        name: StageName,
        python: &Path,
        script: &str,
        request: &impl Serialize,
        seconds: u64,
    ) -> Result<Finished> {
        let folder = tempfile::tempdir().at(&std::env::temp_dir())?;
        let file = folder.path().join("cudafit_check.py");
        std::fs::write(&file, script).at(&file)?;
        let mut command = Command::new(python);
        command.arg("-B").arg(&file).current_dir(folder.path());
        if cfg!(windows) {
            // conda's older NumPy imports only with this. Stage 1 has shown that CUDA does not need it.
            let conda = self
                .environment()
                .filter(|_| name == StageName::Framework)
                .map(|found| found.root.join(r"Library\bin"));
            command.env(
                "PATH",
                worker::joined(
                    &self.machine.search.path.iter().cloned().chain(conda).collect::<Vec<_>>(),
                ),
            );
        }
        self.in_child(name, &mut command, request, seconds)
    }

    fn in_child(
        &self,
        name: StageName,
        command: &mut Command,
        request: &impl Serialize,
        seconds: u64,
    ) -> Result<Finished> {
        if std::env::var_os("CUDA_CACHE_MAXSIZE").is_none() {
            command.env("CUDA_CACHE_MAXSIZE", (4u64 << 30).to_string());
        }
        let limit = self.time_limit.unwrap_or(Duration::from_secs(seconds));
        let slow = || self.progress.send(Event::StageSlow { name });
        child::run(command, &crate::files::to_json(request)?, limit, &self.progress.control, slow)
    }
}

fn verdict(stages: &[Stage]) -> Verdict {
    if stages.iter().any(|stage| stage.status == Status::Failed) {
        Verdict::Fail
    } else if stages.iter().any(|stage| stage.status == Status::Passed && stage.measure.is_some()) {
        Verdict::Pass
    } else {
        Verdict::NotRun
    }
}
