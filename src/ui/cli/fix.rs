//! `fix`, `install` and `create`: show the engine's plan, ask, and tell how it ended.

use std::io::IsTerminal;
use std::path::Path;

use serde_json::{Value, json};

use super::arguments::{RepairOptions, SetOptions};
use super::check::nothing_ran;
use super::console::merged;
use super::{ALL_WELL, PROBLEM, Terminal};
use crate::base::error::{Result, shown};
use crate::base::files;
use crate::catalog::component::Component;
use crate::check::report::Verdict;
use crate::diagnose::finding::{Finding, PythonFinding};
use crate::diagnose::{Diagnosis, diagnose, judge_driver};
use crate::engine::Engine;
use crate::engine::carry_out::{Approval, Outcome};
use crate::engine::error::TaskError;
use crate::engine::plan::{Plan, SetPlan};
use crate::engine::propose::{Goal, Offer, Options, Proposal};
use crate::engine::stock::Stock;
use crate::framework::harmless::warnings;
use crate::machine::snapshot::Machine;
use crate::machine::survey::Scope;
use crate::python::requirement::normal_name;
use crate::repair::kind::{Repair, RepairKind, Topic};
use crate::ui::text::{say, size};

impl SetOptions {
    fn wishes(&self) -> Options {
        Options { folder: self.to.as_deref().map(files::absolute), ..Options::default() }
    }
}

impl RepairOptions {
    fn toggled(&self) -> Vec<Topic> {
        let flags = [
            (self.keep_packages, Topic::Packages),
            (self.keep_packages, Topic::Builds),
            (self.no_constraint, Topic::Constraint),
            (self.keep_files, Topic::Files),
            (self.replace_framework, Topic::ReplaceFramework),
            (self.merge, Topic::Merge),
            (self.profiling, Topic::Profiling),
            (self.all_programs, Topic::AllPrograms),
        ];
        flags.into_iter().filter_map(|(is_given, topic)| is_given.then_some(topic)).collect()
    }
}

impl Terminal {
    pub(super) fn fix(
        &self,
        python: Option<&Path>,
        cuda: Option<&str>,
        options: &SetOptions,
        repairs: &RepairOptions,
    ) -> Result<u8> {
        let release = cuda.map(str::parse).transpose()?;
        let machine = self.engine.look_at(python, &self.progress)?;
        let environment =
            self.engine.chosen(&machine, python.is_some())?.ok_or(TaskError::NoEnvironment)?;
        let wishes = Options {
            release,
            toggled: repairs.toggled(),
            without: repairs.without.iter().map(|name| normal_name(name)).collect(),
            ..options.wishes()
        };
        self.pursue(&machine, Goal::Environment(environment), &wishes, options)
    }

    pub(super) fn install(
        &self,
        cuda: &str,
        cudnn: Option<&str>,
        nvcc: bool,
        options: &SetOptions,
    ) -> Result<u8> {
        let (cuda, cudnn) = (cuda.parse()?, cudnn.map(str::parse).transpose()?);
        let mut wishes = options.wishes();
        wishes.left_out.retain(|extra| !(nvcc && *extra == Component::Nvcc));
        let machine = self.engine.look(Scope::NoPython, &self.progress)?;
        self.pursue(
            &machine,
            Goal::Release { cuda: &cuda, cudnn: cudnn.as_ref() },
            &wishes,
            options,
        )
    }

    pub(super) fn create(
        &self,
        folder: Option<&Path>,
        jupyter: bool,
        options: &SetOptions,
    ) -> Result<u8> {
        let (text, machine) = (self.text(), self.engine.look(Scope::All, &self.progress)?);
        let repair = self.engine.new_environment(&machine, folder, jupyter)?;
        let repair = self.engine.with_packages(&machine, repair, &self.progress)?;
        self.show_repair(&repair, |line| self.console.tell(line));
        if options.dry_run {
            self.console.document(json!({"repairs": [self.repair_json(&repair)]}));
            return Ok(ALL_WELL);
        }
        self.console.confirm(&say!(text, "ask-go-on"), options.yes)?;
        let (made, _) = self.engine.create(&repair, &self.progress)?;
        let status = self.fix(Some(&made.root), None, options, &RepairOptions::default());
        self.console.tell(say!(text, "pick-interpreter", path = shown(made.location())));
        status
    }

    fn pursue(
        &self,
        machine: &Machine,
        goal: Goal,
        wishes: &Options,
        options: &SetOptions,
    ) -> Result<u8> {
        let stock =
            self.engine.stock_with_index(machine, goal, wishes.release.as_ref(), &self.progress)?;
        let (text, (engine, stock)) = (self.text(), self.with_own_files(stock, options));
        let proposal = &engine.propose_in_full(machine, goal, wishes, &stock, &self.progress)?;
        self.show_trouble(proposal);
        if let Some(problem) = &proposal.problem {
            self.console.attach_wanted(proposal.wanted.clone());
            return Err(problem.clone());
        }
        self.show_plan(machine, proposal);
        let mut outcome = None;
        if !options.dry_run && !proposal.plan.is_empty() {
            let makes_a_set = proposal.plan.sets.iter().any(|plan| plan.set.is_some())
                || proposal.plan.brings_cuda();
            let question =
                if makes_a_set { say!(text, "ask-licences") } else { say!(text, "ask-go-on") };
            self.console.confirm(&question, options.yes)?;
            let consent = &|plan: &SetPlan| self.ask_again(plan, options.yes);
            let approval = Approval { machine, stock: &stock, proposal, consent };
            outcome = Some(engine.apply(approval, &self.progress).inspect_err(|error| {
                if error.is_want_of_files() {
                    self.console.attach_wanted(engine.still_wanted(machine, &stock, proposal));
                }
            })?);
        }
        // Another package may need libraries in turn.
        if let Some(Outcome { machine, entry: Some(_), failures, report: None, .. }) = &outcome
            && let Some(found) = machine.environments.first().filter(|_| failures.is_empty())
            && proposal
                .plan
                .repairs
                .iter()
                .any(|repair| matches!(repair.kind, RepairKind::OtherPackage { .. }))
        {
            let mut wishes = wishes.clone();
            wishes.toggled.retain(|topic| *topic != Topic::ReplaceFramework);
            return self.pursue(machine, Goal::Environment(found), &wishes, options);
        }
        let failures = outcome.iter().flat_map(|outcome| &outcome.failures);
        if !proposal.obstacles.is_empty() {
            let failures: Vec<_> =
                proposal.steps.iter().filter_map(Repair::failure).chain(failures).collect();
            failures.iter().for_each(|failure| self.console.message("", &text.error(failure)));
            let need = proposal.offers.first().map(|offer| &offer.order.need);
            let repairs: Vec<_> =
                proposal.plan.repairs.iter().map(|repair| self.repair_json(repair)).collect();
            let changed = outcome.as_ref().is_some_and(|outcome| outcome.entry.is_some());
            let failures = self.console.errors_json(failures);
            let work = json!({"repairs": repairs, "changed": changed, "failed_repairs": failures});
            return Ok(self.impossible(need, &proposal.obstacles, merged(&nothing_ran(), work)));
        }
        let Some(outcome) = outcome else {
            self.console.document(merged(&self.work_json(&proposal.plan, false), nothing_ran()));
            return Ok(ALL_WELL);
        };
        self.show_outcome(&proposal.plan, &outcome);
        Ok(if outcome.is_well() { ALL_WELL } else { PROBLEM })
    }

    /// Where only other libraries than the accepted ones can be had.
    pub(super) fn ask_again(&self, plan: &SetPlan, yes: bool) -> Result<()> {
        self.console.tell(say!(self.text(), "plan-changed"));
        self.show_combination(&plan.need, &plan.combination, |line| self.console.tell(line));
        match self.console.confirm(&say!(self.text(), "ask-go-on"), yes) {
            // A script that pipes in one "y" has nobody to ask, and means what `--yes` does.
            Err(error) if error.is_wrong_use() && !std::io::stdin().is_terminal() => Ok(()),
            answer => answer,
        }
    }

    pub(super) fn with_own_files(&self, mut stock: Stock, options: &SetOptions) -> (Engine, Stock) {
        let mut engine = self.engine.clone();
        engine.adopt(&mut stock);
        if options.trust_own_files {
            engine.trust(&mut stock);
        }
        stock.damaged.iter().for_each(|damaged| self.console.note(self.text().error(damaged).text));
        stock.unknown.iter().for_each(|(_, path)| {
            self.console.note(say!(self.text(), "own-file-unknown-flag", path = shown(path)))
        });
        (engine, stock)
    }

    /// What the plan is for, and the ways out where there is no plan.
    fn show_trouble(&self, proposal: &Proposal) {
        let (text, Diagnosis { findings, notes, .. }) = (self.text(), &proposal.diagnosis);
        if proposal.obstacles.is_empty() {
            let clashes = notes
                .iter()
                .filter(|note| matches!(note, Finding::Python(PythonFinding::CannotShare { .. })));
            let has_a_build = proposal.plan.repairs.iter().any(Repair::is_of_builds);
            let has_packages = proposal.plan.repairs.iter().any(|repair| repair.packages.is_some());
            let is_for_the_person = |finding: &&Finding| {
                let is_planned = has_a_build && finding.is_mended_by_a_build()
                    || has_packages && finding.is_off_pin();
                finding.command().is_some() && !is_planned
            };
            let commands = findings.iter().filter(is_for_the_person);
            clashes
                .chain(commands)
                .for_each(|finding| self.console.message("", &text.finding(finding)));
            let mendable = findings
                .iter()
                .filter(|finding| finding.is_mendable() && !is_for_the_person(finding));
            mendable.for_each(|finding| self.console.tell(text.finding(finding).text));
        }
        let is_a_way_out = |repair: &&Repair| {
            repair.topic() == Some(Topic::ReplaceFramework)
                && !proposal.plan.repairs.contains(repair)
                && repair.failure().is_none()
                && (repair.is_of_builds() || !proposal.obstacles.is_empty())
        };
        for repair in proposal.steps.iter().filter(is_a_way_out) {
            self.show_repair(repair, |line| self.console.note(line));
            self.console.note(say!(text, "way-out-replace"));
        }
        if proposal.wants_another_framework && !proposal.obstacles.is_empty() {
            self.console.note(say!(text, "way-out-create"));
        }
    }

    fn show_plan(&self, machine: &Machine, proposal: &Proposal) {
        let (text, tell) = (self.text(), |line: String| self.console.tell(line));
        if proposal.obstacles.is_empty() {
            if let Some(finding) = judge_driver(&self.engine.catalog, machine) {
                tell(say!(text, "plan-caution", caution = text.finding(&finding).text));
            }
            proposal.offers.iter().for_each(|offer| self.show_offer(offer));
        }
        proposal.plan.repairs.iter().for_each(|repair| self.show_repair(repair, tell));
        if proposal.plan.brings_cuda() && proposal.plan.sets.iter().all(|plan| plan.set.is_none()) {
            self.show_licences(&proposal.plan.taken());
        }
    }

    fn show_offer(&self, offer: &Offer) {
        let (text, tell) = (self.text(), |line: String| self.console.tell(line));
        let Some((plan, room)) = &offer.picked else {
            return self.show_findings(&offer.matching.obstacles);
        };
        self.show_combination(&plan.need, &plan.combination, tell);
        if let Some(root) = plan.environment_to_wire() {
            tell(say!(text, "plan-environment", path = shown(root)));
        }
        if let Some(set) = &plan.set {
            let (needed, free) =
                (size(room.needed_bytes), room.free_bytes.map_or("?".into(), size));
            tell(say!(text, "plan-destination", path = shown(set), needed = needed, free = free));
            self.show_licences(&plan.combination.taken());
        }
    }

    fn show_outcome(&self, accepted: &Plan, outcome: &Outcome) {
        let (text, Outcome { plan, entry, failures, machine, report }) = (self.text(), outcome);
        let Some(report) = report else { return };
        for (before, after) in accepted.sets.iter().zip(&plan.sets) {
            let lacks = &after.combination.lacks;
            if *lacks != before.combination.lacks {
                self.console.line(say!(text, "plan-lacks", components = text.components(lacks)));
            }
        }
        self.show_verdict(report);
        failures.iter().for_each(|failure| self.console.message("", &text.error(failure)));
        self.console.line(match (report.verdict, machine.environments.first()) {
            (Verdict::Fail, _) if entry.is_none() => String::new(),
            (Verdict::Fail, _) => say!(text, "after-failure"),
            (_, Some(found)) if found.program.is_some() => say!(text, "after-program"),
            (_, Some(_)) => say!(text, "after-fix"),
            (_, None) => say!(text, "after-install"),
        });
        let mended = machine.environments.first().filter(|_| report.verdict != Verdict::Fail);
        let harmless = mended.map_or_else(Vec::new, |found| {
            let notes = diagnose(&self.engine.catalog, machine, Some(found)).notes;
            warnings(&self.engine.catalog, machine.os, found, &notes)
        });
        if !harmless.is_empty() {
            self.console.line(format!(
                "{}\n  {}",
                say!(text, "harmless-about"),
                harmless.join("\n  ")
            ));
        }
        let more =
            json!({"failed_repairs": self.console.errors_json(failures), "harmless": harmless});
        let work = merged(&self.work_json(plan, entry.is_some()), more);
        self.console.document(merged(&work, self.report_json(report)));
    }

    fn work_json(&self, plan: &Plan, changed: bool) -> Value {
        let of_set = |set: &SetPlan| {
            merged(
                &self.plan_json(Some(&set.need), Some(&set.combination), &[]),
                json!({"set": set.folder()}),
            )
        };
        let main = plan.sets.first();
        let repairs: Vec<_> = plan.repairs.iter().map(|repair| self.repair_json(repair)).collect();
        let others: Vec<_> = plan.sets.iter().skip(1).map(of_set).collect();
        let environment = main.map(|set| &set.environment);
        let more = json!({"environment": environment, "repairs": repairs, "changed": changed, "other_sets": others});
        merged(&main.map(of_set), more)
    }
}
