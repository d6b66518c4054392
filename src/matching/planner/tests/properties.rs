//! A seeded property of plans, judged by facts that are written out here and owe nothing to the
//! catalogue's rules. They are from TensorFlow's tested configurations and NVIDIA's release notes.

use fastrand::Rng;
use serde_json::json;

use super::{CATALOG, cudnn, need, toolkit};
use crate::base::os::Os;
use crate::base::version::{Version, v};
use crate::catalog::component::Component;
use crate::gpu::driver::StandIn;
use crate::matching::combination::{Supply, Take};
use crate::matching::planner::Planner;

type Series = [u32; 2];

/// A release of TensorFlow, the first and the last CUDA with its file names, and its oldest cuDNN.
const TENSORFLOWS: [(&str, Series, Series, Series); 6] = [
    ("1.15", [10, 0], [10, 0], [7, 6]),
    ("2.1", [10, 1], [10, 1], [7, 6]),
    ("2.3", [10, 1], [10, 1], [7, 6]),
    ("2.4", [11, 0], [11, 0], [8, 0]),
    ("2.6", [11, 2], [11, 8], [8, 1]),
    ("2.10", [11, 2], [11, 8], [8, 1]),
];
const PARTS: [&str; 7] = ["cudart", "cublas", "cufft", "curand", "cusolver", "cusparse", "cudnn"];

/// The lowest branch of the driver, on Windows and on Linux.
fn oldest_driver(cuda: Series, os: Os) -> u32 {
    let [windows, linux] = match cuda {
        [10, 0] => [411, 410],
        [10, 1] => [418, 418],
        [11, 0] => [451, 450],
        _ => [452, 450],
    };
    if os == Os::Windows { windows } else { linux }
}

/// TensorFlow's wheels start at 3.5, and CUDA 10 has no working code from Ampere on.
fn runs_on(cuda: Series, gpu: Series) -> bool {
    gpu >= [3, 5] && (cuda[0] > 10 || gpu[0] < 8)
}

fn pair(version: &Version) -> Series {
    [version.major(), version.minor()]
}

#[test]
fn every_plan_satisfies_the_framework_the_driver_and_the_gpu() {
    let (mut random, mut plans) = (Rng::with_seed(1), 0);
    for _ in 0..400 {
        let os = random.choice([Os::Windows, Os::Linux]).unwrap();
        let (release, first, last, oldest_cudnn) = random.choice(TENSORFLOWS).unwrap();
        let gpu = v(random.choice(["3.0", "5.2", "6.1", "7.5", "8.6", "8.9"]).unwrap());
        let driver = random.u32(380..600);
        let present =
            random.choice(["9.2", "10.0", "10.1", "10.2", "11.0", "11.2", "11.8", "12.2"]);
        let mut group = toolkit(present.unwrap());
        let version = random.choice(["7.4.2", "7.6.5", "8.0.5", "8.9.7"]).unwrap();
        group.files.extend(cudnn(&CATALOG, "cudnn", version));
        group.files.retain(|_| random.u8(..12) > 0);
        let loses_archives = random.bool();
        let failed = CATALOG.archives.iter().filter(|_| loses_archives && random.u8(..5) == 0);
        let supply = Supply {
            failed: failed.map(|archive| archive.sha256.clone()).collect(),
            ..Supply::default()
        };

        let package = if release < "2.1" { "tensorflow-gpu" } else { "tensorflow" };
        let need = need(os, &format!("{package}=={release}"));
        let machine =
            StandIn { driver: Some(v(&format!("{driver}.99"))), gpu: Some(gpu.clone()) }.describe();
        let matching = Planner::new(&CATALOG, &need, &machine, &supply, [&group]).matching();

        let case = (os, release, driver, &gpu, present);
        let can_work = runs_on(first, pair(&gpu)) && driver >= oldest_driver(first, os);
        assert_eq!(matching.combinations.is_empty(), !matching.obstacles.is_empty(), "{case:?}");
        assert!(loses_archives || can_work != matching.combinations.is_empty(), "{case:?}");
        for plan in &matching.combinations {
            let (cuda, cudnn) = (pair(&plan.cuda), pair(plan.cudnn.as_ref().unwrap()));
            // From 11 on, a toolkit of the same family that is here needs only its missing files.
            let is_built_on =
                plan.take_of(Component::Cudart).is_none() && first[0] == 11 && cuda[0] == 11;
            assert!(is_built_on || (first..=last).contains(&cuda), "{case:?} {cuda:?}");
            assert!(
                driver >= oldest_driver(cuda, os) && runs_on(cuda, pair(&gpu)),
                "{case:?} {cuda:?}"
            );
            assert!(cudnn[0] == oldest_cudnn[0] && cudnn >= oldest_cudnn, "{case:?} {cudnn:?}");
            for part in PARTS {
                let is_it = |component: &Component| json!(component) == part;
                let reused = plan.reused.iter().filter(|reuse| is_it(&reuse.component));
                let taken = plan.takes.iter().filter(|take| take.components.iter().any(is_it));
                assert_eq!(reused.clone().count() + taken.clone().count(), 1, "{case:?} {part}");
                assert!(
                    reused.flat_map(|reuse| &reuse.files).all(|file| group.files.contains(file))
                );
                for Take { archive, .. } in taken {
                    let is_of_the_release = archive.cuda.as_ref().unwrap().major() == cuda[0];
                    assert!(archive.os == os && is_of_the_release, "{case:?} {}", archive.path);
                    assert!(
                        archive.provides.iter().any(is_it)
                            && !supply.failed.contains(&archive.sha256)
                    );
                }
            }
            plans += 1;
        }
    }
    assert!(plans > 100, "{plans}");
}
