//! Pages, and templates that list their instances.

use std::sync::Mutex;

use mcp_caps::{
    Builder, Limits, ListError, Revision, Server,
    prelude::*,
    testing::{Client, Value, json},
};

use crate::support::{Checked, code, connect, names};

struct Library {
    books: Mutex<Vec<u32>>,
}

#[server]
impl Library {
    /// Hides a tool.
    #[tool]
    fn hide(name: &str, tools: ToolList) -> Result<(), ListError> {
        tools.hide(name)
    }

    /// Takes a book off the shelf.
    #[tool]
    fn lend(&self, id: u32, resources: ResourceList) {
        self.books.lock().unwrap().retain(|book| *book != id);
        resources.changed();
    }

    /// The third.
    #[tool]
    fn third() {}

    /// The first.
    #[prompt]
    fn a() -> &'static str {
        "a"
    }

    /// The second.
    #[prompt]
    fn b() -> &'static str {
        "b"
    }

    #[resource("lib://first")]
    fn first() -> &'static str {
        "first"
    }

    #[resource("lib://book/{id}", mime_type = "text/markdown", list = books)]
    fn book(id: u32) -> String {
        id.to_string()
    }

    fn books(&self) -> Vec<Resource> {
        let book = |id| Resource::new(format!("lib://book/{id}"), format!("book {id}"));
        self.books.lock().unwrap().iter().map(book).collect()
    }

    #[resource("lib://map/{id}", list = maps)]
    fn map(id: u32) -> String {
        id.to_string()
    }

    async fn maps(cursor: Option<String>) -> Page {
        let (id, next) = match cursor.as_deref() {
            None => (1, Some("a:b>c".into())),
            Some(cursor) => (cursor.len(), None),
        };
        Page::new(vec![Resource::new(format!("lib://map/{id}"), format!("map {id}"))], next)
    }

    #[resource("lib://last")]
    fn last() -> &'static str {
        "last"
    }
}

fn library() -> Library {
    Library { books: Mutex::new(vec![1, 2, 3, 4, 5]) }
}

async fn paged(server: impl Server, page_size: usize, revision: Revision) -> Checked {
    connect(Builder::new(server).limits(Limits { page_size, ..Limits::default() }), revision).await
}

/// The names on one page, and the params for the next.
async fn page(client: &mut Client, list: &str, params: Value) -> (String, Value) {
    let result = client.request(&format!("{list}/list"), params).await.unwrap();
    (names(result[list].as_array().unwrap()).join(", "), json!({ "cursor": result["nextCursor"] }))
}

#[tokio::test]
async fn every_page_size_gives_each_item_once_and_in_order() {
    let resources = "first, book 1, book 2, book 3, book 4, book 5, map 1, map 5, last";
    for revision in Revision::ALL {
        for size in [1, 2, 3, 6, 1000] {
            let mut client = paged(library(), size, revision).await;
            assert_eq!(names(&client.tools().await.unwrap()), ["hide", "lend", "third"]);
            assert_eq!(names(&client.prompts().await.unwrap()), ["a", "b"]);
            assert_eq!(names(&client.templates().await.unwrap()), ["book", "map"]);
            let listed = client.resources().await.unwrap();
            let listed_names: Vec<_> = listed.iter().map(|resource| &*resource.name).collect();
            assert_eq!(listed_names.join(", "), resources, "{size} a page");
            assert_eq!(listed[1].mime_type.as_deref(), Some("text/markdown"));
        }
    }
}

#[tokio::test]
async fn a_change_between_pages_skips_and_repeats_nothing() {
    for revision in Revision::ALL {
        let mut client = paged(library(), 2, revision).await;
        let (tools, more_tools) = page(&mut client, "tools", json!({})).await;
        let (resources, more_resources) = page(&mut client, "resources", json!({})).await;
        assert_eq!((&*tools, &*resources), ("hide, lend", "first, book 1"));
        client.call("lend", json!({ "id": 1 })).await.unwrap();
        client.call("hide", json!({ "name": "hide" })).await.unwrap();
        assert_eq!(
            page(&mut client, "tools", more_tools).await,
            ("third".into(), json!({ "cursor": null }))
        );
        assert_eq!(page(&mut client, "resources", more_resources).await.0, "book 2, book 3");
    }
}

#[tokio::test]
async fn a_cursor_is_refused_unless_it_is_one_of_ours_or_empty() {
    for revision in Revision::ALL {
        let mut client = paged(library(), 2, revision).await;
        for cursor in [json!("nonsense"), json!("-1"), json!(1), json!({})] {
            assert_eq!(
                code(client.request("tools/list", json!({ "cursor": cursor })).await),
                -32602
            );
        }
        for cursor in [json!(""), json!(null)] {
            assert_eq!(
                page(&mut client, "tools", json!({ "cursor": cursor })).await.0,
                "hide, lend"
            );
        }
    }
}

#[tokio::test]
async fn changed_tells_clients_of_other_instances() {
    for revision in Revision::ALL {
        let mut client = connect(library(), revision).await;
        client.follow_lists().await.unwrap();
        client.call("lend", json!({ "id": 3 })).await.unwrap();
        assert_eq!(client.notification().await.method, "notifications/resources/list_changed");
        assert!(client.resources().await.unwrap().iter().all(|it| it.uri != "lib://book/3"));
    }
}

struct Cached;

#[server]
impl Cached {
    #[resource("x://own", ttl = "5s")]
    fn own() -> &'static str {
        "own"
    }

    #[resource("x://shared", ttl = "1m", public)]
    fn shared() -> &'static str {
        "shared"
    }

    #[resource("x://item/{id}", list = items)]
    fn item(id: u8) -> String {
        id.to_string()
    }

    fn items() -> Vec<Resource> {
        Vec::new()
    }
}

#[tokio::test]
async fn what_handlers_compute_is_cached_only_as_far_as_their_author_says() {
    let mut client = connect(Cached, Revision::LATEST).await;
    for (method, params, ttl, scope) in [
        ("resources/list", json!({}), 0, "private"),
        ("resources/read", json!({ "uri": "x://item/1" }), 0, "private"),
        ("resources/read", json!({ "uri": "x://own" }), 5_000, "private"),
        ("resources/read", json!({ "uri": "x://shared" }), 60_000, "public"),
    ] {
        let result = client.request(method, params).await.unwrap();
        assert_eq!((&result["ttlMs"], &result["cacheScope"]), (&json!(ttl), &json!(scope)));
    }
}
