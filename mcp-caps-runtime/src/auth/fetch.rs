//! Getting an issuer's keys.

use std::time::Duration;

use reqwest::{Client, Url, header::ACCEPT, redirect::Policy};
use serde::Deserialize;
use tokio::time::timeout;

use super::keys::KeySet;
use crate::{Error, http::is_loopback};

const DOCUMENT_BYTES: usize = 1 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Where the keys are. Only settings lead here, never anything in a token.
#[derive(Clone)]
pub(super) struct Source {
    pub issuer: String,
    pub jwks_url: Option<String>,
    pub allows_plain_http: bool,
}

impl Source {
    pub fn check(&self) -> Result<(), Error> {
        self.trusted(self.jwks_url.as_ref().unwrap_or(&self.issuer)).map(drop)
    }

    fn trusted(&self, text: &str) -> Result<Url, Error> {
        let url = Url::parse(text).map_err(|error| format!("{text:?} is not a URL: {error}"))?;
        match url.scheme() {
            "https" => Ok(url),
            "http" if self.allows_plain_http || is_local(&url) => Ok(url),
            _ => Err(Error::new(format!(
                "{text:?} must be https, or anyone on the way could swap the keys; \
                 on a network that you trust, use `Jwt::allow_plain_http`"
            ))),
        }
    }

    pub async fn fetch(&self) -> Result<KeySet, Error> {
        let fetch = async {
            let url = match &self.jwks_url {
                Some(url) => url.clone(),
                None => self.discover().await?,
            };
            KeySet::parse(&get(self.trusted(&url)?).await?)
        };
        timeout(TIME_LIMIT, fetch).await.map_err(|_| format!("no answer in {TIME_LIMIT:?}"))?
    }

    /// Finds `jwks_uri` by RFC 8414 or OpenID Connect Discovery, in the order that MCP gives.
    async fn discover(&self) -> Result<String, Error> {
        let issuer = self.trusted(&self.issuer)?;
        let tenant = issuer.path().trim_end_matches('/');
        let mut paths = vec![
            format!("/.well-known/oauth-authorization-server{tenant}"),
            format!("/.well-known/openid-configuration{tenant}"),
            format!("{tenant}/.well-known/openid-configuration"),
        ];
        paths.dedup();
        let mut faults = Vec::new();
        for path in paths {
            let mut url = issuer.clone();
            url.set_path(&path);
            match self.jwks_url_in(url).await {
                Ok(found) => return Ok(found),
                Err(fault) => faults.push(format!("{path}: {fault}")),
            }
        }
        Err(faults.join("; ").into())
    }

    async fn jwks_url_in(&self, metadata: Url) -> Result<String, Error> {
        #[derive(Deserialize)]
        struct Metadata {
            issuer: String,
            jwks_uri: String,
        }
        let Metadata { issuer, jwks_uri } = serde_json::from_slice(&get(metadata).await?)?;
        match issuer == self.issuer {
            true => Ok(jwks_uri),
            false => {
                Err(format!("it calls itself {issuer:?}, and must be named exactly so").into())
            }
        }
    }
}

fn is_local(url: &Url) -> bool {
    url.host_str().is_some_and(is_loopback)
}

async fn get(url: Url) -> Result<Vec<u8>, Error> {
    // It fails if the program has chosen a provider, which then serves as well.
    #[allow(
        deprecated,
        reason = "it lacks post-quantum key exchange, but all that is sent is public"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut client = Client::builder()
        .user_agent(concat!("mcp-caps/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none());
    if is_local(&url) {
        client = client.no_proxy();
    }
    if url.scheme() == "http" {
        client = client.tls_certs_only([]);
    }
    // Building it reads the system's certificates from disk.
    let client = tokio::task::spawn_blocking(|| client.build()).await??;
    let mut response = client.get(url).header(ACCEPT, "application/json").send().await?;
    if !response.status().is_success() {
        return Err(format!("the answer was {}", response.status()).into());
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > DOCUMENT_BYTES {
            return Err(format!("the answer has more than {DOCUMENT_BYTES} bytes").into());
        }
    }
    Ok(body)
}
