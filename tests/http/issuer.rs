//! An authorization server on loopback.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::{SystemTime, UNIX_EPOCH},
};

use axum::{
    Router,
    http::{StatusCode, Uri},
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use mcp_caps::auth::{Auth, Jwt};
use ring::{
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair},
};
use serde_json::{Value, json};

use crate::{
    client::{Client, LATEST, listen, serve},
    servers::plain,
};

pub const RESOURCE: &str = "https://mcp.example/mcp";

pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

/// The part of a JWT that is signed.
pub fn unsigned(header: &Value, claims: &Value) -> String {
    format!("{}.{}", base64(header.to_string()), base64(claims.to_string()))
}

pub struct Key {
    id: String,
    pair: EcdsaKeyPair,
}

impl Key {
    pub fn new(id: &str) -> Self {
        let random = SystemRandom::new();
        let pkcs8 = EcdsaKeyPair::generate_pkcs8(&ES256, &random).unwrap();
        Self {
            id: id.into(),
            pair: EcdsaKeyPair::from_pkcs8(&ES256, pkcs8.as_ref(), &random).unwrap(),
        }
    }

    pub fn public(&self) -> &[u8] {
        self.pair.public_key().as_ref()
    }

    pub fn jwk(&self) -> Value {
        let (x, y) = self.public()[1..].split_at(32);
        json!({ "kty": "EC", "crv": "P-256", "kid": self.id, "x": base64(x), "y": base64(y) })
    }

    pub fn sign(&self, claims: &Value) -> String {
        self.sign_with(&json!({ "alg": "ES256", "typ": "at+jwt", "kid": self.id }), claims)
    }

    pub fn sign_with(&self, header: &Value, claims: &Value) -> String {
        let message = unsigned(header, claims);
        let signature = self.pair.sign(&SystemRandom::new(), message.as_bytes()).unwrap();
        format!("{message}.{}", base64(signature))
    }
}

pub struct Issuer {
    pub url: String,
    pub key: Key,
    site: Arc<Mutex<Site>>,
}

/// What the issuer publishes.
pub struct Site {
    pub metadata_path: &'static str,
    pub metadata: Value,
    pub keys: Vec<Value>,
    pub is_down: bool,
    pub key_fetches: usize,
}

impl Site {
    fn answer(&mut self, path: &str) -> Result<String, StatusCode> {
        self.key_fetches += usize::from(path == "/keys");
        match path {
            _ if self.is_down => Err(StatusCode::BAD_GATEWAY),
            "/keys" => Ok(json!({ "keys": self.keys }).to_string()),
            _ if path == self.metadata_path => Ok(self.metadata.to_string()),
            _ => Err(StatusCode::NOT_FOUND),
        }
    }
}

impl Issuer {
    pub async fn start() -> Self {
        let ((listener, address), key) = (listen().await, Key::new("first"));
        let url = format!("http://{address}/realm");
        let site = Arc::new(Mutex::new(Site {
            metadata_path: "/.well-known/oauth-authorization-server/realm",
            metadata: json!({ "issuer": url, "jwks_uri": format!("http://{address}/keys") }),
            keys: vec![key.jwk()],
            is_down: false,
            key_fetches: 0,
        }));
        let served = site.clone();
        let answer = async move |uri: Uri| served.lock().unwrap().answer(uri.path());
        tokio::spawn(async { axum::serve(listener, Router::new().fallback(answer)).await });
        Self { url, key, site }
    }

    pub fn site(&self) -> MutexGuard<'_, Site> {
        self.site.lock().unwrap()
    }

    pub fn auth(&self) -> Auth {
        Auth::jwt(RESOURCE, &self.url)
    }

    pub fn jwt(&self) -> Jwt {
        Jwt::new(&self.url, RESOURCE)
    }

    pub fn claims(&self, subject: &str, scope: &str) -> Value {
        let expiry = now() + 3600;
        json!({ "iss": self.url, "aud": RESOURCE, "sub": subject, "scope": scope, "exp": expiry })
    }

    pub fn token(&self, subject: &str, scope: &str) -> String {
        self.key.sign(&self.claims(subject, scope))
    }
}

/// A client, still without a token, of a server that `jwt` guards.
pub async fn guarded_by(jwt: Jwt) -> Client {
    Client::new(serve(plain().auth(Auth::new(RESOURCE, jwt))).await, LATEST)
}
