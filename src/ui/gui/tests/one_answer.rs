//! The terminal and the window show one plan, carry out only that, and undo it as one.

use serde_json::{Value, json};

use super::Person;
use super::kit::{self, World};
use crate::engine::plan::Plan;
use crate::ui::gui::intent::{Intent, Page, Selection};
use crate::ui::text::Language;

impl Person {
    fn plan(&self) -> &Plan {
        &self.harness.state().session.planning.proposal.as_ref().unwrap().plan
    }

    /// The main set's release, cuDNN and archives.
    fn answer(&self) -> Value {
        let combination = &self.plan().sets[0].combination;
        let files: Vec<_> = combination.downloads().map(|archive| archive.file_name()).collect();
        json!([combination.cuda, combination.cudnn.as_ref().map(|v| v.shortened(2)), files])
    }
}

fn answer(document: &Value) -> Value {
    let files = document["downloads"].as_array().unwrap().iter().map(|file| &file["name"]);
    json!([document["cuda"], document["cudnn"], files.collect::<Vec<_>>()])
}

#[test]
fn plan_fix_and_the_window_give_one_answer() {
    let world = World::new();
    let mut person = Person::opens(&world, Language::English);
    person.reaches_match(&world);
    assert_eq!(answer(&world.fix(&["--dry-run"]).json), person.answer());
    assert_eq!(
        answer(&world.run(&["plan", "--framework", "tensorflow==2.10.0"]).json),
        person.answer()
    );
    for name in ["torch", "ctranslate2", "onnxruntime-gpu==1.20.2", "cupy-cuda12x"] {
        let wizard = person.harness.state_mut();
        wizard.apply(Intent::Select(Selection::Framework(name.into())));
        wizard.apply(Intent::Go(Page::Match));
        assert_eq!(
            answer(&world.run(&["plan", "--framework", name]).json),
            person.answer(),
            "{name}"
        );
    }
}

#[test]
fn two_sets_are_one_entry_and_one_undo_in_both_views() {
    let world = World::with_two_cudas();
    let before = kit::tree(&world.path("env"));
    let changes = |number: usize| {
        let entries = world.run(&["history"]).json["entries"].take();
        assert_eq!(entries.as_array().unwrap().len(), number);
        entries[number - 1]["changes"].clone()
    };
    let mut person = Person::opens(&world, Language::English);
    person.reaches_match(&world);
    person.sees("ctranslate2 4.6.3 takes any CUDA 12");
    assert_eq!(person.plan().sets.len(), 2);
    person.downloads();
    person.waits(|wizard| wizard.session.applying.question.is_some());
    person.clicks("match-download");
    person.waits(|wizard| wizard.screens.check.report.is_some());
    assert_eq!(world.run(&["doctor", "--python", "env"]).json["findings"], json!([]));
    let in_the_window = changes(1);
    person.clicks("step-history");
    person.undoes();
    person.waits(|wizard| !wizard.is_busy());
    assert_eq!(kit::tree(&world.path("env")), before);

    assert_eq!(world.fix(&[]).status, 0);
    assert_eq!(changes(2), in_the_window);
}

#[test]
fn an_environment_that_changed_while_the_plan_was_open_gets_a_new_plan() {
    let world = World::new();
    let mut person = Person::opens(&world, Language::English);
    person.reaches_match(&world);
    world.package("env", "numpy", "numpy-1.26.4");
    person.downloads();
    person
        .waits(|wizard| wizard.session.overlay.is_some() && !wizard.session.planning.is_running());
    person.sees("has changed since the plan was made");
    assert!(!world.path("home/journal").exists());
    person.clicks("ok");
    person.downloads();
    person.waits(|wizard| wizard.screens.check.report.is_some());
}

#[test]
fn another_release_than_the_accepted_one_waits_for_a_yes() {
    let world = World::new();
    let mut person = Person::opens(&world, Language::English);
    person.reaches_match(&world);
    person.sees("cuDNN 8.9");
    for (button, is_made) in [("cancel", false), ("match-download", true)] {
        person.clicks("match-download");
        person.waits(|wizard| wizard.session.applying.question.is_some());
        person.sees("cuDNN 8.2");
        assert!(!world.path("home/sets").exists());
        person.clicks(button);
        person.waits(|wizard| !wizard.is_busy() && !wizard.session.planning.is_running());
        assert_eq!(world.path("home/sets/cuda-11.8-cudnn-8.2").exists(), is_made);
    }
}
