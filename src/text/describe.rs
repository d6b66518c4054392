//! Sentences about plans and results that the window and the terminal share.

use super::{Message, Text, say, size};
use crate::catalog::{Component, UNKNOWN_SIZE_CAP};
use crate::check::{Loaded, Report, Stage, Verdict};
use crate::diagnose::Finding;
use crate::error::{Error, shown};
use crate::install::Step;
use crate::install::journal::Entry;
use crate::machine::{Driver, Gpu};
use crate::plan::{Combination, Need, Take};

impl Text {
    pub fn error(&self, error: &Error) -> Message {
        self.of("error", error)
    }

    pub fn finding(&self, finding: &Finding) -> Message {
        self.of("finding", finding)
    }

    pub fn gpu(&self, gpu: &Gpu) -> String {
        let capability =
            gpu.capability.as_ref().map(|c| say!(self, "gpu-capability", capability = c));
        self.list(
            [gpu.name.clone()].into_iter().chain(gpu.memory_bytes.map(size)).chain(capability),
        )
    }

    pub fn driver(&self, driver: &Driver) -> Option<String> {
        let version =
            driver.version.as_ref().map(|version| say!(self, "driver-version", version = version));
        let ceiling = driver.cuda.as_ref().map(|cuda| say!(self, "driver-ceiling", cuda = cuda));
        Some(self.list(version.into_iter().chain(ceiling))).filter(|line| !line.is_empty())
    }

    /// `CUDA 11.8 + cuDNN 8.9`
    pub fn pair(combination: &Combination) -> String {
        let cudnn =
            combination.cudnn.as_ref().map(|cudnn| format!(" + cuDNN {}", cudnn.shortened(2)));
        format!("CUDA {}{}", combination.cuda, cudnn.unwrap_or_default())
    }

    pub fn need(&self, need: &Need) -> String {
        let cudnn = need.cudnn.as_ref().map(ToString::to_string).unwrap_or_default();
        say!(self, "need", cuda = need.cuda, cudnn = cudnn)
    }

    /// The reason for a combination, in one sentence.
    pub fn why(&self, need: &Need, combination: &Combination) -> String {
        let (cuda, built) = (&combination.cuda, &need.cuda);
        match &need.framework {
            None => say!(self, "why-asked"),
            Some(framework) if combination.takes.is_empty() => {
                say!(self, "why-here", framework = framework)
            }
            Some(framework) if combination.take_of(Component::Cudart).is_none() => {
                say!(self, "why-partly-here", framework = framework, cuda = cuda)
            }
            Some(framework) if cuda == built => {
                say!(self, "why-as-built", framework = framework, cuda = cuda)
            }
            Some(framework) => {
                say!(self, "why-later", framework = framework, cuda = cuda, built = built)
            }
        }
    }

    pub fn download_size(&self, combination: &Combination) -> String {
        match (combination.download_bytes(), combination.has_unknown_size()) {
            (0, false) => say!(self, "download-nothing"),
            (bytes, false) => say!(self, "download-size", size = size(bytes)),
            (bytes, true) => say!(
                self,
                "download-size-unknown",
                size = size(bytes),
                cap = size(UNKNOWN_SIZE_CAP)
            ),
        }
    }

    pub fn take_size(&self, take: &Take) -> String {
        if take.at_hand {
            say!(self, "plan-at-hand")
        } else {
            take.archive.size.map_or("?".into(), size)
        }
    }

    pub fn components(&self, components: &[Component]) -> String {
        self.list(components.iter().map(|component| component.title()))
    }

    /// The reason, or the measure of a stage that computed.
    pub fn stage_detail(&self, stage: &Stage) -> Option<Message> {
        let measure = stage.measure.as_ref().filter(|measure| measure.is_right()).map(|measure| {
            let [gpu, cpu] = [measure.gpu_ms, measure.cpu_ms].map(|ms| format!("{ms:.2}"));
            let error = format!("{:.0e}", measure.error.unwrap_or(0.0)).replace("0e0", "0");
            Message {
                text: say!(self, "stage-measure", gpu = gpu, cpu = cpu, error = error),
                next: None,
            }
        });
        stage.reason.as_ref().map(|reason| self.of("reason", reason)).or(measure)
    }

    pub fn loaded(&self, library: &Loaded) -> String {
        match (&library.path, library.error_code) {
            (Some(path), _) => {
                let version = library.version.as_ref().map(|version| format!("{version}  "));
                format!("{}{}", version.unwrap_or_default(), shown(path))
            }
            (None, Some(code)) => say!(self, "load-error", code = code),
            (None, None) => library.error.clone().unwrap_or_else(|| say!(self, "status-not-run")),
        }
    }

    pub fn verdict(&self, report: &Report) -> String {
        match report.verdict {
            Verdict::Pass => say!(self, "verdict-pass"),
            Verdict::Fail => say!(self, "verdict-fail"),
            Verdict::NotRun => say!(self, "verdict-not-run"),
        }
    }

    /// What an entry of the journal changed, and where.
    pub fn changes(&self, entry: &Entry) -> Vec<String> {
        entry.steps.iter().filter_map(|record| self.change(&record.step)).collect()
    }

    pub fn change(&self, step: &Step) -> Option<String> {
        let path = shown(step.path());
        match step {
            Step::Folder { .. } | Step::Staging { .. } => None,
            Step::Set { .. } => Some(say!(self, "changed-set", path = path)),
            Step::Wiring { after: Some(_), .. } => Some(say!(self, "changed-wiring", path = path)),
            Step::Wiring { after: None, .. } => Some(say!(self, "changed-unwiring", path = path)),
        }
    }
}
