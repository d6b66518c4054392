use eframe::egui::Ui;

use super::Footer;
use crate::base::error::shown;
use crate::base::os::Os;
use crate::engine::creation::Creation;
use crate::ui::gui::command::{Command, Dialog};
use crate::ui::gui::state::bundle::{Basis, BundleCommand, Form};
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{Message, Text, say};

pub fn show(ui: &mut Ui, wizard: &mut Wizard, commands: &mut Vec<Command>) {
    let text = wizard.text.clone();
    match &wizard.bundle.offer {
        _ if wizard.bundle.writing.is_some() => super::download::show(ui, wizard, commands),
        None => form(ui, &mut wizard.bundle.form, commands),
        Some(Err(obstacles)) => {
            obstacles.iter().for_each(|finding| ui.notice(Mark::Bad, &text.finding(finding)))
        }
        Some(Ok(offer)) => {
            if let Some(creation) = &offer.creation {
                ui.card(|ui| {
                    ui.bold(Text::creation(creation));
                    let lines = text
                        .creation_size(creation)
                        .into_iter()
                        .take(1)
                        .chain(text.remarks(&creation.draft.spec));
                    lines
                        .chain(text.package_cautions(creation.packages.planned()))
                        .for_each(|line| _ = ui.detail(line));
                });
            }
            ui.card(|ui| {
                ui.bold(Text::pair(&offer.combination));
                super::matching::about(ui, &offer.order.need, &offer.combination);
            });
            ui.copyable_as(
                &say!(text, "bundle-into", path = shown(&offer.folder)),
                &shown(&offer.folder),
            );
            for take in &offer.combination.takes {
                ui.row(take.archive.file_name(), text.take_size(take));
            }
            text.further(&offer.recipient).into_iter().for_each(|line| _ = ui.label(line));
            if !offer.recipient.packages.is_empty() {
                ui.label(say!(
                    text,
                    "changed-packages",
                    packages = text.list(&offer.recipient.packages)
                ));
            }
        }
    }
}

fn form(ui: &mut Ui, form: &mut Form, commands: &mut Vec<Command>) {
    let text = ui.text();
    ui.label(say!(text, "bundle-about"));
    ui.section(say!(text, "bundle-for"));
    ui.horizontal(|ui| {
        for (basis, label) in [
            (Basis::Name, say!(text, "bundle-by-name")),
            (Basis::Log, say!(text, "bundle-by-log")),
            (Basis::Project, say!(text, "bundle-by-project")),
        ] {
            commands.extend(
                ui.pick(form.basis == basis, &label)
                    .then_some(Command::Bundle(BundleCommand::Basis(basis))),
            );
        }
    });
    match form.basis {
        Basis::Log => commands.extend(ui.path_field(
            &say!(text, "bundle-log"),
            &mut form.log,
            Dialog::BundleLog,
        )),
        Basis::Project => commands.extend(ui.path_field(
            &say!(text, "create-project-folder"),
            &mut form.project,
            Dialog::BundleProject,
        )),
        Basis::Name => {
            _ = ui.field(
                &say!(text, "part-framework"),
                &say!(text, "bundle-framework-hint"),
                &mut form.requirement,
            )
        }
    }
    if form.basis != Basis::Log {
        ui.field(&say!(text, "part-driver"), &say!(text, "bundle-driver"), &mut form.driver);
        ui.field(&say!(text, "part-gpu"), &say!(text, "bundle-gpu"), &mut form.gpu);
    }
    if form.basis == Basis::Project && !form.addresses.is_empty() {
        ui.notice(
            Mark::Warning,
            &Message {
                text: say!(text, "recipe-addresses"),
                next: Some(form.addresses.join("\n")),
            },
        );
    }
    if form.basis == Basis::Name {
        ui.horizontal(|ui| {
            ui.caption(&say!(text, "bundle-system"));
            for os in [Os::Windows, Os::Linux] {
                commands.extend(
                    ui.pick(form.os == os, &format!("{os:?}"))
                        .then_some(Command::Bundle(BundleCommand::System(os))),
                );
            }
        });
    }
    ui.section(say!(text, "bundle-where"));
    commands.extend(ui.path_field(
        &say!(text, "bundle-folder"),
        &mut form.folder,
        Dialog::BundleFolder,
    ));
}

pub fn footer(wizard: &Wizard) -> Footer {
    let (text, state) = (&wizard.text, &wizard.bundle);
    let revise = [(say!(text, "bundle-revise"), Command::Bundle(BundleCommand::Revise))];
    match &state.offer {
        _ if state.writing.is_some() => Footer::cancel(wizard),
        None => {
            let subject = match state.form.basis {
                Basis::Name => &state.form.requirement,
                Basis::Log => &state.form.log,
                Basis::Project => &state.form.project,
            };
            let ready = state.planning.is_none()
                && [subject, &state.form.folder].iter().all(|field| !field.trim().is_empty());
            Footer::new(
                wizard.route.return_page,
                say!(text, "framework-next"),
                ready.then_some(Command::Bundle(BundleCommand::Plan)),
            )
        }
        Some(offer) => {
            let write = offer.as_ref().ok().map(|_| Command::Bundle(BundleCommand::Write));
            let footer = Footer::new(wizard.route.return_page, say!(text, "match-download"), write)
                .with(revise);
            footer.accepting(
                wizard,
                &offer
                    .iter()
                    .flat_map(|offer| {
                        offer.creation.as_ref().map_or_else(
                            || offer.recipient.taken(&offer.combination),
                            Creation::taken,
                        )
                    })
                    .collect::<Vec<_>>(),
            )
        }
    }
}
