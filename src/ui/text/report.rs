//! The first screen of a support log: how the work ended, then the machine and its findings.

use serde::Deserialize;
use serde_json::json;

use super::{Text, say};
use crate::base::error::{Result, shown};
use crate::base::files;
use crate::catalog::Catalog;
use crate::check::report::Verdict;
use crate::check::report::gaps;
use crate::check::stage::{Stage, StageName};
use crate::engine::support::{DATA_START, PastCheck, PastWork, SupportLog};
use crate::journal::entry::{Entry, State};

const SHOWN_CHANGES: usize = 6;
const SHOWN_OUTPUT: usize = 2;

impl PastWork {
    /// What failed, and what the person brought.
    pub fn lines(&self, text: &Text) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some((time, error)) = &self.failure {
            let message = text.of("error", error);
            lines.push(say!(text, "outcome-stopped", time = time, error = message.text));
            lines.extend(message.next);
        }
        let mut checks: Vec<_> = self.checks.iter().collect();
        checks.sort_by_key(|check| !check.has_failed());
        lines.extend(checks.iter().flat_map(|check| check.lines(text)));
        lines.extend(checks.is_empty().then(|| text.verdict(Verdict::NotRun)));
        if let Some((time, pasted)) = &self.pasted {
            lines.push(say!(text, "outcome-pasted", time = time, error = pasted.gist.join(" … ")));
        }
        lines
    }
}

impl PastCheck {
    /// For the first screen, which has named the environment.
    pub fn in_brief(&self, text: &Text) -> Vec<String> {
        let day = self.time.split('T').next().unwrap_or_default();
        let verdict = text.verdict(Verdict::of(&self.stages));
        let results = text.results(&self.stages).into_iter().map(|(_, line)| line);
        let first = say!(text, "outcome-checked", verdict = verdict, about = day);
        let advice = text.advice(&self.stages).map(|advice| advice.text);
        [first].into_iter().chain(results).chain(advice).collect()
    }

    pub fn lines(&self, text: &Text) -> Vec<String> {
        let place = self.subject.environment.as_deref().map(shown);
        let about = text.list([self.time.clone()].into_iter().chain(place));
        let verdict = text.verdict(Verdict::of(&self.stages));
        let mut lines = vec![match self.is_outdated {
            true => say!(text, "outcome-outdated", verdict = verdict, about = about),
            false => say!(text, "outcome-checked", verdict = verdict, about = about),
        }];
        lines.extend(text.results(&self.stages).into_iter().map(|(_, line)| line));
        let Some(failed) = Stage::first_failure(&self.stages) else { return lines };
        let number = StageName::ALL.iter().take_while(|name| **name != failed.name).count() + 1;
        let reason = text.stage_detail(failed).map(|detail| detail.text).unwrap_or_default();
        let stage = text.stage_on_its_card(failed);
        lines.push(say!(text, "outcome-stage", number = number, stage = stage, reason = reason));
        let last = &failed.output[failed.output.len().saturating_sub(SHOWN_OUTPUT)..];
        lines.extend(last.iter().map(|line| format!("| {line}")));
        let advice = text.advice(&self.stages).filter(|_| !self.is_outdated);
        lines.extend(advice.map(|it| format!("{} {}", it.text, it.next.unwrap_or_default())));
        lines
    }
}

impl SupportLog {
    /// The outcome, and the changes that are in effect, newest first.
    pub fn headlines(&self, text: &Text) -> Vec<String> {
        let entries = self.journal.as_array().into_iter().flatten().flat_map(Entry::deserialize);
        let entries: Vec<_> = entries.filter(|entry| entry.state != State::Undone).collect();
        let mut changes: Vec<_> =
            entries.iter().rev().flat_map(|entry| text.changes(entry)).collect();
        if changes.len() > SHOWN_CHANGES {
            let count = changes.drain(SHOWN_CHANGES..).count();
            changes.push(say!(text, "outcome-more-changes", count = count));
        }
        changes.extend(changes.is_empty().then(|| say!(text, "history-empty")));
        [self.outcome.lines(text), changes].concat()
    }

    /// A short Markdown block, for a forum.
    pub fn summary(&self, catalog: &Catalog, text: &Text) -> String {
        let mut lines = vec![format!("cudafit {}, {}", self.cudafit, self.time)];
        let system = self.machine.as_ref().map(|machine| format!("{:?}", machine.os));
        let is_wsl = self.machine.as_ref().is_some_and(|machine| machine.wsl);
        let system = self.system.clone().or(system);
        lines.extend(system.map(|system| system + if is_wsl { " (WSL)" } else { "" }));
        if let Some(machine) = &self.machine {
            let gpus = machine.driver.gpus.iter().map(|gpu| text.gpu(gpu));
            lines.extend(gpus.chain(text.driver(&machine.driver)));
        }
        for (environment, diagnosis) in self.diagnoses(catalog) {
            lines.extend(environment.map(|environment| text.environment(environment)));
            lines.extend(diagnosis.findings.iter().map(|finding| {
                format!(
                    "**{}**: {}",
                    json!(finding.cause()).as_str().unwrap_or_default(),
                    text.finding(finding).text
                )
            }));
            if diagnosis.findings.is_empty() {
                lines.push(text.no_finding(self.outcome.has_failed()));
                let checked =
                    self.machine.as_ref().map(|it| self.outcome.stages_of(it, environment));
                let gaps = gaps(&diagnosis, checked.unwrap_or_default());
                lines.extend(gaps.iter().map(|gap| text.unexamined(gap)));
            }
        }
        [self.headlines(text), lines].map(|lines| bullets(&lines)).join("\n")
    }

    /// The end of the pasted error, as a block of code.
    pub(super) fn pasted_block(&self, text: &Text) -> String {
        let Some((_, pasted)) = &self.outcome.pasted else { return String::new() };
        let lines = pasted.last_lines.iter().map(|line| format!("    {}\n", without_fences(line)));
        format!("{}\n\n{}\n", say!(text, "report-pasted"), lines.collect::<String>())
    }
}

/// Backslashes and angle brackets would be taken for Markdown.
fn bullets(lines: &[String]) -> String {
    let plain = |sign| match sign {
        '\\' => '/',
        '<' => '[',
        '>' => ']',
        '\n' => ' ',
        other => other,
    };
    lines
        .iter()
        .map(|line| format!("- {}\n", without_fences(line).chars().map(plain).collect::<String>()))
        .collect()
}

impl SupportLog {
    pub fn page(&self, catalog: &Catalog, text: &Text) -> Result<String> {
        let (title, privacy, summary) =
            (say!(text, "report-title"), say!(text, "report-privacy"), self.summary(catalog, text));
        Ok(format!(
            "# {title}\n\n{summary}\n{}{privacy}\n\n{DATA_START}\n{}```\n",
            self.pasted_block(text),
            files::to_json(self)?
        ))
    }
}

/// One would be taken for the start of the data.
fn without_fences(line: &str) -> String {
    line.replace("```", "'''")
}
