//! How a client learns where to get a token, and tokens that are not JWTs.

use std::time::{Duration, SystemTime};

use hyper::Method;
use mcp_caps::auth::{Auth, Claims, TokenError, Verifier};
use serde_json::json;

use crate::{
    client::{BOTH, Client, EARLIER, LATEST, serve},
    issuer::{Issuer, RESOURCE},
    servers::{lab, plain},
};

pub const METADATA: &str =
    r#"resource_metadata="https://mcp.example/.well-known/oauth-protected-resource/mcp""#;

#[tokio::test]
async fn every_request_without_a_token_is_challenged() {
    let issuer = Issuer::start().await;
    let address = serve(lab().0.auth(issuer.auth())).await;
    let token = issuer.token("ada", "");
    for client in BOTH.map(|revision| Client::new(address, revision)) {
        for request in [
            client.initialize(),
            client.list(),
            client.http(Method::GET),
            client.http(Method::DELETE),
            client.list().header("authorization", "Basic YTpi"),
            client.list().header("authorization", "Bearer "),
            client.list().path(&format!("/mcp?access_token={token}")),
        ] {
            let response = request.send().await;
            assert_eq!(response.status, 401);
            assert_eq!(response.header("www-authenticate"), Some(&*format!("Bearer {METADATA}")));
        }
        let preflight = client.http(Method::OPTIONS).header("origin", "http://localhost");
        assert_eq!(preflight.status().await, 204);
    }
    assert_eq!(issuer.site().key_fetches, 0);
    let client = Client::new(address, LATEST);
    let request = client.list().header("authorization", format!("bearer  {token}"));
    assert_eq!(request.clone().header("host", "mcp.example").status().await, 200);
    request.also("authorization", "Bearer other").fails(400, -31001).await;
}

#[tokio::test]
async fn the_metadata_is_public_and_names_the_first_scopes() {
    let issuer = Issuer::start().await;
    let auth = issuer.auth().require_scopes(["mcp"]).suggest_scopes(["read"]);
    let client = Client::new(serve(plain().auth(auth)).await, LATEST);
    for path in
        ["/.well-known/oauth-protected-resource/mcp", "/.well-known/oauth-protected-resource"]
    {
        let expected = json!({
            "resource": RESOURCE,
            "authorization_servers": [issuer.url],
            "bearer_methods_supported": ["header"],
            "scopes_supported": ["mcp", "read"],
        });
        assert_eq!(client.http(Method::GET).path(path).send().await.json().await, expected);
    }
    let hints = format!(r#"scope="mcp read", {METADATA}"#);
    let reason = r#"error_description="The token is not a signed JWT""#;
    for (token, status, challenge) in [
        ("x".into(), 401, format!(r#"Bearer error="invalid_token", {hints}, {reason}"#)),
        (
            issuer.token("ada", "read"),
            403,
            format!(r#"Bearer error="insufficient_scope", {hints}"#),
        ),
    ] {
        let response = client.with_token(token).list().send().await;
        assert_eq!(
            (response.status, response.header("www-authenticate")),
            (status, Some(&*challenge))
        );
    }
    client.with_token(issuer.token("ada", "mcp")).list().result().await;
}

#[tokio::test]
async fn a_resource_that_is_a_bare_host_is_its_audience_with_or_without_a_slash() {
    let issuer = Issuer::start().await;
    let auth = Auth::jwt("https://mcp.example", &issuer.url);
    let client = Client::new(serve(plain().auth(auth)).await, LATEST);
    let challenge =
        r#"Bearer resource_metadata="https://mcp.example/.well-known/oauth-protected-resource""#;
    assert_eq!(client.list().send().await.header("www-authenticate"), Some(challenge));
    for audience in ["https://mcp.example", "https://mcp.example/"] {
        let mut claims = issuer.claims("ada", "");
        claims["aud"] = audience.into();
        client.with_token(issuer.key.sign(&claims)).list().result().await;
    }
}

struct ApiKeys;

impl Verifier for ApiKeys {
    async fn verify(&self, token: &str) -> Result<Claims, TokenError> {
        let (claims, hour) = (Claims::new("ada"), Duration::from_secs(3600));
        match token {
            "good" => Ok(claims.with_expiry(SystemTime::now() + hour)),
            "old" => Ok(claims.with_expiry(SystemTime::now() - hour)),
            "later" => Err(TokenError::Unavailable("The database is away".into())),
            _ => Err(TokenError::Invalid("No \"such\" key\r\nX-Evil: é".into())),
        }
    }
}

#[tokio::test]
async fn a_verifier_of_ones_own_decides() {
    let client = Client::new(serve(plain().auth(Auth::new(RESOURCE, ApiKeys))).await, LATEST);
    client.with_token("good").list().result().await;
    assert_eq!(client.with_token("old").list().fails(401, -31001).await, "The token has expired");
    assert_eq!(client.with_token("later").list().fails(503, -31000).await, "The database is away");
    let response = client.with_token("bad").list().send().await;
    let challenge = r#"Bearer error="invalid_token", error_description="No ?such? key??X-Evil: ?""#;
    assert_eq!(response.header("www-authenticate"), Some(challenge));
    let metadata = client.http(Method::GET).path("/.well-known/oauth-protected-resource");
    assert_eq!(metadata.status().await, 404);
}

#[tokio::test]
async fn streams_end_with_their_token() {
    let address = serve(lab().0.auth(Auth::new(RESOURCE, ApiKeys))).await;
    let earlier = Client::new(address, EARLIER).with_token("good").introduced().await;
    let changes = earlier.http(Method::GET).send().await;
    let listen = Client::new(address, LATEST).with_token("good").listen(&["lab://status"]);
    let listening = listen.send().await;
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(3601)).await;
    tokio::time::resume();
    assert!(changes.events().await.is_empty());
    assert_eq!(listening.events().await[1]["result"]["resultType"], "complete");
}
