//! A page that links to wheels: a project's in an index (PEP 503), or a flat one.

use html5gum::{Token, Tokenizer};
use reqwest::Method;
use url::Url;

use super::source_archive::SourceArchive;
use crate::base::control::Control;
use crate::base::encoding::decode;
use crate::base::error::Result;
use crate::net::error::SourceError;
use crate::net::http::Http;
use crate::net::network::server;
use crate::python::wheel::Wheel;

const SIZE_LIMIT: usize = 32 << 20;

pub struct Link {
    pub address: Url,
    requires_python: Option<String>,
    is_yanked: bool,
}

impl Link {
    pub fn wheel(self) -> Option<Wheel> {
        let Self { address, requires_python, is_yanked } = self;
        Some(Wheel { requires_python, is_yanked, ..Wheel::at(address)? })
    }

    pub fn source(self, project: &str) -> Option<SourceArchive> {
        let Self { address, requires_python, .. } = self;
        Some(SourceArchive { requires_python, ..SourceArchive::at(address, project)? })
    }
}

/// None on a page that is not there. `wanted` names the reason for asking, in an error.
pub fn links_on(page: &Url, wanted: &str, http: &Http, control: &Control) -> Result<Vec<Link>> {
    let (file, server) = (wanted.to_owned(), server(page));
    let (head, body) = http.small(Method::GET, page, SIZE_LIMIT, control)?;
    let body = decode(&body);
    let is_login = ![".whl", ".tar.gz"].iter().any(|ending| body.contains(ending))
        && ["<form", "<script"].iter().any(|tag| body.contains(tag));
    match head.status {
        511 => return Err(SourceError::WebPage { file, server }.into()),
        200 if is_login => return Err(SourceError::WebPage { file, server }.into()),
        200 => {}
        404 | 410 => return Ok(Vec::new()),
        status => return Err(SourceError::ServerRefused { file, server, status }.into()),
    }
    let mut links = linked(&body, &head.address);
    // The index's password goes to no other host.
    for Link { address, .. } in
        links.iter_mut().filter(|link| link.address.origin() == page.origin())
    {
        let _ = (address.set_username(page.username()), address.set_password(page.password()));
    }
    Ok(links)
}

pub fn linked(page: &str, base: &Url) -> Vec<Link> {
    let link = |token| {
        let Token::StartTag(tag) = token else { return None };
        let value = |name: &str| tag.attributes.get(name.as_bytes()).map(|text| decode(text));
        // A server's page must not lead to a file of this machine.
        let address =
            base.join(&value("href")?).ok().filter(|link| link.scheme().starts_with("http"))?;
        Some(Link {
            address,
            requires_python: value("data-requires-python"),
            is_yanked: value("data-yanked").is_some(),
        })
    };
    Tokenizer::new(page).flatten().filter_map(link).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_read_as_a_browser_reads_them() {
        let page = "<!-- <a href='gone-1-py3-none-any.whl'> --><A HREF=a-1%2Bx-py3-none-any.whl>b.whl</A>\
            <a data-requires-python='&gt;=3.9' data-yanked href=\"d-2-py3-none-any.whl?x=1&amp;y=&#50;\">\
            <a href='file:///e-3-py3-none-any.whl'><a href='..%2Ff-4-py3-none-any.whl'>";
        let found = linked(page, &"http://host/simple/".parse().unwrap());
        let found: Vec<_> = found.into_iter().filter_map(Link::wheel).collect();
        let versions: Vec<_> = found.iter().map(|wheel| wheel.version.to_string()).collect();
        assert_eq!(versions, ["1+x", "2"]);
        assert_eq!(found[1].address.query(), Some("x=1&y=2"));
        assert_eq!(
            (found[1].requires_python.as_deref(), found[1].is_yanked),
            (Some(">=3.9"), true)
        );
    }
}
