//! Takes the user's and the computer's names, and all secrets, out of a support log.

use regex::{Captures, Regex};
use serde_json::Value;

use crate::base::env::Env;
use crate::base::{files, secrets, system};

/// Keys whose values are words of our own. A user who is called "conda" must not spoil them.
const OWN_WORDS: [&str; 15] = [
    "scope",
    "kind",
    "os",
    "origin",
    "component",
    "components",
    "provides",
    "event",
    "status",
    "state",
    "package",
    "layout",
    "dist_info",
    "cudafit",
    "module",
];

pub struct Redactor {
    rules: Vec<(Regex, Stand)>,
}

/// What takes the place of a rule's second group.
#[derive(Clone, Copy)]
enum Stand {
    User,
    Fixed(&'static str),
}

impl Redactor {
    pub fn for_this_user(env: &Env) -> Self {
        let variables = ["USERNAME", "USER", "LOGNAME", "SUDO_USER"]
            .into_iter()
            .filter_map(|name| env.text(name));
        let profile = dirs::home_dir().map(|home| files::file_name(&home).to_owned());
        let computer = system::computer_name(env).into_iter().chain(env.text("USERDOMAIN"));
        Self::new(variables.chain(profile).collect(), computer.collect())
    }

    fn new(mut users: Vec<String>, computers: Vec<String>) -> Self {
        // A whole word only, or a user "li" would eat "lib". Chinese has no such boundary.
        let word = |name: &str| {
            if name.is_ascii() {
                return format!("(?i)(^|[^a-z0-9<])({})($|[^a-z0-9>])", regex::escape(name));
            }
            format!("(?i)()({})()", regex::escape(name))
        };
        let mut patterns = vec![
            // Any profile, which also catches short names such as ADMINI~1.
            (
                r"(?i)([\\/]Users[\\/]|^/home/|[\s=:\x22']/home/)([^\\/<\x22\n;]+)()".to_owned(),
                Stand::User,
            ),
        ];
        users.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let named = |names: Vec<String>, stand| {
            names.into_iter().filter(|n| !n.is_empty()).map(move |n| (word(&n), stand))
        };
        patterns
            .extend(named(computers, Stand::Fixed("<computer>")).chain(named(users, Stand::User)));
        Self {
            rules: patterns
                .iter()
                .filter_map(|(pattern, stand)| Some((Regex::new(pattern).ok()?, *stand)))
                .collect(),
        }
    }

    pub fn redact_all(&self, value: &mut Value) {
        match value {
            Value::String(text) if text.parse::<crate::base::version::Version>().is_ok() => {}
            Value::String(text) => *text = self.redact(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_all(item)),
            Value::Object(fields) => {
                let is_stage = fields.contains_key("status");
                let is_own = |key: &str| OWN_WORDS.contains(&key) || is_stage && key == "name";
                let free =
                    fields.iter_mut().filter(|(key, value)| value.is_object() || !is_own(key));
                free.for_each(|(_, value)| self.redact_all(value));
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    fn redact(&self, text: &str) -> String {
        let mut text = secrets::hide_in_log(text);
        for (pattern, stand) in &self.rules {
            let replace = |found: &Captures| {
                // The stand-in keeps what matters to a finding: whether the name was ASCII.
                let stand = match stand {
                    Stand::Fixed(word) => word,
                    Stand::User if found[2].is_ascii() => "<user>",
                    Stand::User => "<用户>",
                };
                format!("{}{stand}{}", &found[1], &found[3])
            };
            // Twice, since two neighbours share the character between them.
            for _ in 0..2 {
                text = pattern.replace_all(&text, replace).into_owned();
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_secrets_go_and_the_rest_stays() {
        let redactor = Redactor::new(vec!["li".into(), "小明".into()], vec!["LAB-PC7".into()]);
        for (text, expected) in [
            (r"C:\Users\Li\lib\li\li", r"C:\Users\<user>\lib\<user>\<user>"),
            (r"C:\USERS\ADMINI~1\Temp", r"C:\USERS\<user>\Temp"),
            (r"D:\小明的项目", r"D:\<用户>的项目"),
            (r"\\lab-pc7\share", r"\\<computer>\share"),
            ("login(token='hf_abc', API_KEY: 12)", "login(token='***', API_KEY: ***)"),
            ("cannot open /home/other/x", "cannot open /home/<user>/x"),
            ("https://me:p@ss@host/t/abc/x?token=1 failed", "https://***@host/t/***/x?*** failed"),
        ] {
            assert_eq!(redactor.redact(text), expected);
        }
    }

    #[test]
    fn a_user_named_like_one_of_our_words_leaves_the_snapshot_readable() {
        let mut value = serde_json::json!({"kind": "conda", "scope": "user", "root": "/opt/conda"});
        Redactor::new(vec!["conda".into(), "User".into()], vec![]).redact_all(&mut value);
        assert_eq!(
            value,
            serde_json::json!({"kind": "conda", "scope": "user", "root": "/opt/<user>"})
        );
    }
}
