//! A package comes from where its project says, and a server's silence changes no requirement.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::kit::index::{wheel_of, wheel_with};
use crate::kit::server::{Fault, Server};
use crate::kit::torch::Layout;
use crate::kit::{Outcome, World, outcome, tree, write};

const OURS: &str = "corp-1.0";
const STRANGERS: &str = "corp-9.0";

/// A working PyTorch, a stranger's `corp` on the public index, and the project's on a server of its own.
fn world() -> (World, Server) {
    let (world, own) = (World::with_cpu_torch(Layout::Simple), Server::start());
    world.install_build("torch-2.3.1+cu121", None);
    world.install_build("torchvision-0.18.1+cu121", Some("2.3.1"));
    world.offer_wheel(STRANGERS, &["corp/__init__.py"], true);
    own.offer("simple", OURS, wheel_of(OURS, &["corp/__init__.py"]), "");
    write(&world.path("project/main.py"), "import torch");
    (world, own)
}

/// `OWN` in the text stands for that server's address.
fn mend(world: &World, own: &Server, file: &str, text: &str) -> Outcome {
    write(&world.path("project").join(file), text.replace("OWN", &own.address));
    world.fix(&["--project", "project"])
}

fn kinds(all: &Value) -> Vec<&str> {
    all.as_array().into_iter().flatten().filter_map(|one| one["kind"].as_str()).collect()
}

#[test]
fn a_name_on_the_projects_own_index_is_taken_there_and_the_plan_names_each_server() {
    let uvs = "[project]\ndependencies = ['corp', 'six']\n[[tool.uv.index]]\nname = 'a'\nurl = 'OWN/simple'\n";
    let poetrys = "[tool.poetry.dependencies]\ncorp = {version = '*', source = 'a'}\nsix = '*'\n\
        [[tool.poetry.source]]\nname = 'a'\nurl = 'OWN/simple'\npriority = 'explicit'\n";
    let explicit = format!(
        "{uvs}explicit = true\n[tool.uv.sources]\ncorp = {{index = 'a', marker = \"python_version > '3'\"}}"
    );
    for (file, text, six) in [
        ("requirements.txt", "--extra-index-url OWN/simple\ncorp\nsix", "six-1.0"),
        ("pyproject.toml", &explicit, "six-2.0"),
        ("pyproject.toml", poetrys, "six-2.0"),
    ] {
        let (world, own) = world();
        own.offer("simple", "six-1.0", wheel_with("six-1.0", &[]), "");
        world.server.offer(
            "simple",
            "six-2.0",
            wheel_with("six-2.0", &[]),
            "data-upload-time='2020-01-01T00:00:00Z'",
        );
        let mended = mend(&world, &own, file, text);
        assert_eq!(
            ["corp", "six"].map(|name| world.build_of(name)),
            [OURS, six],
            "{text} {mended:?}"
        );
        let line = format!(", from {}", own.address.trim_start_matches("http://"));
        assert_eq!(mended.stderr.contains(&line), six == "six-2.0", "{mended:?}");
    }
}

#[test]
fn a_place_that_the_project_rules_out_gives_nothing_and_the_result_is_a_failure() {
    for (file, text) in [
        ("requirements.txt", "--index-url OWN/other\ncorp"),
        ("requirements.txt", "--no-index\ncorp"),
        ("requirements.txt", "corp @ file:///nowhere/corp"),
        ("requirements.txt", "corp=9.0=dev_0"),
        ("requirements.txt", "# Name Version Build Channel\ncorp 9.0 py_0 theirs"),
        ("requirements.txt", "corp @ OWN/corp-9.0-cp310-cp310-win32.whl"),
        ("environment.yml", "dependencies: ['theirs::corp', pytorch]"),
        (
            "pyproject.toml",
            "[project]\ndependencies = ['corp']\n[tool.uv.sources]\ncorp = {workspace = true}",
        ),
    ] {
        let (world, own) = world();
        let mended = mend(&world, &own, file, text);
        assert_eq!((world.build_of("corp"), mended.status), ("none".into(), 1), "{text}");
        assert_eq!(kinds(&mended.json["failed_repairs"]), ["left-out"], "{text} {mended:?}");
    }
}

#[test]
fn a_namesake_is_not_taken_however_the_projects_own_place_is_written() {
    let pipfile = "[[source]]\nname = 'pypi'\nurl = 'OWN/simple'\n[packages]\ncorp = '*'";
    let (world, own) = world();
    let mended = mend(&world, &own, "Pipfile", pipfile);
    assert_eq!(world.build_of("corp"), OURS, "{mended:?}");

    let (world, own) = self::world();
    let wheel = format!("wheels/{OURS}-py3-none-any.whl");
    write(&world.path("project").join(&wheel), wheel_of(OURS, &["corp/__init__.py"]));
    write(&world.path("project/bounds.txt"), format!("corp @ ./{wheel}"));
    let mended = mend(&world, &own, "requirements.txt", "-c bounds.txt\ncorp");
    assert_eq!(world.build_of("corp"), OURS, "{mended:?}");

    let (world, own) = self::world();
    let mended = mend(&world, &own, "requirements.txt", "--extra-index-url ./away\ncorp");
    assert_eq!((world.build_of("corp"), mended.status), ("none".into(), 1), "{mended:?}");

    let (world, own) = self::world();
    write(&world.path("project/main.py"), "import torch, corp");
    write(&world.path("project/README.md"), "pip install --no-index -f wheels corp");
    let mended = mend(&world, &own, "requirements.txt", "torch");
    assert_eq!(world.build_of("corp"), "none", "{mended:?}");
}

#[test]
fn a_file_or_a_member_of_the_project_is_taken_and_not_its_namesake() {
    let (world, own) = world();
    let wheel = world.path(&format!("wheels/{OURS}-py3-none-any.whl"));
    write(&wheel, wheel_of(OURS, &["corp/__init__.py"]));
    let address = url::Url::from_file_path(wheel).unwrap();
    write(&world.path("other/main.py"), "import torch");
    write(&world.path("other/parts/a/pyproject.toml"), "[project]\nname = 'Corp'");
    for source in ["{workspace = true}", "{path = 'parts/a', marker = \"python_version > '3'\"}"] {
        let text =
            format!("[project]\ndependencies = ['corp']\n[tool.uv.sources]\ncorp = {source}");
        write(&world.path("other/pyproject.toml"), text);
        let planned = world.fix(&["--project", "other", "--dry-run"]).json;
        assert_eq!(
            (&planned["build_scripts"][0]["name"], &planned["packages"]),
            (&json!("corp"), &json!([]))
        );
    }
    mend(&world, &own, "requirements.txt", &format!("corp @ {address}"));
    assert_eq!(world.build_of("corp"), OURS);
}

#[test]
fn a_project_that_needs_a_variable_or_a_password_says_so_and_stops() {
    let (world, own) = world();
    let text = "--extra-index-url OWN/${CUDAFIT_TEST_TOKEN}\ncorp";
    assert_eq!(mend(&world, &own, "requirements.txt", text).error(), "needs-variable");
    own.fail("simple/corp/", &[Fault::Status(401)]);
    let words = ["--json", "fix", "--python", "env", "--yes", "--project", "project"];
    let fix = || outcome(world.command(&words).env("CUDAFIT_TEST_TOKEN", "simple"));
    let refused = fix();
    assert!(refused.stderr.contains("needs a name and a password"), "{refused:?}");
    assert_eq!(world.build_of("corp"), "none");
    fix();
    assert_eq!(world.build_of("corp"), OURS);
}

#[test]
fn a_stated_hash_is_held_in_a_list_and_in_our_own_record() {
    let (world, own) = world();
    world.offer_wheel("plain-1.0", &["plain/__init__.py"], false);
    let hash =
        |release| hex::encode(Sha256::digest(world.served(&format!("{release}-py3-none-any.whl"))));
    let (other, before) = (hash("plain-1.0"), tree(&world.path("env")));
    let record = format!("dependencies:\n  - pip:\n      - \"corp==9.0\"  # sha256 {other}\n");
    for (file, text) in [
        ("requirements.txt", format!("corp==9.0 --hash=sha256:{other}")),
        ("requirements.txt", format!("plain==1.0 --hash=sha256:{}", hash(STRANGERS))),
        ("cudafit-environment.yml", record),
    ] {
        assert_eq!(mend(&world, &own, file, &text).error(), "wrong-checksum", "{text}");
        assert_eq!(tree(&world.path("env")), before);
        std::fs::remove_file(world.path("project").join(file)).unwrap();
    }
    mend(&world, &own, "requirements.txt", &format!("plain==1.0 --hash=sha256:{other}"));
    assert_eq!(world.build_of("plain"), "plain-1.0");
}

#[test]
fn of_two_packages_with_one_file_the_one_that_pip_installs_later_wins() {
    let (world, own) = world();
    for release in ["opencv_python-4.0", "opencv_python_headless-4.0"] {
        world.offer_wheel(release, &["cv2/__init__.py"], true);
    }
    world.offer_bytes("augment-1.0", wheel_with("augment-1.0", &["opencv-python-headless"]), true);
    mend(&world, &own, "requirements.txt", "opencv-python\naugment");
    assert_eq!(world.build_of("cv2"), "opencv_python-4.0");
}

#[test]
fn many_wheels_with_one_file_end_alike_in_whatever_order_they_are_unpacked() {
    let (world, own) = world();
    let names: Vec<_> = ('a'..='l').map(|letter| format!("part_{letter}")).collect();
    for (number, name) in names.iter().enumerate() {
        // The largest is unpacked first, and here that is one in the middle.
        let filler = (0..number % 7).map(|count| format!("{name}/{count}.py"));
        let files: Vec<_> = filler.chain(["shared/__init__.py".into()]).collect();
        world.offer_wheel(
            &format!("{name}-1.0"),
            &Vec::from_iter(files.iter().map(String::as_str)),
            true,
        );
    }
    let before = tree(&world.path("env"));
    mend(&world, &own, "requirements.txt", &names.join("\n"));
    assert_eq!(world.build_of("shared"), "part_a-1.0");
    assert_eq!(world.run(&["undo", "--yes"]).status, 0);
    assert_eq!(tree(&world.path("env")), before);
}

#[test]
fn no_answer_is_named_with_its_server_and_changes_no_requirement() {
    for (file, fault, kind) in [
        ("simple/outer/", Fault::LoginPage, "web-page"),
        ("simple/inner/", Fault::LoginPage, "web-page"),
        ("simple/inner/", Fault::Status(429), "server-refused"),
        ("simple/inner/", Fault::Cut, "unreachable"),
        ("inner-1.0-py3-none-any.whl", Fault::LoginPage, "web-page"),
        ("inner-1.0-py3-none-any.whl", Fault::Status(404), "not-on-server"),
    ] {
        let (world, own) = world();
        world.offer_bytes("outer-1.0", wheel_with("outer-1.0", &["inner==1.0"]), true);
        for release in ["outer-3.0", "inner-1.0"] {
            world.offer_bytes(release, wheel_with(release, &[]), true);
        }
        world.server.fail(file, &[fault; 20]);
        let (before, failed) =
            (tree(&world.path("env")), mend(&world, &own, "requirements.txt", "outer==1.0"));
        assert_eq!((failed.error(), failed.status), (kind, 1), "{file} {failed:?}");
        assert!(world.server.address.ends_with(failed.json["error"]["server"].as_str().unwrap()));
        assert_eq!(tree(&world.path("env")), before);
    }
}

#[test]
fn a_release_for_a_later_python_is_passed_over_and_named_where_no_other_will_do() {
    let (world, own) = world();
    world.server.offer(
        "simple",
        "inner-2.0",
        wheel_with("inner-2.0", &[]),
        "data-requires-python='>=3.99'",
    );
    for (release, needs) in
        [("inner-1.0", &[][..]), ("easy-1.0", &["inner"]), ("hard-1.0", &["inner>=2"])]
    {
        world.server.offer("simple", release, wheel_with(release, needs), "");
    }
    let refused = mend(&world, &own, "requirements.txt", "hard");
    assert_eq!(refused.error(), "no-fitting-packages", "{refused:?}");
    assert!(refused.json["error"]["detail"].as_str().unwrap().contains("3.99"), "{refused:?}");
    mend(&world, &own, "requirements.txt", "easy");
    assert_eq!(world.build_of("inner"), "inner-1.0");
}

#[test]
fn pre_releases_yanked_files_build_numbers_and_long_pages_count_as_with_pip() {
    let (world, own) = world();
    for release in ["beta-3.50", "beta-4.0.0b1", "nightly-2.0a1"] {
        world.offer_bytes(release, wheel_with(release, &[]), true);
    }
    for build in ["2", "10", "3"] {
        let bytes = wheel_of("rebuilt-1.0", &[&format!("rebuilt/{build}.py")]);
        world.server.offer("simple", &format!("rebuilt-1.0-{build}"), bytes, "");
    }
    {
        let files = &mut world.server.state.lock().unwrap().files;
        files.get_mut("simple/nightly/").unwrap().splice(0..0, vec![b' '; 33 << 20]);
        files.insert("simple/gone/".into(), b"<a href='/gone-1.0.tar.gz' data-yanked>".into());
    }
    let mended = mend(&world, &own, "requirements.txt", "beta>=4.0.0b1\nnightly\nrebuilt\ngone");
    assert_eq!(
        ["beta", "nightly"].map(|name| world.build_of(name)),
        ["beta-4.0.0b1", "nightly-2.0a1"],
        "{mended:?}"
    );
    assert!(world.site("rebuilt/10.py").exists());
    assert_eq!(mended.json["failed_repairs"][0]["packages"], json!(["gone"]));
}

#[test]
fn an_index_that_ends_in_a_cuda_tag_is_asked_like_any_other_and_its_403_means_none() {
    let (world, own) = world();
    own.offer("whl/cu121", OURS, wheel_of(OURS, &["corp/__init__.py"]), "");
    own.offer("whl/cu121", "six-1.0", Vec::new(), "");
    own.fail("whl/cu121/six/", &[Fault::Status(403); 9]);
    world.offer_wheel("six-2.0", &["six/__init__.py"], true);
    let mended =
        mend(&world, &own, "requirements.txt", "--extra-index-url OWN/whl/cu121\ncorp\nsix");
    assert_eq!(["corp", "six"].map(|name| world.build_of(name)), [OURS, "six-2.0"], "{mended:?}");
}

#[test]
fn a_refused_file_comes_from_another_index_with_the_same_hash() {
    let (world, second) = world();
    let file = world.offer_wheel("six-2.0", &["six/__init__.py"], true);
    second.offer("simple", "six-2.0", world.served(&file), "");
    world.server.fail(&file, &[Fault::Status(403); 9]);
    write(&world.path("project/requirements.txt"), "six");
    let mut command =
        world.command(&["--json", "fix", "--python", "env", "--yes", "--project", "project"]);
    let mended = outcome(command.env("PIP_EXTRA_INDEX_URL", format!("{}/simple", second.address)));
    assert_eq!(world.build_of("six"), "six-2.0", "{mended:?}");
}

#[test]
fn a_large_lock_file_is_read_and_a_faulty_one_or_faulty_settings_of_poetry_are_named() {
    let (world, own) = world();
    for release in ["six-1.0", "six-2.0"] {
        world.offer_wheel(release, &["six/__init__.py"], true);
    }
    let lock = format!("[[package]]\nname = 'six'\nversion = '1.0'\n#{}\n", "x".repeat(3 << 20));
    write(&world.path("project/uv.lock"), lock);
    write(&world.path("project/poetry.lock"), "[[package");
    let mended = mend(&world, &own, "pyproject.toml", "[project]\ndependencies = ['six']");
    assert_eq!(world.build_of("six"), "six-1.0");
    assert!(kinds(&mended.json["remarks"]).contains(&"lock-unread"), "{mended:?}");

    write(&world.path("poetry/config.toml"), "[virtualenvs");
    let mut command = world.command(&["--json", "doctor", "--python", "env"]);
    let notes =
        outcome(command.env("POETRY_CONFIG_DIR", world.path("poetry"))).json["notes"].to_string();
    assert!(notes.contains("settings-unreadable") && notes.contains("config.toml"), "{notes}");
}

#[test]
fn a_mirror_of_builds_that_lags_refuses_or_links_to_a_blocked_host_gives_way() {
    for trouble in ["lags", "refuses", "links away"] {
        let (world, mirror) = (World::with_cpu_torch(Layout::Simple), Server::start());
        let (file, page) = ("cu121/torch-2.3.1%2Bcu121-py3-none-any.whl", "cu121/torch/");
        let mut files = world.server.state.lock().unwrap().files.clone();
        let listed = String::from_utf8(files[page].clone()).unwrap();
        match trouble {
            "lags" => _ = files.insert(page.into(), listed.replace("2.3.1", "2.3.0").into()),
            "refuses" => mirror.fail(file, &[Fault::Status(403); 9]),
            _ => {
                files.insert(
                    page.into(),
                    listed.replace("href='", "href='http://127.0.0.1:1").into(),
                );
                world.server.state.lock().unwrap().files.remove(file);
            }
        }
        mirror.state.lock().unwrap().files = files;
        let source = json!({"name": "pytorch", "kind": "address", "url": world.server.address});
        write(
            &world.path("catalog.json"),
            json!({"format": 1, "sources": [source], "archives": []}).to_string(),
        );
        world.run(&["settings", "mirror.pytorch", &mirror.address]);
        let mended = outcome(
            world
                .command(&["--json", "fix", "--python", "env", "--yes"])
                .env_remove("CUDAFIT_MIRROR"),
        );
        assert_eq!(world.build_of("torch"), "torch-2.3.1+cu121", "{trouble} {mended:?}");
    }
}

#[test]
fn windows_is_offered_only_the_builds_that_the_index_has_for_it() {
    let world = World::new();
    for (list, python, version) in [
        ("torch==2.5.1\npython>=3.12", "3.12", "2.5.1+cu121"),
        ("torch==1.13.1\npython>=3.10", "3.10", "1.13.1+cu117"),
        ("torch==1.2.0", "3.7", "1.2.0+cu100"),
    ] {
        write(&world.path("project/requirements.txt"), list);
        let planned = world
            .run(&["plan", "--project", "project", "--os", "windows", "--date", "latest"])
            .json;
        let found =
            json!([planned["possible"], planned["python"], planned["frameworks"][0]["version"]]);
        assert_eq!(found, json!([true, python, version]), "{list}");
    }
    write(&world.path("project/requirements.txt"), "torch==2.5.1\npython==3.13.*");
    let planned = world.run(&["plan", "--project", "project", "--os", "windows"]).json;
    assert!(planned["python"] != "3.13" || planned["possible"] == false, "{planned}");
}

#[test]
fn a_package_is_not_added_while_one_of_the_persons_own_indexes_is_silent() {
    let (world, own) = world();
    own.fail("simple/corp/", &[Fault::Status(500); 99]);
    let mut command = world.command(&["--json", "add", "corp==9.0", "--python", "env", "--yes"]);
    let added = outcome(command.env("PIP_EXTRA_INDEX_URL", format!("{}/simple", own.address)));
    assert!(!own.offsets("simple/corp/").is_empty(), "{added:?}");
    assert_eq!((world.build_of("corp"), added.status), ("none".into(), 1), "{added:?}");
    assert_eq!(kinds(&added.json["failed_repairs"]), ["server-refused"]);
    assert!(own.address.ends_with(added.json["failed_repairs"][0]["server"].as_str().unwrap()));
}
