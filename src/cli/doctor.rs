//! `doctor` and `explain`. Neither changes anything.

use std::fs::File;
use std::path::Path;

use serde_json::json;

use super::console::{causes, merged};
use super::{ALL_WELL, PROBLEM, Terminal};
use crate::diagnose::log::{self, HARMLESS};
use crate::diagnose::{Diagnosis, Finding, add_new, diagnose_all};
use crate::error::{Error, Result, shown};
use crate::files;
use crate::support::SupportLog;
use crate::text::say;

impl Terminal {
    pub(super) fn doctor(&self, python: Option<&Path>, from: Option<&Path>) -> Result<u8> {
        let (machine, chosen) = match from {
            Some(path) => {
                let log = SupportLog::parse(&files::read_text(path)?, path)?;
                log.and_then(|log| Some((log.machine?, log.chosen)))
                    .ok_or(Error::NoSupportLog { path: shown(path) })?
            }
            None => (self.look(python)?, python.map(|_| 0)),
        };
        let (text, mut all, mut findings, mut notes) =
            (self.text(), Vec::new(), Vec::new(), Vec::new());
        machine
            .driver
            .gpus
            .iter()
            .map(|gpu| text.gpu(gpu))
            .chain(text.driver(&machine.driver))
            .for_each(|line| self.console.line(line));
        for (environment, diagnosis) in diagnose_all(&self.job.catalog, &machine, chosen) {
            self.console.line(format!(
                "\n{}",
                environment.map_or_else(
                    || text.error(&Error::NoEnvironment).text,
                    |found| text.environment(found)
                )
            ));
            self.show_diagnosis(&diagnosis);
            all.push(json!({"path": environment.map(|found| &found.root), "need": diagnosis.need, "libraries": diagnosis.table,
                "findings": self.console.findings_json(&diagnosis.findings)}));
            add_new(&mut findings, diagnosis.findings);
            add_new(&mut notes, diagnosis.notes);
        }
        self.console.document(json!({"findings": self.console.findings_json(&findings), "causes": causes(&findings),
            "notes": self.console.findings_json(&notes), "driver": machine.driver, "environments": all}));
        Ok(if findings.is_empty() { ALL_WELL } else { PROBLEM })
    }

    fn show_diagnosis(&self, diagnosis: &Diagnosis) {
        let text = self.text();
        for row in &diagnosis.table {
            for (index, line) in text.copies(row).iter().enumerate() {
                self.console.line(format!(
                    "  {:<28} {line}",
                    if index == 0 { row.name.as_str() } else { "" }
                ));
            }
        }
        self.console.line("");
        self.show_findings(&diagnosis.findings);
        for note in
            diagnosis.notes.iter().filter(|note| !matches!(note, Finding::OtherEnvironments { .. }))
        {
            self.console.line(say!(text, "doctor-note", note = text.finding(note).text));
        }
        if diagnosis.findings.is_empty() {
            self.console.line(say!(text, "doctor-healthy"));
        } else if !diagnosis.findings.contains(&Finding::NoCard)
            && diagnosis.findings.iter().any(|f| {
                f.is_mended_by_libraries()
                    || matches!(
                        f,
                        Finding::PackageConflict { .. } | Finding::PackagesOverlap { .. }
                    )
            })
        {
            self.console.line(say!(text, "doctor-fix"));
        }
    }

    pub(super) fn show_findings(&self, findings: &[Finding]) {
        findings.iter().for_each(|finding| self.console.message("", &self.text().finding(finding)));
    }

    pub(super) fn explain(&self, file: &Path) -> Result<u8> {
        let read = if file == "-" {
            log::read(std::io::stdin().lock())
        } else {
            File::open(file).and_then(log::read)
        };
        let (text, explanation) = (
            self.text(),
            log::explain(&self.job.catalog, &read.map_err(|error| log::unreadable(file, &error))?)?,
        );
        for (cause, evidence) in explanation.causes.iter().zip(&explanation.evidence) {
            self.console.message("", &text.of("cause", cause));
            self.console.line(format!("  | {evidence}"));
        }
        if explanation.causes.is_empty() {
            self.console.message("", &text.of("cause", &"unknown"));
        }
        text.explanation_facts(&explanation).iter().for_each(|fact| self.console.line(fact));
        self.console
            .document(merged(&explanation, json!({"recognised": !explanation.causes.is_empty()})));
        Ok(if explanation.causes == [HARMLESS] { ALL_WELL } else { PROBLEM })
    }
}
