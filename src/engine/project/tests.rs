//! From the files of a project to its spec. No server is asked.

use std::fs;

use super::*;
use crate::base::env::Env;
use crate::base::os::Os;
use crate::base::os::Os::{Linux, Windows};
use crate::base::progress::Progress;
use crate::base::usage::UsageError;
use crate::engine::request::{Options, Wants};
use crate::gpu::driver::StandIn;
use crate::resolve::order::PackagePlan;
use crate::ui::text::Text;

type Files<'a> = &'a [(&'a str, &'a str)];

fn draft_of(files: &[(&str, &[u8])], os: Os, gpu: &str, day: &str) -> Result<ProjectPlan> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), content).unwrap();
    }
    drafted(Subject::Project(folder.path().to_owned()), Some(day), os, gpu)
}

fn drafted(subject: Subject, day: Option<&str>, os: Os, gpu: &str) -> Result<ProjectPlan> {
    let driver = StandIn::parse(Some("581.15"), Some(gpu)).unwrap().describe();
    let mut request = Request::new(Target::NewFolder("unused".into()), Wants::Project(subject));
    request.options.day = day.map(|day| Options::day_of(day).unwrap());
    let engine = Engine::new(Env::of_process(), Home::at(Path::new("unused"))).unwrap();
    Ok(engine.plan(&Machine::elsewhere(os, driver), &request, &Progress::quiet())?.project.unwrap())
}

fn draft(files: Files, os: Os, gpu: &str, day: &str) -> Result<ProjectPlan> {
    draft_of(
        &files.iter().map(|(name, text)| (*name, text.as_bytes())).collect::<Vec<_>>(),
        os,
        gpu,
        day,
    )
}

fn wants(spec: &Spec) -> Vec<String> {
    spec.wants.iter().map(|want| for_pip(&want.requirement)).collect()
}

fn kinds(all: &[impl serde::Serialize]) -> Vec<String> {
    all.iter().map(|one| serde_json::json!(one)["kind"].as_str().unwrap().to_owned()).collect()
}

const CONTRIB: &str = "import tensorflow as tf\nnorm = tf.contrib.layers.layer_norm\n";
const EXPORT: &str = "name: a\nchannels: [pytorch]\ndependencies:\n  - _libgcc_mutex=0.1=main\n  \
    - cudatoolkit=11.3.1=h2bc3f7f_2\n  - gdk-pixbuf=2.42=h5eee18b_0\n  - numpy=1.21.2=py38h20f2e39_0\n  \
    - python=3.8.12=h12debd9_0\n  - pytorch::pytorch=1.10.1=py3.8_cuda11.3_cudnn8.2.0_0\n  \
    - librosa=0.9\n  - pip:\n    - einops==0.4.0\nprefix: /home/a/envs/a\n";
const POETRY: &str = "[tool.poetry.dependencies]\npython = '~3.9'\ntorch = '^1.12'\n\
    pandas = {version = '~1.4', python = '>=3.8'}\nblack = {version = '*', optional = true}\n";
const SOURCES: &str = "[project]\nrequires-python = '>=3.12'\ndependencies = ['torch>=2.6']\n\
    [tool.uv.sources]\ntorch = {index = 'gpu'}\n[[tool.uv.index]]\nname = 'gpu'\nurl = 'http://host/whl/cu118'\n";
const SETUP: &str = "import os\nos.abort()\nNEEDS = [\n  'torch>=1.7,<1.9',  # or 'jax'\n  \"tqdm\",\n]\n\
    setup(name='own', install_requires=NEEDS, python_requires='>=3.8')\n";
const NOTEBOOK: &str = r#"{"cells": [{"cell_type": "markdown", "source": ["import jax"]},
    {"cell_type": "code", "source": ["import torch, cv2\n", "from PIL import Image"]}]}"#;

#[test]
fn each_kind_of_project_gets_the_python_the_build_and_the_cuda_of_its_time() {
    let list = |text| [("requirements.txt", text)];
    #[rustfmt::skip]
    let cases: &[(Files, Os, &str, &str, &str)] = &[
        (&[("requirements.txt", "tensorflow>=1.4"), ("a/b.py", CONTRIB)], Windows, "7.5", "latest", "3.7 · tensorflow-gpu 1.15.5 · CUDA 10.0"),
        (&[("b.py", "import tensorflow as tf\ntf.Session()")], Linux, "6.1", "2019-04-01", "3.6 · tensorflow-gpu 1.13.1 · CUDA 10.0"),
        (&[("b.py", "import tensorflow.compat.v1 as tf\ntf.Session()\n# tf.contrib")], Linux, "7.5", "2021-03-01", "3.8 · tensorflow 2.4.1 · CUDA 11.0"),
        (&list("tensorflow"), Windows, "8.9", "2024-06-01", "3.10 · tensorflow 2.10.1 · CUDA 11.2"),
        (&list("torch\nnumpy==1.19.5"), Linux, "8.6", "2024-06-01", "3.8 · torch 2.3.0+cu121 · CUDA 12.1"),
        (&list("torch>=1.7"), Windows, "12.0", "2021-06-01", "3.9 · torch 2.7.1+cu128 · CUDA 12.8"),
        (&list("torchvision==0.15.1"), Linux, "8.6", "latest", "3.10 · torch 2.0.0+cu117 · CUDA 11.7"),
        (&list("torch==1.12.1+cu102"), Linux, "8.6", "2022-09-01", "3.9 · torch 1.12.1+cu116 · CUDA 11.6"),
        (&list("torch==1.2.0"), Linux, "7.5", "2019-09-01", "3.7 · torch 1.2.0 · CUDA 10.0"),
        (&list("--extra-index-url http://host/whl/cu118\ntorch==2.1.2"), Windows, "8.9", "2024-01-01", "3.11 · torch 2.1.2+cu118 · CUDA 11.8"),
        (&list("http://host/torch-2.1.0%2Bcu118-cp39-cp39-win_amd64.whl"), Windows, "8.9", "latest", "3.11 · torch 2.1.0+cu118 · CUDA 11.8"),
        (&list("onnxruntime==1.17.1"), Windows, "8.9", "2024-04-01", "3.11 · onnxruntime-gpu 1.17.1 · CUDA 11.8"),
        (&[("environment.yml", EXPORT)], Windows, "8.6", "2022-02-01", "3.8 · torch 1.10.1+cu113 · CUDA 11.3"),
        (&[("pyproject.toml", POETRY)], Linux, "8.6", "latest", "3.9 · torch 1.13.1+cu117 · CUDA 11.7"),
        (&[("pyproject.toml", SOURCES)], Windows, "8.6", "2025-12-01", "3.13 · torch 2.7.1+cu118 · CUDA 11.8"),
        (&[("setup.py", SETUP)], Linux, "7.5", "latest", "3.9 · torch 1.8.1+cu102 · CUDA 10.2"),
        (&[("inner/a.ipynb", NOTEBOOK)], Linux, "8.6", "2023-06-01", "3.10 · torch 2.0.1+cu117 · CUDA 11.7"),
    ];
    for (files, os, gpu, day, expected) in cases {
        let spec = draft(files, *os, gpu, day).unwrap().spec;
        assert_eq!(
            (Text::spec(&spec, spec.cuda()), spec.obstacles),
            (format!("Python {expected}"), vec![]),
            "{files:?}"
        );
    }
}

#[test]
fn the_other_packages_get_their_names_on_the_python_index() {
    for (files, expected) in [
        (("environment.yml", EXPORT), &["numpy==1.21.2", "librosa==0.9.*", "einops==0.4.0"][..]),
        (("pyproject.toml", POETRY), &["pandas>=1.4,<1.5"]),
        (("setup.py", SETUP), &["tqdm", "own"]),
        (("a.py", "import torch\nfrom scipy.misc import imsave"), &["pillow", "scipy"]),
        (("a.ipynb", NOTEBOOK), &["pillow", "opencv-python"]),
        (
            (
                "requirements.txt",
                "torch\nsklearn==0.0\npkg_resources==0.0.0\nsix @ file:///tmp/build/six\nnvidia-cublas-cu12==12.1.3.1\npywin32",
            ),
            &["scikit-learn", "six"],
        ),
    ] {
        assert_eq!(wants(&draft(&[files], Linux, "7.5", "2022-02-01").unwrap().spec), expected);
    }
}

#[test]
fn a_list_gives_the_same_however_it_was_saved() {
    let clean =
        "torch==2.0.1\n-r more/b.txt\ntqdm>=4; sys_platform == 'win32'\nsix; os_name == 'posix'\n";
    let messy = "# Needs\r\n\r\n  Torch == 2.0.1 \\\r\n  --hash=sha256:00  # exact\r\n--requirement=more\\b.txt\r\n\
        TQDM >= 4 ; sys_platform == \"win32\"\r\nsix ;os_name=='posix'";
    let wide: Vec<_> =
        format!("\u{feff}{messy}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let in_gbk = encoding_rs::GBK.encode(&format!("# 深度学习项目的依赖\n{clean}")).0.into_owned();
    for form in [
        clean.into(),
        messy.into(),
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r").into(),
        wide,
        in_gbk,
    ] {
        let files = [
            ("Requirements.TXT", &form[..]),
            ("more/b.txt", b"-r ../Requirements.TXT\n-c c.txt\neinops"),
            ("more/c.txt", b"scipy<2"),
        ];
        let spec = draft_of(&files, Windows, "8.6", "2023-06-01").unwrap().spec;
        assert_eq!(
            (spec.frameworks[0].title(), wants(&spec)),
            ("torch 2.0.1+cu118".into(), vec!["einops".to_owned(), "tqdm>=4".into()])
        );
        assert_eq!(for_pip(&spec.constraints[0]), "scipy<2");
    }
}

#[test]
fn what_cannot_work_is_said_with_the_nearest_that_can() {
    #[rustfmt::skip]
    let cases: &[(Files, &str, &str, &str, &[&str])] = &[
        (&[("b.py", CONTRIB)], "8.9", "gpu-too-new", "tensorflow 2.4.4", &["for-the-machine", "code-may-break"]),
        (&[("requirements.txt", "tensorflow==2.12.0\nprotobuf==4.23.2")], "8.6", "no-gpu-on-windows", "tensorflow 2.10.1", &["for-the-machine", "breaks-framework"]),
        (&[("requirements.txt", "torch==2.1.2\ntorchvision==0.16.2")], "12.0", "gpu-too-new", "torch 2.7.1+cu128", &["for-the-machine", "follows-framework"]),
        (&[("requirements.txt", "torch==2.1.2\nvllm")], "8.6", "package-for-linux", "torch 2.1.2+cu121", &["other-system"]),
    ];
    for (files, gpu, obstacle, instead, remarks) in cases {
        let ProjectPlan { spec, nearest, .. } = draft(files, Windows, gpu, "2024-01-01").unwrap();
        assert_eq!(kinds(&spec.obstacles), [*obstacle]);
        let nearest = nearest.unwrap();
        assert_eq!(nearest.frameworks[0].title(), *instead);
        assert_eq!(kinds(&nearest.remarks), *remarks);
    }
}

#[test]
fn packages_to_compile_and_addresses_are_named_without_a_password() {
    let list = "torch==2.1.2\n-e parts/raster\n./parts/pure\n./parts/gone\nflash_attn==2.5.0\nmmcv==1.7.0\n\
        git+https://me:secret@host/a/detectron2.git@v0.6\n-f https://host/links?token=secret\n";
    let files = [
        ("requirements.txt", list),
        ("parts/raster/setup.py", "CUDAExtension('r')"),
        ("parts/pure/setup.py", "setup(install_requires=['six'])"),
    ];
    let found = draft(&files, Linux, "8.6", "2024-01-01").unwrap();
    assert_eq!(found.spec.needs_compiler, ["raster", "flash-attn", "detectron2"]);
    assert_eq!(
        found.addresses(),
        ["git+https://***@host/a/detectron2.git@v0.6", "https://host/links?***"]
    );
    assert!(wants(&found.spec).contains(&"six".into()));
    assert_eq!(kinds(&found.spec.remarks), ["folder-absent"]);
}

#[test]
fn lists_that_add_to_each_other_are_taken_together_and_a_rival_is_named() {
    let with = |name, text| {
        let files = [("requirements.txt", "torch==2.0.1"), (name, text)];
        let spec = draft(&files, Linux, "8.6", "2023-06-01").unwrap().spec;
        [vec![spec.frameworks[0].version.to_string()], wants(&spec), kinds(&spec.remarks)].concat()
    };
    assert_eq!(with("setup.py", "setup(install_requires=['torch>=2'])"), ["2.0.1"]);
    assert_eq!(with("requirements-dev.txt", "torch==1.13.1"), ["2.0.1"]);
    assert_eq!(with("requirements (1).txt", "torch==2.0.1"), ["2.0.1"]);
    assert_eq!(with("requirements_gpu.txt", "torch==1.13.1"), ["1.13.1", "passed-over"]);
    assert_eq!(with("requirements-web.txt", "flask"), ["2.0.1", "passed-over"]);
    let both = ("README.md", "pip install -r requirements.txt -r requirements-web.txt");
    let files = [("requirements.txt", "torch"), ("requirements-web.txt", "flask"), both];
    assert_eq!(wants(&draft(&files, Linux, "8.6", "latest").unwrap().spec), ["flask"]);
    assert_eq!(with("environment.yml", "dependencies: [pytorch=1.13]"), ["2.0.1", "passed-over"]);
}

#[test]
fn a_version_is_found_wherever_the_author_wrote_it() {
    let script = ("train.py", "import torch");
    let notebook = r#"{"cells": [{"cell_type": "code", "source": ["!pip install -q torch==1.13.1\n", "import torch"]}]}"#;
    #[rustfmt::skip]
    let cases: &[Files] = &[
        &[("requirements.txt", "torch @ file:///D:/a/torch-1.13.1%2Bcu117-cp310-cp310-win_amd64.whl")],
        &[("a.ipynb", notebook)],
        &[("Pipfile", "[packages]\ntorch = '==1.13.1'\n")],
        &[("requirements.in", "torch==1.13.1")],
        &[("Requirments.txt", "torch==1.13.1")],
        &[("requirements.txt", "Package Version\n------- -------\ntorch   1.13.1+cu117\n")],
        &[("requirements.txt", "# Name  Version  Build  Channel\npytorch  1.13.1  py3.9_cuda11.7_cudnn8_0  pytorch\n")],
        &[("requirements.txt", "@EXPLICIT\nhttp://host/pytorch/win-64/pytorch-1.13.1-py3.9_cuda11.7_cudnn8_0.tar.bz2\n")],
        &[("requirements.txt", "pip install torch==1.13.1 tqdm\n")],
        &[("requirements.txt", "cuda==11.7\ncudnn==8.5\ntorch==1.12.1\ntorch==1.13.1\n")],
        &[script, ("README.md", "## 安装\n```\nconda install pytorch==1.13.1 pytorch-cuda=11.7 -c pytorch\n```")],
        &[script, ("README.md", "测试环境：Python 3.9，PyTorch 1.13.1")],
        &[script, ("README.md", "Tested with PyTorch\u{a0}1.13.1")],
        &[script, ("install.bat", "pip\u{a0}install\u{3000}torch==1.13.1")],
        &[script, ("install.sh", "#!/bin/sh\npython -m pip install \\\n  torch==1.13.1\n")],
        &[script, ("Dockerfile", "FROM pytorch/pytorch:1.13.1-cuda11.6-cudnn8-runtime\n")],
        &[("stray.txt", ""), ("p-main/p-main/requirements.txt", "torch==1.13.1")],
    ];
    for files in cases {
        let spec = draft(files, Windows, "8.6", "2025-06-01").unwrap().spec;
        assert_eq!(spec.frameworks[0].version.to_string(), "1.13.1", "{files:?}");
        assert!(wants(&spec).iter().all(|want| !want.starts_with("cud")), "{files:?}");
    }
}

#[test]
fn code_is_found_beside_a_data_set_and_a_lone_script_stands_for_itself() {
    let classes: Vec<_> = (0..600).map(|class| format!("data/{class}/0.jpg")).collect();
    let mut files: Vec<_> = classes.iter().map(|name| (name.as_str(), "")).collect();
    files.push(("model/net.py", CONTRIB));
    let spec = draft(&files, Linux, "7.5", "latest").unwrap().spec;
    assert_eq!(spec.frameworks[0].title(), "tensorflow-gpu 1.15.5");
    assert!(kinds(&spec.remarks).contains(&"not-read".into()));

    let folder = tempfile::tempdir().unwrap();
    for (name, text) in
        [("train.py", "import torch, yaml"), ("b.py", CONTRIB), ("c.py", "import paddle")]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let script = Subject::Project(folder.path().join("train.py"));
    let ProjectPlan { spec, project, .. } = drafted(script, None, Linux, "7.5").unwrap();
    assert_eq!((spec.frameworks.len(), wants(&spec)), (1, vec!["pyyaml".to_owned()]));
    assert_eq!(project.start, ["python", "train.py"]);
}

#[test]
fn a_package_goes_by_the_name_that_has_a_wheel_for_this_build() {
    let list = [("requirements.txt", "torch==2.6.0+cu126\ntriton\nspconv\ntensorrt\n")];
    let spec = draft(&list, Windows, "8.9", "2025-04-01").unwrap().spec;
    assert_eq!(wants(&spec), ["triton-windows", "spconv-cu126", "tensorrt-cu12"]);

    let files = [("requirements.txt", "torch==2.5.1\njax==0.8.1"), ("run.py", "import torch")];
    let spec = draft(&files, Linux, "8.9", "2026-04-01").unwrap().spec;
    assert_eq!((spec.frameworks.len(), wants(&spec)), (1, vec!["jax==0.8.1".to_owned()]));
}

#[test]
fn a_zip_is_unpacked_once_and_never_over_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let (zip, at) = (folder.path().join("项目.zip"), |name: &str| folder.path().join(name));
    let unpack = |files: Files| {
        let mut writer = zip::ZipWriter::new(fs::File::create(&zip).unwrap());
        for (name, text) in files {
            writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            std::io::Write::write_all(&mut writer, text.as_bytes()).unwrap();
        }
        writer.finish().unwrap();
        intake::unpacked(&zip, &Progress::quiet())
    };
    let files = [("p-main/train.py", "import torch"), ("p-main/数据/a.txt", "1")];
    assert_eq!([unpack(&files).unwrap(), unpack(&files).unwrap()], [at("项目"), at("项目")]);
    fs::write(at("项目/train.py"), "import mine!").unwrap();
    let second = unpack(&files).unwrap();
    assert_eq!(fs::read_to_string(second.join("数据/a.txt")).unwrap(), "1");
    assert_eq!(fs::read_to_string(at("项目/train.py")).unwrap(), "import mine!");

    let before = files::children(folder.path());
    let refusal = unpack(&[("a.py", ""), ("../out.py", "")]).unwrap_err();
    assert_eq!(
        (kinds(&[refusal]), files::children(folder.path())),
        (vec!["unsafe-entry".into()], before)
    );
}

#[test]
fn what_is_not_understood_gets_its_line_and_what_is_too_much_is_refused() {
    let (many, large) = ("a\n".repeat(2001), "#".repeat(3 << 20));
    for (name, text, kind, line) in [
        ("requirements.txt", "torch\n\nnumpy \\\n 1.2", "bad-line", 3),
        ("requirements.txt", "torch\n--frobnicate", "bad-line", 2),
        ("requirements.txt", "torch\nftp://me:secret@host/a.zip", "bad-line", 2),
        ("requirements.txt", "-r http://host/a.txt", "include-absent", 1),
        ("environment.yml", "dependencies:\n  - python\n  - pip:\n    - a b c\n", "bad-line", 4),
        ("environment.yml", "name: a\ndependencies:\n  - python\n - numpy\n", "bad-line", 4),
        ("pyproject.toml", "[project]\nname = 'a'\ndependencies = torch\n", "bad-line", 3),
        ("requirements.txt", &many, "too-many-packages", 0),
        ("requirements.txt", &large, "too-large", 0),
        ("README.md", "torch", "not-a-project", 0),
    ] {
        let error =
            serde_json::json!(draft(&[(name, text)], Linux, "8.6", "latest").err().unwrap());
        assert_eq!(
            (error["kind"].as_str().unwrap(), error["line"].as_u64().unwrap_or(0)),
            (kind, line),
            "{error}"
        );
        assert!(!error.to_string().contains("secret"));
    }
    let chain: Vec<_> =
        (0..12).map(|n| (format!("{n}.txt"), format!("-r {}.txt", n + 1))).collect();
    let files = chain
        .iter()
        .map(|(name, text)| (name.as_str(), text.as_str()))
        .chain([("requirements.txt", "-r 0.txt")]);
    let error = draft(&files.collect::<Vec<_>>(), Linux, "8.6", "latest").err().unwrap();
    assert!(matches!(error.get(), Some(UsageError::TooManyIncludes { .. })), "{error}");
}

#[test]
fn a_framework_that_is_only_named_gets_what_fits_the_card() {
    for (text, os, gpu, expected) in [
        ("PyTorch==2.6", Windows, "8.9", "3.13 · torch 2.6.0+cu126 · CUDA 12.6"),
        ("torch", Windows, "6.1", "3.14 · torch 2.14.1+cu126 · CUDA 12.6"),
        ("tensorflow", Windows, "8.9", "3.10 · tensorflow 2.10.1 · CUDA 11.2"),
        ("tensorflow==1.15", Linux, "7.5", "3.7 · tensorflow-gpu 1.15.5 · CUDA 10.0"),
    ] {
        let spec = drafted(Subject::Framework(text.into()), None, os, gpu).unwrap().spec;
        assert_eq!(
            (Text::spec(&spec, spec.cuda()), spec.obstacles),
            (format!("Python {expected}"), vec![])
        );
    }
    assert!(
        drafted(Subject::Framework("left-pad".into()), None, Linux, "7.5")
            .is_err_and(|error| error.is_wrong_use())
    );
}

#[test]
fn a_project_gets_the_answer_of_the_indexes_when_a_companion_may_go() {
    let driver = StandIn::parse(Some("581.15"), Some("8.9")).unwrap().describe();
    let machine = Machine::elsewhere(Linux, driver);
    let subject = Subject::Framework("torch==2.6.0".into());
    let mut request = Request::new(Target::NewFolder("unused".into()), Wants::Project(subject));
    request.options.without.push("torchaudio".into());
    let engine = Engine::new(Env::of_process(), Home::at(Path::new("unused"))).unwrap();
    let plan = || engine.plan(&machine, &request, &Progress::quiet()).unwrap();

    let order = plan().open_question().unwrap().1.order.clone();
    let mut spec = order.spec.clone().unwrap();
    spec.locked.push("six==1.16.0".into());
    let answer = PackagePlan { spec: Some(spec.clone()), ..PackagePlan::default() };
    request.answers.heard().packages.push((order, Ok(answer)));
    assert_eq!(plan().project.unwrap().spec, *spec);
}
