//! A page that links to wheels: a project's in an index (PEP 503), or a flat one.

use html5gum::{Token, Tokenizer};
use reqwest::Method;
use url::Url;

use super::http::Http;
use super::network::server;
use crate::base::control::Control;
use crate::base::encoding::decode;
use crate::base::error::Result;
use crate::base::source_error::SourceError;

const SIZE_LIMIT: usize = 32 << 20;

pub struct PageLink {
    pub address: Url,
    pub requires_python: Option<String>,
    pub is_yanked: bool,
}

/// None on a page that is not there. `wanted` names the reason for asking, in an error.
pub fn links_on(page: &Url, wanted: &str, http: &Http, control: &Control) -> Result<Vec<PageLink>> {
    let (file, server) = (wanted.to_owned(), server(page));
    let (head, body) = http.answer(Method::GET, page, None, SIZE_LIMIT, control)?;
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
    for PageLink { address, .. } in
        links.iter_mut().filter(|link| link.address.origin() == page.origin())
    {
        let _ = (address.set_username(page.username()), address.set_password(page.password()));
    }
    Ok(links)
}

pub fn linked(page: &str, base: &Url) -> Vec<PageLink> {
    let link = |token| {
        let Token::StartTag(tag) = token else { return None };
        let value = |name: &str| tag.attributes.get(name.as_bytes()).map(|text| decode(text));
        // A server's page must not lead to a file of this machine.
        let address =
            base.join(&value("href")?).ok().filter(|link| link.scheme().starts_with("http"))?;
        Some(PageLink {
            address,
            requires_python: value("data-requires-python"),
            is_yanked: value("data-yanked").is_some(),
        })
    };
    Tokenizer::new(page).flatten().filter_map(link).collect()
}
