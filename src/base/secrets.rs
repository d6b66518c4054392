//! Takes passwords and tokens out of whatever is shown or stored. No other code does that.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// Stands where a secret was.
pub const HIDDEN: &str = "***";
/// Cloudsmith, where people may choose their own token, takes none that is shorter.
const SHORTEST_TOKEN: usize = 8;

pub type LazyRegex = LazyLock<Option<Regex>>;

/// One that was taken for a file's path has only one slash left.
static ADDRESS: LazyRegex = LazyLock::new(|| {
    let start = r"(?i-u:[a-z][a-z0-9+]*://|https?:[/\\])";
    Regex::new(&format!(r#"({start})([^\s/?#]*@)?([^\s"'`<>，。；）]*)"#)).ok()
});
/// urllib3, and so pip, names a failed request by its path alone.
static REQUEST: LazyRegex = LazyLock::new(|| Regex::new(r#"(url: |\)': )(/[^\s"']*)"#).ok());
/// A proxy is often written without a scheme.
static LOGIN: LazyRegex = LazyLock::new(|| {
    Regex::new(r#"(^|[\s"'=])[[:word:].%\\-]+(?::[^\s/\\]+@|@[[:word:].-]+:[0-9])"#).ok()
});
static ASSIGNED: LazyRegex = LazyLock::new(|| {
    let name = "(?i-u:token|password|secret|api_?key)";
    Regex::new(&format!(r#"({name}["']? *[=:] *["']?)[^\s"',)&=][^\s"',)&]*"#)).ok()
});
/// What people make names of: `wheels`, `PublicPackages`, `CUDA12`, `cu118torch2`, `0rc1`.
static WORD: LazyRegex = LazyLock::new(|| {
    let lower = "[a-z]{0,18}(?:[0-9]{1,4}(?:[a-z]{1,2}|[a-z]{3,5}[0-9]{1,3})?)?";
    let others = "[0-9]{1,8}|[0-9](?:a|b|rc)[0-9]|[A-Z]{1,4}[0-9]{0,3}|(?:[A-Z][a-z]+){1,4}";
    Regex::new(&format!("^(?:{lower}|{others})$")).ok()
});

/// For messages and records. A path keeps its names, so that it can be judged and used again.
pub fn hide(text: &str) -> String {
    hidden(text, false)
}

/// For logs and other programs' words, which people post in public. Nothing needs those paths again,
/// so a name goes too if it is long enough to be a token. So does the value in `password=…`.
pub fn hide_in_log(text: &str) -> String {
    replaced(&ASSIGNED, &hidden(text, true), |found| format!("{}{HIDDEN}", &found[1]))
}

/// For a text that is meant as an address, and may lack its scheme.
pub fn hide_in_address(text: &str) -> String {
    let scheme = if text.contains("://") { "" } else { "any://" };
    let text = if text.contains('@') { text.replace(' ', "%20") } else { text.to_owned() };
    hide(&format!("{scheme}{text}")).replacen(scheme, "", 1)
}

/// Every text in a document, by one of the three above.
pub fn hide_all(mut document: Value, hide: fn(&str) -> String) -> Value {
    let mut open = vec![&mut document];
    while let Some(value) = open.pop() {
        match value {
            Value::String(text) => *text = hide(text),
            Value::Array(items) => open.extend(items),
            Value::Object(fields) => open.extend(fields.values_mut()),
            _ => {}
        }
    }
    document
}

/// Whether a secret has been taken out of an address, which is then of no use as it stands.
pub fn is_hidden(address: &str) -> bool {
    address.split(['/', '?', '@']).any(|part| part == HIDDEN)
}

fn hidden(text: &str, is_log: bool) -> String {
    if !text.contains(':') || !text.contains(['/', '\\', '@']) {
        return text.to_owned();
    }
    let text = replaced(&ADDRESS, text, |found| {
        let user = found.get(2).map_or("", |user| user.as_str());
        address(&found[1], user, &found[3], is_log)
    });
    let text =
        replaced(&REQUEST, &text, |found| found[1].to_owned() + &address("", "", &found[2], true));
    replaced(&LOGIN, &text, |found| {
        format!("{}{HIDDEN}@{}", &found[1], found[0].rsplit('@').next().unwrap_or_default())
    })
}

fn replaced(pattern: &LazyRegex, text: &str, with: impl FnMut(&Captures) -> String) -> String {
    pattern.as_ref().map_or(HIDDEN.into(), |pattern| pattern.replace_all(text, with).into_owned())
}

/// The server always stays the one that would be asked, since people say yes to what they see.
fn address(start: &str, user: &str, rest: &str, is_log: bool) -> String {
    let (rest, stop) = rest.split_at(rest.trim_end_matches(['.', ',', ':', ';', ')', ']']).len());
    let (server, tail) = rest.split_at(rest.find(['/', '\\', '?', '#']).unwrap_or(rest.len()));
    let port =
        if server.starts_with('[') { "" } else { server.rsplit_once(':').unwrap_or_default().1 };
    // A password with a slash in it, or a login that was cut off before its end.
    let is_a_login = !port.bytes().all(|byte| byte.is_ascii_digit())
        || tail.is_empty() && server.len() > 19 && !server.contains('.') && !is_a_name(server);
    if start.eq_ignore_ascii_case("file://") {
        return [start, user, rest, stop].concat();
    } else if user.is_empty() && is_a_login {
        return match rest.rsplit_once('@') {
            Some((_, rest)) => address(start, "***@", rest, is_log) + stop,
            None => [start, HIDDEN, stop].concat(),
        };
    }
    // Over SSH, a key opens the door and the name does not.
    let is_open = user.is_empty() || start.contains("ssh") && !user.contains(':');
    let user = if is_open { user } else { "***@" };
    let (tail, fragment) = tail.split_at(tail.find('#').unwrap_or(tail.len()));
    let fragment = if fragment.contains('@') { "#***" } else { fragment };
    let (path, query) = tail.split_once('?').map_or((tail, ""), |(path, _)| (path, "?***"));
    let path = hidden_path(path, start.starts_with("git"), is_log);
    [start, user, server, &path, query, fragment, stop].concat()
}

/// No standard says where a token stands in a path, so this goes by places and by looks.
fn hidden_path(path: &str, is_repository: bool, is_log: bool) -> String {
    const ENDINGS: [&str; 9] =
        [".whl", ".zip", ".gz", ".xz", ".bz2", ".conda", ".exe", ".html", ".txt"];
    // The first is the empty one before the first slash.
    let parts: Vec<_> = path.split(['/', '\\']).collect();
    let is_at = |place: usize, words: &[&str]| parts.get(place).is_some_and(|p| words.contains(p));
    // Forges have an owner and a repository, and their names take any form.
    let is_of_a_forge =
        is_repository || is_at(3, &["archive", "releases", "resolve", "blob", "tree", "-"]);
    let is_secret = |place: usize, part: &str| {
        let is_a_hash = place > 2
            && matches!(part.len(), 40 | 60 | 64)
            && part.bytes().all(|byte| byte.is_ascii_hexdigit());
        match part {
            "" => false,
            _ if part.contains('@') && (part.contains(':') || !is_repository) => true,
            _ if place + 1 == parts.len() && ENDINGS.iter().any(|end| part.ends_with(end)) => false,
            _ if is_of_a_forge && !is_log => false,
            // As conda's /t/TOKEN/. A Python index keeps sources under their first letter.
            _ if is_at(place - 1, &["t", "token", "auth"]) => !is_at(2, &["source"]),
            _ if part.len() < SHORTEST_TOKEN => false,
            // Cloudsmith has /TOKEN/OWNER/REPOSITORY/FORMAT/, or "public" or "basic" for the token.
            _ if is_log || place == 1 && is_at(4, &["python", "conda", "raw"]) => true,
            _ => !is_a_hash && !is_a_name(part),
        }
    };
    let pieces = parts.iter().zip(path.split_inclusive(['/', '\\'])).enumerate();
    let shown = pieces.map(|(place, (part, with_slash))| {
        if is_secret(place, part) {
            with_slash.replacen(part, HIDDEN, 1)
        } else {
            with_slash.to_owned()
        }
    });
    shown.collect()
}

fn is_a_name(part: &str) -> bool {
    let plain = percent_encoding::percent_decode_str(part).decode_utf8_lossy();
    let mut words = plain.split(|c: char| !c.is_ascii_alphanumeric());
    WORD.as_ref().is_some_and(|word| words.all(|one| word.is_match(one)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_goes_wherever_an_address_has_it() {
        for (text, expected) in [
            ("at https://me:p@s'(s@host/simple).", "at https://***@host/simple)."),
            ("https://tok@host:8/a?key=1&b=2#sha256=3", "https://***@host:8/a?***#sha256=3"),
            ("https://me:pa/s#s@host/simple", "https://***@host/simple"),
            ("-i https://me:cut-of", "-i https://***"),
            ("a @ https://ghp_1aB2cD3eF4gH5iJ6kL7m", "a @ https://***"),
            ("git+https://me:pw@host/a/b.git@v1#egg=b", "git+https://***@host/a/b.git@v1#egg=b"),
            ("git+ssh://me:pw@host/a", "git+ssh://***@host/a"),
            ("https://host/plainword/a/b/python/simple/", "https://host/***/a/b/python/simple/"),
            ("https://host/1nXq7-Zk3PbT9wLm2/team/", "https://host/***/team/"),
            ("https://host/t/abc/team/noarch/a.conda", "https://host/t/***/team/noarch/a.conda"),
            ("https://host/F/a/auth/abc/python", "https://host/F/a/auth/***/python"),
            ("http://a/b,http://me:pw@c/d", "http://a/b,http://***/d"),
            (r"C:\work\https:\me:pw@host\a.git", r"C:\work\https:\***@host\a.git"),
            ("/home/https:/host/Zk3PbT9wLm2/a", "/home/https:/host/***/a"),
            (r"--proxy=LAB\me:pw@host:80 or 'tok@host:80'", "--proxy=***@host:80 or '***@host:80'"),
            ("exceeded with url: /plainword/a/?b (", "exceeded with url: /***/a/?*** ("),
            ("refused')': /plainword/simple/", "refused')': /***/simple/"),
            ("https://asked/x@trusted/", "https://asked/***/"),
            ("git+https://asked#@trusted/a", "git+https://asked#***"),
        ] {
            assert_eq!([hide(text), hide(expected)], [expected; 2]);
        }
        assert_eq!(hide_in_address("tok en@host/Zk3PbT9wLm2/"), "***@host/***/");
    }

    #[test]
    fn public_addresses_and_paths_stay_as_they_are() {
        for text in [
            "https://host/whl/torch-2.0.0%2Bcu118.html, http://[::1]:80/ and [http://[::a]]",
            "https://host/PublicPackages/_packaging/onnxruntime-cuda-12/pypi/simple/",
            "https://host/llama-cpp-python/py310_cu118_pyt201/torch2.1.0rc1/pytorch3d/",
            "https://host/public/team/wheels/python/simple/",
            "https://host/packages/source/t/tqdm/tqdm-4.0.tar.gz",
            "https://host/AUTOMATIC1111/x0rL9z3Qa/archive/0a1b2c3d4e.zip#egg=a",
            "https://host/a/b/0123456789abcdef0123456789abcdef01234567/setup.cfg",
            "git+ssh://git@host/AUTOMATIC1111/a.git@0a1b2c3d4e#subdirectory=b",
            "file:///tmp/.tmpX7k2Q9/a@b",
            r#"export PATH="/home/li@lab/secret:/bin" C:\Users\li@lab\a li@lab.org 12:30"#,
        ] {
            assert_eq!(hide(text), text);
        }
    }

    #[test]
    fn a_log_keeps_nothing_that_could_be_a_token() {
        for (text, expected) in [
            ("https://host/plainword/cu118/a-1.0.whl", "https://host/***/cu118/a-1.0.whl"),
            ("login(token='hf_abc', API_KEY: 12)", "login(token='***', API_KEY: ***)"),
            ("jwt-token==1.0", "jwt-token==1.0"),
        ] {
            assert_eq!(hide_in_log(text), expected);
        }
    }

    #[test]
    fn random_tokens_are_told_from_names() {
        let mut random = fastrand::Rng::with_seed(1);
        let letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
        for (alphabet, length) in [(letters, 16), (letters, 20), ("0123456789abcdef", 32)] {
            let is_missed = |_: &u32| {
                let token: String = (0..length)
                    .filter_map(|_| random.choice(alphabet.as_bytes()))
                    .map(|b| *b as char)
                    .collect();
                hide(&format!("https://host/{token}/team/")).contains(&token)
            };
            let missed = (0..10_000).filter(is_missed).count();
            assert!(missed <= 5, "{missed} of length {length}");
        }
    }
}
