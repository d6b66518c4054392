//! The support log: one file with a page to read, and the data behind it.

mod activity;
mod redact;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use activity::Activity;

use crate::diagnose::judge_driver;
use crate::error::{Error, Result, shown};
use crate::files;
use crate::home::Home;
use crate::install::journal;
use crate::machine::Machine;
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
    /// What the person was about to do.
    plan: Value,
    journal: Value,
    activity: Vec<Value>,
}

impl SupportLog {
    /// Names and secrets are out of it from the start.
    pub fn collect(home: &Home, machine: Option<&Machine>, plan: &impl Serialize) -> Result<Self> {
        let mut log = serde_json::json!({
            "format": FORMAT,
            "cudafit": env!("CARGO_PKG_VERSION"),
            "time": format!("{:.0}", jiff::Timestamp::now()),
            "machine": machine,
            "plan": plan,
            "journal": journal::entries(home),
            "activity": Activity::new(home).recent(),
        });
        Redactor::for_this_user().redact_all(&mut log);
        serde_json::from_value(log).map_err(Error::internal)
    }

    pub fn page(&self, text: &Text) -> Result<String> {
        let mut lines = vec![format!("# {}", say!(text, "report-title")), String::new()];
        lines.push(format!("- cudafit {}, {}", self.cudafit, self.time));
        if let Some(machine) = &self.machine {
            lines.extend(summary(text, machine).iter().map(|line| format!("- {line}")));
        }
        lines.extend([
            String::new(),
            say!(text, "report-privacy"),
            String::new(),
            DATA_START.to_owned(),
        ]);
        Ok(format!("{}\n{}```\n", lines.join("\n"), files::to_json(self)?))
    }

    pub fn save(&self, text: &Text, path: &Path) -> Result<()> {
        files::write_atomically(path, self.page(text)?.as_bytes())
    }
}

fn summary(text: &Text, machine: &Machine) -> Vec<String> {
    let mut lines = vec![format!("{:?}{}", machine.os, if machine.wsl { " (WSL)" } else { "" })];
    lines.extend(machine.driver.gpus.iter().map(|gpu| text.gpu(gpu)));
    lines.extend(text.driver(&machine.driver));
    lines.extend(judge_driver(machine).map(|finding| text.finding(&finding).text));
    for environment in &machine.environments {
        lines.extend(
            environment
                .framework
                .iter()
                .map(|f| format!("{} {}: {}", f.package, f.version, shown(&environment.root))),
        );
    }
    lines
}
