//! PyTorch is mended by clicks alone.

use super::Person;
use super::kit::torch::Layout;
use super::kit::{World, tree};
use crate::ui::text::{Language, say};

impl Person {
    fn reaches_the_plan(&mut self) {
        self.plans_by("repair-plan");
        self.sees(&say!(self.session().text, "mend-kind-build", framework = "PyTorch"));
    }

    fn accepts(&mut self) {
        self.clicks("match-download");
        self.awaits_the_check();
    }
}

#[test]
fn a_cpu_build_is_mended_and_put_back_after_a_later_install_without_typing() {
    for language in Language::ALL {
        let world = World::with_cpu_torch(Layout::Simple);
        let mut person = Person::opens_on_its_environment(&world, language);
        person.pastes("AssertionError: Torch not compiled with CUDA enabled");
        person.reaches_the_plan();
        person.sees(&say!(person.session().text, "why-build-newest", build = "torch 2.3.1+cu121"));
        person.reads("mirror-aliyun");
        person.accepts();
        assert_eq!(person.click_count, 2);
        assert_eq!(world.build_of("torchvision"), "torchvision-0.18.1+cu121");
        assert!(world.path("env/cudafit-constraints.txt").exists());

        world.install_build("torch-2.4.0+cpu", None);
        world.server.state.lock().unwrap().files.clear();
        let mut person = Person::opens_on_its_environment(&world, language);
        person.plans_by("build-again");
        person.accepts();
        assert_eq!(world.build_of("torch"), "torch-2.3.1+cu121");
    }
}

#[test]
fn a_companion_without_a_build_is_named_before_the_download_and_can_be_let_go() {
    let world = World::with_cpu_torch(Layout::Flat);
    world.install_build("torch-2.3.1+cu131", None);
    world.install("flash_attn-2.6.3+cu131torch2.3", &["flash_attn/__init__.py"]);
    let before = tree(&world.path("env"));
    let mut person = Person::opens_on_its_environment(&world, Language::English);
    person.reaches_the_plan();
    person.sees("There is no build for torch 2.3.1+cu121 of: flash-attn");
    assert_eq!(tree(&world.path("env")), before);
    person.clicks_label("Remove flash-attn, and go on");
    person.awaits_the_plan();
    person.accepts();
    assert_eq!(
        ["torch", "flash_attn"].map(|name| world.build_of(name)),
        ["torch-2.3.1+cu121", "none"]
    );

    person.undoes();
    assert_eq!(tree(&world.path("env")), before);
}
