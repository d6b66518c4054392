//! The support log: one file with a page to read, and the data behind it.

mod activity;
pub mod crash;
mod redact;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use activity::Activity;

use crate::catalog::Catalog;
use crate::diagnose::{Diagnosis, diagnose_all};
use crate::error::{Error, Result};
use crate::files;
use crate::home::Home;
use crate::install::journal;
use crate::machine::{Environment, Machine};
use crate::text::{Text, say};
use redact::Redactor;

const FORMAT: u32 = 1;
const DATA_START: &str = "```json";

#[derive(Serialize, Deserialize)]
pub struct SupportLog {
    format: u32,
    cudafit: String,
    time: String,
    /// `None` if it was saved before the first look had ended.
    pub machine: Option<Machine>,
    /// The environment that the person had picked, by its place in the snapshot.
    pub chosen: Option<usize>,
    /// What the person was about to do.
    plan: Value,
    journal: Value,
    activity: Vec<Value>,
}

impl SupportLog {
    /// Names and secrets are out of it from the start.
    pub fn collect(
        home: &Home,
        machine: Option<&Machine>,
        chosen: Option<usize>,
        plan: &impl Serialize,
    ) -> Result<Self> {
        let mut entries = journal::entries(home);
        entries
            .iter_mut()
            .flat_map(|entry| &mut entry.steps)
            .for_each(|record| record.step.trim_for_support());
        let mut log = serde_json::json!({
            "format": FORMAT,
            "cudafit": env!("CARGO_PKG_VERSION"),
            "time": format!("{:.0}", jiff::Timestamp::now()),
            "machine": machine,
            "chosen": chosen,
            "plan": plan,
            "journal": entries,
            "activity": Activity::new(home).recent(),
        });
        Redactor::for_this_user().redact_all(&mut log);
        serde_json::from_value(log).map_err(Error::internal)
    }

    /// `None` if the text is no support log. `origin` names it in an error.
    pub fn parse(page: &str, origin: &Path) -> Result<Option<Self>> {
        let Some((_, data)) =
            page.split_once(DATA_START).filter(|(_, data)| data.contains("\"cudafit\":"))
        else {
            return Ok(None);
        };
        files::parse_versioned(
            data.rsplit_once("```").map_or(data, |(data, _)| data),
            origin,
            FORMAT,
        )
        .map(Some)
    }

    /// The findings that its sender saw.
    pub fn diagnoses(&self, catalog: &Catalog) -> Vec<(Option<&Environment>, Diagnosis)> {
        self.machine
            .iter()
            .flat_map(|machine| diagnose_all(catalog, machine, self.chosen))
            .collect()
    }

    /// A short Markdown block, for a forum.
    pub fn summary(&self, catalog: &Catalog, text: &Text) -> String {
        let mut lines = vec![format!("cudafit {}, {}", self.cudafit, self.time)];
        if let Some(machine) = &self.machine {
            lines.push(format!("{:?}{}", machine.os, if machine.wsl { " (WSL)" } else { "" }));
            lines.extend(
                machine
                    .driver
                    .gpus
                    .iter()
                    .map(|gpu| text.gpu(gpu))
                    .chain(text.driver(&machine.driver)),
            );
        }
        for (environment, diagnosis) in self.diagnoses(catalog) {
            lines.extend(environment.map(|environment| text.environment(environment)));
            lines.extend(
                diagnosis.findings.iter().map(|finding| {
                    format!("**{}**: {}", finding.cause(), text.finding(finding).text)
                }),
            );
            lines.extend(diagnosis.findings.is_empty().then(|| say!(text, "doctor-healthy")));
        }
        // Backslashes and angle brackets would be taken for Markdown.
        lines
            .iter()
            .map(|line| {
                format!("- {}\n", line.replace('\\', "/").replace('<', "[").replace('>', "]"))
            })
            .collect()
    }

    pub fn page(&self, catalog: &Catalog, text: &Text) -> Result<String> {
        let (title, privacy, summary) =
            (say!(text, "report-title"), say!(text, "report-privacy"), self.summary(catalog, text));
        Ok(format!(
            "# {title}\n\n{summary}\n{privacy}\n\n{DATA_START}\n{}```\n",
            files::to_json(self)?
        ))
    }
}
