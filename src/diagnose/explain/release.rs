//! The CUDA and cuDNN that a log's program asks for: from file names, and its own statements.

use super::Explanation;
use super::flat::Flat;
use super::signatures::Signatures;
use crate::base::os::Os;
use crate::base::version::Version;
use crate::catalog::Catalog;
use crate::catalog::component::Component;

pub(super) fn complete(
    explanation: &mut Explanation,
    catalog: &Catalog,
    signatures: &Signatures,
    text: &Flat,
) {
    let stated = |key: &str| -> Vec<&str> {
        let patterns = signatures.statements.get(key).into_iter().flatten();
        let found = patterns.flat_map(|pattern| signatures.captures(pattern, &text.lower));
        found.filter_map(|found| text.lower.get(found.get(1)?.range())).collect()
    };
    let at_fault: Vec<_> = explanation.libraries.iter().map(|name| name.to_lowercase()).collect();
    let at_fault: Vec<_> = at_fault.iter().map(String::as_str).collect();
    let all = [at_fault.clone(), stated("names")].concat();

    let from_names = common_release(catalog, &all).or_else(|| common_release(catalog, &at_fault));
    explanation.cuda = stated("cuda").first().map(|release| (*release).to_owned()).or(from_names);
    let mut cudnns = all.iter().filter(|name| Component::of_file(name) == Some(Component::Cudnn));
    let cudnn = cudnns.clone().find_map(|name| Some(tag(name)?.split('.').next()?.to_owned()));
    // In 8302 and 90100 alike, the major version is the first digit.
    let said = stated("cudnn").first().and_then(|number| number.get(..1)).map(str::to_owned);
    explanation.cudnn = cudnn.or(said);

    // A cuDNN of another major version can have been loaded only under a false name.
    if let (Some(loaded), Some(wanted)) = (stated("cudnn-loaded").first(), &explanation.cudnn)
        && loaded != wanted
        && explanation.libraries.is_empty()
    {
        explanation.libraries.extend(cudnns.next().map(|name| (*name).to_owned()));
    }
}

/// `110` of `cudart64_110.dll`, or `11.0` of `libcudart.so.11.0`.
fn tag(name: &str) -> Option<&str> {
    name.split_once(".so.")
        .map(|(_, tag)| tag)
        .or_else(|| name.split_once("64_")?.1.split(['_', '.']).next())
}

/// One release where the names fix it, a major version where several fit, else nothing.
fn common_release(catalog: &Catalog, names: &[&str]) -> Option<String> {
    let each = names.iter().map(|name| releases_with(catalog, name));
    let common = each.filter(|releases| !releases.is_empty()).reduce(|common, releases| {
        common.into_iter().filter(|release| releases.contains(release)).collect()
    })?;
    match common.as_slice() {
        [only] => Some(only.to_string()),
        [first, .., last] if first.major() == last.major() => Some(first.major().to_string()),
        _ => None,
    }
}

fn releases_with(catalog: &Catalog, name: &str) -> Vec<Version> {
    let os = if name.ends_with(".dll") { Os::Windows } else { Os::Linux };
    let all = catalog.cuda_releases(Os::Windows);
    let has_it = |release: &&Version| {
        let libraries = catalog.cuda.libraries(os, release);
        libraries.iter().any(|library| library.file.eq_ignore_ascii_case(name))
    };
    let listed: Vec<_> = all.iter().filter(has_it).cloned().collect();
    let spelled = tag(name).and_then(|tag| match tag.parse::<u32>() {
        Ok(number @ 65..) => Some(Version::from_digits(number)),
        Ok(major) => Some(Version::new(&[major])),
        Err(_) => tag.parse::<Version>().ok().map(|version| version.series()),
    });
    match (Component::of_file(name), spelled) {
        _ if !listed.is_empty() => listed,
        (None | Some(Component::Cudnn | Component::Zlib), _) => Vec::new(),
        // From 11.2 on, NVRTC keeps one name for the rest of its family.
        (Some(Component::Nvrtc), Some(since))
            if since >= Version::new(&[11, 2]) && !name.contains("builtins") =>
        {
            let still_to_come = Version::new(&[since.major(), u32::MAX]);
            all.into_iter()
                .filter(|release| release.major() == since.major() && *release >= since)
                .chain([still_to_come])
                .collect()
        }
        (_, Some(family)) if family.is_family() => {
            all.into_iter().filter(|release| release.belongs_to(&family)).collect()
        }
        (_, Some(release)) if release.major() < 100 => vec![release],
        _ => Vec::new(),
    }
}
