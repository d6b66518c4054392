//! `plan`, and how a plan is shown.

use serde_json::{Value, json};

use super::console::{causes, merged};
use super::{ALL_WELL, PROBLEM, Terminal};
use crate::base::error::{Result, shown};
use crate::base::os::Os;
use crate::catalog::archive::Archive;
use crate::catalog::component::Component;
use crate::cuda::combination::Combination;
use crate::cuda::need::Need;
use crate::diagnose::finding::Finding;
use crate::engine::order::Order;
use crate::engine::propose::Offer;
use crate::framework::choices;
use crate::install::change::PackageWork;
use crate::repair::kind::Repair;
use crate::ui::text::{Text, say};

impl Terminal {
    pub(super) fn plan(&self, framework: &str, os: Option<Os>) -> Result<u8> {
        let (text, os) = (self.text(), os.unwrap_or(Os::HOST));
        let mut proposal = self.engine.propose_named(framework, os, &self.progress)?;
        let Some(Offer { order: Order { need, .. }, mut matching, .. }) = proposal.offers.pop()
        else {
            return Ok(self.impossible(None, &proposal.obstacles, json!({})));
        };
        let Some((best, others)) = matching.combinations.split_first_mut() else {
            return Ok(self.impossible(Some(&need), &matching.obstacles, json!({})));
        };
        // Scripts fetch by this list, so it names the archives that are in the cache too.
        best.takes.iter_mut().for_each(|take| take.at_hand = false);
        self.show_combination(&need, best, |line| self.console.line(line));
        self.console.line(match &need.command {
            Some(command) => say!(text, "plan-command", command = command),
            None => say!(
                text,
                "plan-libraries",
                libraries = text.list(need.libraries.iter().map(|l| &l.file))
            ),
        });
        if let Some((oldest, newest)) = &need.python {
            self.console.line(say!(text, "plan-python", oldest = oldest, newest = newest));
        }
        if !others.is_empty() {
            self.console.line(say!(
                text,
                "plan-others",
                pairs = text.list(others.iter().map(Text::pair))
            ));
        }
        let others: Vec<_> =
            others.iter().map(|other| json!({"cuda": other.cuda, "cudnn": other.cudnn})).collect();
        self.console.document(merged(
            &self.plan_json(Some(&need), Some(best), &[]),
            json!({"alternatives": others}),
        ));
        Ok(ALL_WELL)
    }

    pub(super) fn choices(&self, os: Option<Os>) -> Result<u8> {
        let (text, os) = (self.text(), os.unwrap_or(Os::HOST));
        let driver = self.engine.driver_for(os, &self.progress)?;
        let known: Vec<_> =
            driver.gpus.iter().map(|gpu| text.gpu(gpu)).chain(text.driver(&driver)).collect();
        self.console.line(if known.is_empty() {
            say!(text, "choices-unknown")
        } else {
            known.join("\n")
        });
        let spans = choices::spans(&self.engine.catalog, os, &driver);
        for of_one in spans.chunk_by(|one, two| one.framework == two.framework) {
            self.console.line(format!("\n{}", of_one[0].framework));
            for span in of_one {
                self.console.line(format!(
                    "  {:<28} CUDA {:<5} {}",
                    span.title(),
                    span.cuda,
                    text.outlook(span)
                ));
            }
        }
        self.console.document(json!({"driver": driver, "frameworks": spans}));
        Ok(if spans.iter().any(|span| span.possible) { ALL_WELL } else { PROBLEM })
    }

    pub(super) fn impossible(&self, need: Option<&Need>, obstacles: &[Finding], more: Value) -> u8 {
        self.console.line(say!(self.text(), "plan-impossible"));
        for finding in obstacles {
            self.console.message("  ", &self.text().finding(finding));
        }
        self.console.document(merged(&self.plan_json(need, None, obstacles), more));
        PROBLEM
    }

    pub(super) fn show_combination(
        &self,
        need: &Need,
        combination: &Combination,
        show: impl Fn(String),
    ) {
        let text = self.text();
        show(if need.brings_own {
            format!("{} · {}", need.framework.as_deref().unwrap_or_default(), text.need(need))
        } else {
            Text::pair(combination)
        });
        show(text.why(need, combination));
        for caution in &combination.cautions {
            show(say!(text, "plan-caution", caution = text.finding(caution).text));
        }
        for reuse in &combination.reused {
            show(format!(
                "  {}",
                say!(
                    text,
                    "plan-reuse",
                    component = reuse.component.title(),
                    path = shown(&reuse.root)
                )
            ));
        }
        for take in &combination.takes {
            show(format!("  {}  ({})", take.archive.file_name(), text.take_size(take)));
        }
        if !combination.lacks.is_empty() {
            show(say!(text, "plan-lacks", components = text.components(&combination.lacks)));
        }
        text.vouchers(combination).into_iter().for_each(&show);
        show(text.download_size(combination));
    }

    pub(super) fn plan_json(
        &self,
        need: Option<&Need>,
        combination: Option<&Combination>,
        obstacles: &[Finding],
    ) -> Value {
        let download = |archive: &Archive| {
            json!({"name": archive.file_name(), "size": archive.size, "sha256": archive.sha256,
                "source": archive.source, "path": archive.path, "hash_from": archive.voucher})
        };
        let cudnn = combination
            .map_or(need.and_then(|need| need.cudnn.as_ref()), |found| found.cudnn.as_ref());
        let reused =
            combination.iter().flat_map(|found| &found.reused).flat_map(|reuse| &reuse.files);
        json!({
            "possible": combination.is_some(),
            "command": need.and_then(|need| need.command.as_deref()).or(obstacles.iter().find_map(Finding::command)),
            "causes": causes(obstacles),
            "findings": self.console.findings_json(obstacles),
            "framework": need.map(|need| &need.framework),
            "cuda": combination.map(|found| &found.cuda).or(need.map(|need| &need.cuda)),
            "cudnn": cudnn.map(|version| version.shortened(2)),
            "built_with": need.map(|need| json!({"cuda": need.cuda, "cudnn": need.cudnn})),
            "libraries": need.iter().flat_map(|need| &need.libraries).map(|library| &library.file).collect::<Vec<_>>(),
            "downloads": combination.iter().flat_map(|found| found.downloads()).map(download).collect::<Vec<_>>(),
            "download_bytes": combination.map(Combination::download_bytes),
            "reused": reused.map(|file| &file.path).collect::<Vec<_>>(),
            "lacks": combination.map_or(&[][..], |found| &found.lacks),
            "cautions": self.console.findings_json(combination.map_or(&[], |found| &found.cautions)),
        })
    }
}

impl Terminal {
    pub(super) fn show_repair(&self, repair: &Repair, show: impl Fn(String)) {
        show(self.text().of("mend-kind", &repair.kind).text);
        self.text().repair_changes(repair).iter().for_each(|change| show(format!("  {change}")));
    }

    pub(super) fn repair_json(&self, repair: &Repair) -> Value {
        merged(
            &repair.kind,
            json!({"message": self.text().of("mend-kind", &repair.kind).text, "changes": self.text().repair_changes(repair),
 "build": repair.packages.as_ref().and_then(PackageWork::build).map(|(_, build)| build),
 "packages": repair.packages.as_ref().map(PackageWork::planned).unwrap_or_default()}),
        )
    }
}

impl Terminal {
    pub(super) fn show_licences(&self, components: &[Component]) {
        self.console.tell(say!(self.text(), "plan-licences"));
        for (_, link) in self.engine.catalog.licences(components) {
            self.console.tell(format!("  {link}"));
        }
    }
}
