//! The machine and the person's choice on it, for the Driver and Framework screens and all after them.

use std::cell::OnceCell;
use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::os::Os;
use crate::check::stage::Stage;
use crate::cuda::need::Need;
use crate::diagnose::finding::Finding;
use crate::diagnose::{
    Diagnosis, Link, after_check, chain, diagnose, judge_driver, outdated_driver,
};
use crate::engine::propose::Options;
use crate::engine::support::PastCheck;
use crate::framework::choices::Span;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::machine::subjects::subjects;
use crate::machine::survey::Scope;
use crate::ui::gui::command::Choice;
use crate::ui::gui::task::{self, Task};
use crate::ui::gui::wizard::Wizard;

#[derive(Default)]
pub struct Survey {
    /// `None` until the first look has ended.
    pub machine: Option<Machine>,
    pub choice: Option<Choice>,
    /// The path that is typed on the Framework screen.
    pub path: String,
    pub looking: Option<Task<Machine>>,
    pub opening: Option<Task<Option<Environment>>>,
    /// What is being opened, if it may be no environment at all.
    pub unplaced: Option<PathBuf>,
    /// Whether the person, or their log, has made the choice.
    pub is_picked: bool,
    /// How many environments have a problem of their own.
    pub troubled: usize,
    /// Of the chosen one.
    pub diagnosis: Diagnosis,
    pub has_a_plan: bool,
    /// Why no GPU answers.
    pub trouble: Option<Finding>,
    pub outdated_driver: Option<Finding>,
    /// For each environment, each framework's title and need.
    pub needs: Vec<Vec<(String, Result<Need, Finding>)>>,
    /// Which releases this machine can run. Filled when they are first shown.
    pub spans: OnceCell<Vec<Span>>,
    /// From the GPU to the chosen framework, by their files.
    pub chain: Vec<Link>,
    /// The chosen environment's, unless it is outdated.
    pub last_check: Option<PastCheck>,
}

impl Survey {
    pub fn last_stages(&self) -> &[Stage] {
        self.last_check.as_ref().map_or(&[], |check| &check.stages)
    }

    /// The chain, with what the last check has shown.
    pub fn links(&self) -> Vec<Link> {
        after_check(self.chain.clone(), self.last_stages())
    }

    pub fn chosen_index(&self) -> Option<usize> {
        match self.choice {
            Some(Choice::Environment(index)) => Some(index),
            _ => None,
        }
    }

    pub fn environment(&self) -> Option<&Environment> {
        self.machine.as_ref()?.environments.get(self.chosen_index()?)
    }
}

impl Wizard {
    pub fn look_again(&mut self) {
        let (path, looking) = (
            std::mem::take(&mut self.survey.path),
            self.start(|engine, progress| {
                engine.recover(progress);
                engine.look(Scope::All, progress)
            }),
        );
        (self.survey, self.matching.proposal) =
            (Survey { path, looking, ..Survey::default() }, None);
    }

    pub fn set_machine(&mut self, machine: Machine, choice: Option<Choice>) {
        let (catalog, survey) = (&*self.engine.catalog, &mut self.survey);
        let needs_of = |environment: &Environment| -> Vec<_> {
            let need = |found| Need::of_installed(catalog, &machine, environment, found);
            environment.frameworks().map(|found| (found.title(), need(found))).collect()
        };
        survey.needs = machine.environments.iter().map(needs_of).collect();
        survey.trouble = judge_driver(catalog, &machine);
        survey.outdated_driver = outdated_driver(catalog, &machine);
        (survey.machine, survey.spans) = (Some(machine), OnceCell::new());
        self.choose(choice);
    }

    pub fn choose(&mut self, choice: Option<Choice>) {
        if self.survey.choice != choice {
            self.matching.options = Options::default();
        }
        self.survey.choice = choice;
        let (Some(machine), environment) = (&self.survey.machine, self.survey.environment()) else {
            return;
        };
        let (has_a_plan, diagnosis) = match environment {
            Some(found) => {
                let remedies = self.engine.remedies(machine, found);
                (remedies.has_a_plan, remedies.diagnosis)
            }
            None => (false, diagnose(&self.engine.catalog, machine, None)),
        };
        let past = self.engine.past_work(machine, environment);
        let last_check = past.last_of(machine, environment).cloned();
        (self.survey.chain, self.survey.diagnosis, self.survey.has_a_plan) =
            (chain(machine, environment, &diagnosis), diagnosis, has_a_plan);
        self.survey.last_check = last_check;
    }

    /// Adds an environment to the list, or renews it there, and chooses it.
    pub fn adopt(&mut self, environment: Environment) {
        let Some(mut machine) = self.survey.machine.take() else { return };
        let index = put(&mut machine.environments, environment);
        crate::machine::kernels::record(&mut machine);
        self.set_machine(machine, Some(Choice::Environment(index)));
    }

    /// Takes over a snapshot of some environments, and keeps the others.
    pub fn refresh(&mut self, mut fresh: Machine) {
        let chosen = self.survey.environment().map(|found| found.root.clone());
        let mut known = self.survey.machine.take().map(|old| old.environments).unwrap_or_default();
        known.retain(|found| found.site_packages.exists());
        fresh.environments.drain(..).for_each(|renewed| _ = put(&mut known, renewed));
        let choice = match chosen {
            Some(root) => {
                known.iter().position(|found| found.root == root).map(Choice::Environment)
            }
            None => self.survey.choice.clone(),
        };
        self.set_machine(Machine { environments: known, ..fresh }, choice);
    }

    /// Chooses the environment that is likeliest to be the one in trouble.
    pub fn take_look(&mut self, machine: Machine) {
        let catalog = &self.engine.catalog;
        let (likeliest, driver) =
            (self.engine.likeliest(&machine), judge_driver(catalog, &machine));
        let mut troubled = subjects(catalog, &machine);
        let past = self.engine.past_work(&machine, None);
        troubled.retain(|found| {
            let mut own = past.checks.iter().filter(|check| check.subject.is_of(&machine, found));
            let findings = diagnose(catalog, &machine, Some(found)).findings;
            findings.iter().any(|finding| Some(finding) != driver.as_ref())
                || driver.is_none() && own.any(PastCheck::has_failed)
        });
        let is_likely = |found: &&&Environment| likeliest.iter().any(|one| one.root == found.root);
        let best = troubled.iter().find(is_likely).or(troubled.first()).or(likeliest.first());
        let index =
            best.and_then(|best| machine.environments.iter().position(|one| one.root == best.root));
        (self.survey.troubled, self.survey.is_picked) = (troubled.len(), false);
        self.set_machine(machine, index.map(Choice::Environment));
        self.choose_from_log();
    }

    pub fn collect_survey(&mut self) -> Result<()> {
        if let Some(machine) = task::poll(&mut self.survey.looking, drop).transpose()? {
            self.take_look(machine);
        }
        // What is dropped before the look has ended waits for it.
        let opening =
            self.survey.machine.as_ref().and_then(|_| task::poll(&mut self.survey.opening, drop));
        let Some(opened) = opening.transpose()? else { return Ok(()) };
        match (opened, self.survey.unplaced.take()) {
            (Some(environment), _) => {
                self.forget_brought();
                self.adopt(environment);
                self.survey.is_picked = true;
            }
            (None, path) => path.into_iter().for_each(|path| self.take_unplaced(path)),
        }
        Ok(())
    }
}

fn put(known: &mut Vec<Environment>, environment: Environment) -> usize {
    let index = known.iter().position(|other| Os::HOST.same_path(&other.root, &environment.root));
    let index = index.unwrap_or(known.len());
    known.splice(index..known.len().min(index + 1), [environment]);
    index
}
