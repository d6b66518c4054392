//! `fix` and `install`: show the plan, ask, and do the whole job.

use std::path::Path;

use serde_json::{Value, json};

use super::arguments::SetOptions;
use super::check::nothing_ran;
use super::console::merged;
use super::{ALL_WELL, PROBLEM, Terminal, chosen};
use crate::check::Verdict;
use crate::diagnose::judge_driver;
use crate::error::{Error, Result, shown};
use crate::files;
use crate::install::store;
use crate::job::{Destination, Job, Order};
use crate::machine::{DriverState, Environment, Machine, Scope};
use crate::plan::{Need, Plan};
use crate::text::{say, size};
use crate::version::Version;

impl Terminal {
    pub(super) fn fix(
        &self,
        python: Option<&Path>,
        cuda: Option<&str>,
        options: SetOptions,
    ) -> Result<u8> {
        let release = cuda.map(str::parse).transpose()?;
        let machine = self.look(python)?;
        let environment = chosen(&machine, python)?;
        let framework = environment
            .framework
            .as_ref()
            .ok_or(Error::NoFramework { path: shown(&environment.root) })?;
        match Need::of_installed(&self.job.catalog, machine.os, framework) {
            Ok(need) => self.carry_out(&machine, need, Some(environment), release, options),
            Err(finding) => Ok(self.impossible(None, &[finding], nothing_ran())),
        }
    }

    pub(super) fn install(
        &self,
        cuda: &str,
        cudnn: Option<&str>,
        options: SetOptions,
    ) -> Result<u8> {
        let cudnn = cudnn.map(str::parse).transpose()?;
        let need = Need::of_release(
            &self.job.catalog,
            crate::os::Os::HOST,
            &cuda.parse()?,
            cudnn.as_ref(),
        )?;
        self.carry_out(&self.job.look(Scope::NoPython, &self.progress)?, need, None, None, options)
    }

    fn carry_out(
        &self,
        machine: &Machine,
        need: Need,
        environment: Option<&Environment>,
        release: Option<Version>,
        options: SetOptions,
    ) -> Result<u8> {
        let (text, progress) = (self.text(), &self.progress);
        let mut job = self.job.clone();
        job.sources.folders = options.from;
        let destination = match (options.to, options.store) {
            (Some(folder), _) => Destination::Exactly(files::absolute(&folder)),
            (None, store) => Destination::Store(
                store.map_or_else(|| job.home.default_store(), |s| files::absolute(&s)),
            ),
        };
        let order = Order { need, environment: environment.cloned(), destination };
        let stock = job.stock(progress)?;
        let mut matching = job.matching(machine, &order, &stock.supply);
        if let Some(release) = release.map(|release| release.shortened(2)) {
            matching.narrow(&release);
        }
        let Some(combination) = matching.combinations.first() else {
            let shortage = job.shortage(machine, &order, &stock);
            return shortage.map_or_else(
                || Ok(self.impossible(Some(&order.need), &matching.obstacles, nothing_ran())),
                Err,
            );
        };

        let plan = job.plan(&order, combination);
        for damaged in &stock.damaged {
            self.console.note(text.error(damaged).text);
        }
        self.show_plan(&job, machine, &plan)?;
        if options.dry_run {
            self.console.document(merged(&self.outcome_json(&plan, false), nothing_ran()));
            return Ok(ALL_WELL);
        }
        self.console.confirm(
            &if plan.set.is_some() { say!(text, "ask-licences") } else { say!(text, "ask-go-on") },
            options.yes,
        )?;

        let journal = job.journal(progress)?;
        let gathered = job.gather(machine, &order, &stock, combination, progress)?;
        let entry = job.install(&journal, &order, &gathered, progress)?;
        drop(journal);
        let changes = entry
            .as_ref()
            .map_or_else(|| vec![say!(text, "changed-nothing")], |entry| text.changes(entry));
        self.console.line(format!("\n{}\n", changes.join("\n")));
        if gathered.plan.combination.lacks != combination.lacks {
            self.console.line(say!(
                text,
                "plan-lacks",
                components = text.components(&gathered.plan.combination.lacks)
            ));
        }

        let (machine, report) = job.check_plan(&order, &gathered.plan, progress)?;
        self.show_verdict(&report);
        self.console.line(if environment.is_some() {
            say!(text, "after-fix")
        } else {
            say!(text, "after-install")
        });
        self.console.document(merged(
            &self.outcome_json(&gathered.plan, entry.is_some()),
            self.report_json(&report),
        ));
        // A set for another machine, or for no framework, needs no GPU here.
        let needs_no_gpu = environment.is_none() || machine.driver.state == DriverState::StandIn;
        Ok(match report.verdict {
            Verdict::Pass => ALL_WELL,
            Verdict::NotRun if needs_no_gpu => ALL_WELL,
            Verdict::NotRun | Verdict::Fail => PROBLEM,
        })
    }

    fn show_plan(&self, job: &Job, machine: &Machine, plan: &Plan) -> Result<()> {
        let (text, tell) = (self.text(), |line: String| self.console.tell(line));
        if let Some(finding) = judge_driver(machine) {
            tell(say!(text, "plan-caution", caution = text.finding(&finding).text));
        }
        self.show_combination(&plan.need, &plan.combination, tell);
        if let Some(root) = &plan.environment {
            tell(say!(text, "plan-environment", path = shown(root)));
        }
        if let Some(set) = &plan.set {
            store::ensure_usable(set)?;
            let room = job.room(plan);
            let free = room.free_bytes.map_or("?".into(), size);
            tell(say!(
                text,
                "plan-destination",
                path = shown(set),
                needed = size(room.needed_bytes),
                free = free
            ));
            tell(say!(text, "plan-licences"));
            job.catalog
                .licences(&plan.combination.taken())
                .iter()
                .for_each(|(_, link)| tell(format!("  {link}")));
        }
        Ok(())
    }

    fn outcome_json(&self, plan: &Plan, changed: bool) -> Value {
        let more = json!({"set": plan.set.as_ref().or(plan.existing.as_ref()), "environment": plan.environment, "changed": changed});
        merged(&self.plan_json(Some(&plan.need), Some(&plan.combination), &[]), more)
    }
}
