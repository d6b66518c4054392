//! What the person can decide about a framework's build: where it comes from, and its companions.

use eframe::egui::Ui;

use crate::install::change::PackageWork;
use crate::ui::gui::command::{Command, Dialog};
use crate::ui::gui::state::matching::MatchCommand;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{Message, say};

/// Once the indexes have answered.
pub fn choices(ui: &mut Ui, wizard: &Wizard, work: &PackageWork, commands: &mut Vec<Command>) {
    let (text, Some(answer)) = (&wizard.text, &work.plan) else { return };
    let unfit: Vec<_> = match answer {
        Ok(plan) => {
            plan.unfit.iter().for_each(|unfit| {
                ui.notice(Mark::Warning, &Message { text: text.unfit(unfit), next: None })
            });
            plan.unfit.iter().map(|unfit| unfit.package.clone()).collect()
        }
        Err(error) => error.unfit_companions().to_vec(),
    };
    ui.horizontal_wrapped(|ui| {
        let mut offer =
            |label: String, command| commands.extend(ui.button(label).clicked().then_some(command));
        if !unfit.is_empty() {
            let label = say!(text, "build-without", packages = text.list(&unfit));
            offer(label, Command::Match(MatchCommand::Without(unfit.clone())));
        } else if answer.is_err() {
            offer(say!(text, "try-again"), Command::Match(MatchCommand::AskAgain));
        }
        if !unfit.is_empty() || answer.is_err() {
            offer(say!(text, "build-own-wheels"), Command::Browse(Dialog::Archives));
        }
    });
    if !wizard.engine.sources.offline && unfit.is_empty() {
        mirrors(ui, wizard, commands);
    }
}

fn mirrors(ui: &mut Ui, wizard: &Wizard, commands: &mut Vec<Command>) {
    let (text, Some(source)) = (&wizard.text, wizard.engine.build_source()) else { return };
    let chosen = wizard.settings.saved.mirrors.get(&source.name).cloned().unwrap_or_default();
    let named = source.mirrors.iter().map(|(name, address)| {
        (text.format(&format!("mirror-{name}"), None, &[]).unwrap_or(name.clone()), address.clone())
    });
    ui.horizontal_wrapped(|ui| {
        ui.weak(say!(text, "build-from"));
        for (label, address) in
            [(say!(text, "build-from-origin"), String::new())].into_iter().chain(named)
        {
            let picked = ui.pick(address == chosen, &label);
            commands.extend(picked.then_some(Command::Match(MatchCommand::BuildsFrom(address))));
        }
    });
}
