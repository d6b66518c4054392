//! The way to a new environment. The lab clicks through it with a real Python.

use super::Person;
use super::kit::torch::Layout;
use super::kit::{World, tree, write};
use super::scenes::{answer, planned_package};
use crate::engine::request::{Options, Request, Target, Wants};
use crate::home::settings::Subject;
use crate::install::source_package::{SourceCode, SourcePackage};
use crate::machine::environment::Environment;
use crate::resolve::order::PackagePlan;
use crate::ui::gui::intent::Page;
use crate::ui::gui::wizard::Wizard;
use crate::ui::text::{Language, say};

const FOLDER: &str = r"D:\cudafit\splats-env";

/// For a scene: the plan for a project of these files, before any index is asked.
pub fn drafted(wizard: &mut Wizard, files: &[(&str, &str)]) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| write(&folder.path().join(name), text));
    let subject = Subject::Project(folder.path().to_owned());
    let mut request = Request::new(Target::NewFolder(FOLDER.into()), Wants::Project(subject));
    (request.options.day, request.options.jupyter) =
        (Some(Options::day_of("2022-09-01").unwrap()), true);
    previewed(wizard, request);
}

pub fn previewed(Wizard { session, .. }: &mut Wizard, request: Request) {
    let machine = session.survey.machine.as_ref().unwrap();
    session.planning.plan = Some(session.engine().preview(machine, &request));
    session.planning.request = request;
    session.route.go(Page::Spec);
}

/// For a scene: once the indexes have answered. The sizes are made up.
pub fn planned(wizard: &mut Wizard) {
    drafted(wizard, &[("requirements.txt", "torch==1.12.1+cu116\nsklearn\ntorch-scatter==2.0.9")]);
    let packages = vec![
        planned_package("torch", None, "1.12.1+cu116", 2390),
        planned_package("scikit-learn", None, "1.1.2", 9),
    ];
    let code = SourceCode::Archive {
        file: "torch_scatter-2.0.9.tar.gz".into(),
        path: FOLDER.into(),
        unverified_by: None,
    };
    let source =
        SourcePackage { name: "torch-scatter".into(), version: None, code, compiles: true };
    answer(wizard, Ok(PackagePlan { packages, sources: vec![source], ..PackagePlan::default() }));
}

#[test]
fn a_project_with_two_lists_and_an_address_is_asked_about_and_then_mends_an_environment() {
    for language in Language::ALL {
        let world = World::with_cpu_torch(Layout::Simple);
        world.offer_wheel("einops-0.7.0", &["einops/__init__.py"], true);
        let theirs =
            format!("--extra-index-url {}/theirs\ntorch==2.3.1\neinops", world.server.address);
        write(&world.path("project/requirements.txt"), theirs);
        write(&world.path("project/environment.yml"), "dependencies: [pytorch=1.13]");
        let (before, mut person) = (tree(&world.path("project")), Person::opens(&world, language));
        let found =
            Environment::open(&person.session().engine().catalog, &world.path("env")).unwrap();
        let repair = say!(person.session().text, "create-mend", name = found.name());
        person.finds(|machine| machine.environments.push(found));
        person.drops(&world.path("project"));
        person.clicks("create-environment");
        person.clicks_label(&repair);
        person.clicks("create-next");
        person.awaits_the_plan();
        person.sees(&person.words("recipe-which-file"));
        person.clicks_label("requirements.txt");
        person.awaits_the_plan();
        person.sees("/theirs");
        assert_eq!(world.server.state.lock().unwrap().requests, []);

        person.clicks("recipe-ask-addresses");
        person.awaits_the_plan();
        person.sees("torch 2.3.1+cu121");
        person.clicks("recipe-mend");
        person.awaits_the_check();
        person.sees(&person.words("create-open-terminal"));
        assert_eq!(
            ["torch", "einops"].map(|name| world.build_of(name)),
            ["torch-2.3.1+cu121", "einops-0.7.0"]
        );
        assert_eq!(tree(&world.path("project")), before);
    }
}

#[test]
fn a_project_that_cannot_work_offers_the_nearest_before_any_download() {
    let world = World::new();
    write(&world.path("project/requirements.txt"), "--find-links http://127.0.0.1:1\ntorch==0.3.1");
    let mut person = Person::opens(&world, Language::English);
    ["framework-create", "create-project"].iter().for_each(|key| person.clicks(key));
    person.types("create-project-folder", &world.path("project"));
    person.clicks("create-next");
    person.awaits_the_plan();
    person.sees("knows no GPU build of torch 0.3.1");
    person.clicks("recipe-take-nearest");
    person.awaits_the_plan();
    person.sees("torch==0.3.1 becomes torch 1.");
    assert_eq!(world.server.state.lock().unwrap().requests, []);
}
