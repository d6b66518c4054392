//! The steps of a repair beside the libraries, `create` and `clean`.

use std::path::Path;

use serde_json::{Value, json};

use super::arguments::{RepairOptions, SetOptions};
use super::console::merged;
use super::{ALL_WELL, Terminal};
use crate::error::{Error, Result, shown};
use crate::install::journal::Transaction;
use crate::job::Repair;
use crate::machine::{Environment, Scope};
use crate::plan::{Mend, MendKind};
use crate::text::{say, size};

impl RepairOptions {
    pub(super) fn wants(&self, mend: &Mend) -> bool {
        match mend.kind {
            MendKind::Libraries => false,
            MendKind::Merge { .. } => self.merge,
            MendKind::Profiling => self.profiling,
            MendKind::AllPrograms | MendKind::AllProgramsOutranked { .. } => self.all_programs,
            MendKind::Packages | MendKind::PartRivals => !self.keep_packages,
            MendKind::MoveAside => !self.keep_files,
            _ => !mend.is_optional(),
        }
    }
}

impl Terminal {
    pub(super) fn show_mend(&self, mend: &Mend, show: impl Fn(String)) {
        show(self.text().of("mend-kind", &mend.kind).text);
        self.text().mend_changes(mend).iter().for_each(|change| show(format!("  {change}")));
    }

    pub(super) fn mend_json(&self, mend: &Mend) -> Value {
        merged(
            &mend.kind,
            json!({"message": self.text().of("mend-kind", &mend.kind).text, "changes": self.text().mend_changes(mend)}),
        )
    }

    /// Runs after the wiring, on a new snapshot. A step that fails is reported, and costs no other.
    pub(super) fn mend_the_rest(
        &self,
        transaction: &mut Transaction,
        environment: &Environment,
        options: &RepairOptions,
    ) -> Result<Vec<Error>> {
        let machine = self.job.look(Scope::Only(environment.location()), &self.progress)?;
        let repair = machine
            .environments
            .first()
            .map(|fresh| self.job.repair(&machine, fresh))
            .unwrap_or_default();
        let mut failures = Vec::new();
        for mend in repair.mends.iter().filter(|mend| options.wants(mend) && repair.is_ready(mend))
        {
            if mend.is_optional() {
                self.console.note(self.text().of("mend-kind", &mend.kind).text);
            }
            match self.job.mend_within(transaction, mend, &self.progress) {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                outcome => failures.extend(outcome.err()),
            }
        }
        Ok(failures)
    }

    /// The ways out for an environment that no library can help. True if one was taken.
    pub(super) fn replace_framework(
        &self,
        environment: &Environment,
        repair: &Repair,
        asked: bool,
        options: &SetOptions,
    ) -> Result<bool> {
        let text = self.text();
        let Some(mend) = repair.mends.iter().find(|mend| mend.kind == MendKind::ReplaceFramework)
        else {
            self.console.note(say!(text, "way-out-create"));
            return Ok(false);
        };
        self.show_mend(mend, |line| self.console.note(line));
        if !asked || options.dry_run {
            self.console.note(format!(
                "{}\n{}",
                say!(text, "way-out-replace"),
                say!(text, "way-out-create")
            ));
            return Ok(false);
        }
        self.console.confirm(&say!(text, "ask-go-on"), options.yes)?;
        self.job
            .mend(&self.job.journal(&self.progress)?, &environment.root, mend, &self.progress)
            .map(|_| true)
    }

    /// The one thing left to do for an environment that no library can help.
    pub(super) fn unwire(
        &self,
        environment: &Environment,
        repair: &Repair,
        options: &SetOptions,
    ) -> Result<()> {
        for mend in repair.mends.iter().filter(|mend| mend.kind == MendKind::Unwire) {
            self.show_mend(mend, |line| self.console.note(line));
            if !options.dry_run {
                self.console.confirm(&say!(self.text(), "ask-go-on"), options.yes)?;
                self.job.mend(
                    &self.job.journal(&self.progress)?,
                    &environment.root,
                    mend,
                    &self.progress,
                )?;
            }
        }
        Ok(())
    }

    pub(super) fn create(
        &self,
        folder: Option<&Path>,
        jupyter: bool,
        options: SetOptions,
    ) -> Result<u8> {
        let (text, machine) = (self.text(), self.look(None)?);
        let mend = self.job.new_environment(&machine, folder, jupyter)?;
        let path = mend.steps.first().map(|step| step.path().to_owned()).unwrap_or_default();
        self.show_mend(&mend, |line| self.console.tell(line));
        if options.dry_run {
            self.console.document(json!({"repairs": [self.mend_json(&mend)]}));
            return Ok(ALL_WELL);
        }
        self.console.confirm(&say!(text, "ask-go-on"), options.yes)?;
        self.job.mend(&self.job.journal(&self.progress)?, &path, &mend, &self.progress)?;
        let status = self.fix(Some(&path), None, options, &RepairOptions::default());
        self.console.tell(say!(
            text,
            "pick-interpreter",
            path = shown(Environment::open(&path)?.location())
        ));
        status
    }

    /// With no item named it only lists; `--yes` alone tidies PATH, which loses nothing.
    pub(super) fn clean(&self, items: &[String], yes: bool) -> Result<u8> {
        let (text, cleaning) = (self.text(), self.job.cleaning(&self.progress)?);
        if let Some(name) =
            items.iter().find(|name| !cleaning.offers.iter().any(|(offered, _)| offered == *name))
        {
            return Err(Error::UnknownOffer { name: name.chars().take(100).collect() });
        }
        let is_picked =
            |name: &String| items.contains(name) || items.is_empty() && yes && name == "path";
        for toolkit in &cleaning.toolkits {
            self.console.tell(format!(
                "CUDA {}  {}  {}",
                toolkit.release,
                size(toolkit.size),
                shown(&toolkit.path)
            ));
            toolkit.used_by.iter().for_each(|root| {
                self.console.tell(format!("  {}", say!(text, "list-used-by", path = shown(root))))
            });
        }
        for (name, mend) in
            cleaning.offers.iter().filter(|(name, _)| items.is_empty() || is_picked(name))
        {
            self.console.tell(format!("\n[{name}]"));
            self.show_mend(mend, |line| self.console.tell(line));
        }
        let picked: Vec<_> =
            cleaning.offers.iter().map(|(name, _)| name.clone()).filter(is_picked).collect();
        if picked.is_empty() {
            self.console.line(if cleaning.offers.is_empty() {
                say!(text, "clean-nothing")
            } else {
                say!(text, "clean-how")
            });
        } else {
            self.console.confirm(&say!(text, "ask-go-on"), yes)?;
            self.job.clean(&self.job.journal(&self.progress)?, &picked, &self.progress)?;
            self.console.line(say!(text, "clean-done"));
        }
        let offers: Vec<_> = cleaning
            .offers
            .iter()
            .map(|(name, mend)| merged(&self.mend_json(mend), json!({"item": name})))
            .collect();
        self.console
            .document(json!({"toolkits": cleaning.toolkits, "items": offers, "cleaned": picked}));
        Ok(ALL_WELL)
    }
}
