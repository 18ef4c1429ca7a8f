//! The tower service, in an axum router.

use std::net::SocketAddr;

use axum::{Extension, Router};
use mcp_caps::{Builder, auth::Auth, http::Service};
use serde_json::json;

use crate::{
    client::{BOTH, Client, LATEST, listen},
    servers::{User, lab, plain},
};

async fn route(builder: Builder) -> (SocketAddr, Service) {
    let ((listener, address), mut app) = (listen().await, Router::new());
    let service = builder.build().unwrap().http_service().unwrap();
    for path in service.paths() {
        app = app.route_service(&path, service.clone());
    }
    let app = app.nest_service("/nested", service.clone()).layer(Extension(User("ada")));
    tokio::spawn(async { axum::serve(listener, app).await });
    (address, service)
}

#[tokio::test]
async fn it_serves_any_path_and_passes_extensions_on() {
    let (address, _) = route(lab().0).await;
    for revision in BOTH {
        let client = Client::connect(address, revision).await;
        for path in ["/mcp", "/mcp/", "/nested"] {
            let who = client.call("who", json!({})).path(path).text().await;
            assert!(who.ends_with(r#"Some("ada") None"#), "{who}");
        }
    }
}

#[tokio::test]
async fn it_checks_the_host() {
    let client = Client::new(route(plain().allow_host("mcp.example")).await.0, LATEST);
    client.list().header("host", "mcp:8080").fails(403, -32600).await;
    assert_eq!(client.list().header("host", "mcp.example").status().await, 200);
}

#[tokio::test]
async fn shutting_it_down_ends_its_streams() {
    let (address, service) = route(lab().0).await;
    let stream = Client::new(address, LATEST).listen(&["lab://status"]).send().await;
    service.shutdown().await;
    assert_eq!(stream.events().await[1]["result"]["resultType"], "complete");
}

#[tokio::test]
async fn its_paths_include_the_oauth_metadata() {
    let issuer = crate::issuer::Issuer::start().await;
    let (address, service) =
        route(plain().auth(Auth::jwt("https://a.example/mcp", &issuer.url))).await;
    let path = "/.well-known/oauth-protected-resource/mcp";
    assert_eq!(service.paths(), ["/mcp", "/mcp/", path, "/.well-known/oauth-protected-resource"]);
    let client = Client::new(address, LATEST);
    let metadata = client.http(hyper::Method::GET).path(path).send().await.json().await;
    assert_eq!(metadata["resource"], "https://a.example/mcp");
    assert_eq!(client.list().path("/nested/.well-known/x").status().await, 401);
}
