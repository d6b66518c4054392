use eframe::egui::accesskit::Role;
use egui_kittest::kittest::Queryable;

use super::Person;
use super::kit::{self, World};
use crate::gui::command::Page;
use crate::gui::overlay::Overlay;
use crate::text::Language;

impl Person {
    fn pastes(&mut self, text: &str) {
        let name = self.words("paste-here");
        self.harness.get_by_role_and_label(Role::MultilineTextInput, &name).focus();
        self.harness.run_steps(2);
        self.harness.event(eframe::egui::Event::Paste(text.to_owned()));
        self.waits(|wizard| wizard.repair.brought.is_some() && wizard.tasks.open.is_none());
    }

    fn starts_repair(&mut self) {
        self.harness
            .get_by_role_and_label(Role::RadioButton, &self.words("welcome-repair"))
            .click();
        self.harness.run_steps(2);
        self.clicks("welcome-start-repair");
    }

    fn presses_step(&mut self, key: &str) {
        self.clicks_label(&self.harness.state().text.format(key, Some("next"), &[]).unwrap());
    }
}

#[test]
fn from_a_pasted_error_to_a_repair_and_back_through_the_history() {
    for language in Language::ALL {
        let world = World::new();
        let before = kit::tree(&world.path("env"));
        let mut person = Person::opens(&world, language);
        person.starts_repair();
        let script = world.path("env/Lib/site-packages/tensorflow/__init__.py");
        person.pastes(&format!(
            "Could not load dynamic library 'cudart64_110.dll'; dlerror\n  File \"{}\"",
            script.display()
        ));
        person.sees(&person.words("cause-missing-library"));
        person.sees("CUDA 11");
        assert_eq!(person.harness.state().environment().unwrap().root, world.path("env"));

        person.clicks("driver-next");
        person.clicks("framework-diagnose");

        person.sees(&person.words("route-ends"));
        person.presses_step("mend-kind-libraries");
        person.waits(|wizard| wizard.page == Page::Match && wizard.tasks.stock.is_none());
        person.clicks("match-download");
        person.waits(|wizard| wizard.page == Page::Repair && !wizard.is_busy());
        person.sees(&person.words("doctor-healthy"));
        person.clicks("repair-check");
        person.waits(|wizard| wizard.work.report.is_some());

        person.clicks("step-clean");
        person.waits(|wizard| wizard.repair.cleaning.is_some());
        let (_, free) =
            person.harness.state().repair.cleaning.as_ref().unwrap().offers.last().unwrap().clone();
        person.clicks_label(&person.harness.state().text.of("mend-kind", &free.kind).text);
        person.clicks("clean-do");
        person.waits(|wizard| !wizard.is_busy());
        assert!(!world.path("home/cache").exists());

        let data = world.path("env/Lib/site-packages/_cudafit/tensorflow.json");
        kit::write(&data, std::fs::read_to_string(&data).unwrap().replace("2.10.0", "2.9.0"));
        person.clicks("step-history");
        person.clicks("history-undo");
        person.waits(|wizard| matches!(wizard.overlay, Some(Overlay::Overwrite { .. })));
        assert!(data.exists());
        person.clicks("history-overwrite");
        person.waits(|wizard| !wizard.is_busy());
        person.sees(&person.words("state-undone"));
        assert_eq!(kit::tree(&world.path("env")), before);
    }
}

#[test]
fn a_support_log_shows_its_senders_findings_and_other_text_is_not_guessed_at() {
    let world = World::new();
    world.run(&["report", "--python", "env", "-o", "log.txt"]);
    let mut person = Person::opens(&world, Language::English);
    person.starts_repair();
    person.pastes("KeyError: 'label'");
    person.sees("not recognised");
    person.types("paste-file", &world.path("log.txt"));
    person.waits(|wizard| wizard.repair.reading.is_none());
    person.sees("These libraries are not on this computer");
}

#[test]
fn a_step_can_be_skipped_and_without_a_framework_an_environment_is_offered() {
    let world = World::new();
    let mut person = Person::opens(&world, Language::Simplified);
    person.harness.state_mut().machine.as_mut().unwrap().tools = vec!["conda".into()];
    person.starts_repair();
    person.clicks("driver-next");
    person.clicks("framework-create");
    person.clicks("repair-jupyter");
    person.sees("conda create --yes");
    person.sees("ipykernel");

    person.clicks("back");
    person.types("framework-path", &world.path("env"));
    person.waits(|wizard| wizard.choice.is_some());
    person.clicks("framework-diagnose");
    person.clicks("repair-skip");
    person.sees(&person.words("repair-check"));
    assert!(!world.path("home/journal").exists());
}
