use mcp_caps::{Error, Revision, prelude::*, testing::Client};
use serde_json::json;

pub struct Tables;

/// Private, though the server is public.
struct Consent(bool);

#[server(include(askers))]
impl Tables {
    /// Its asker is in this block.
    #[tool]
    fn drop_table(table: String, #[ask(confirm)] consent: Consent) -> String {
        format!("{table} {}", consent.0)
    }

    #[asker]
    async fn confirm(&self, ask: Ask, table: &str) -> Result<Consent, Error> {
        Ok(Consent(ask.confirm("drop", format!("Drop {table}?")).await?))
    }

    /// Its asker is in another.
    #[tool]
    fn vacuum(#[ask(is_idle)] is_idle: bool) -> bool {
        is_idle
    }

    /// A required task is never replayed.
    #[tool(task = "required")]
    async fn export(ask: Ask) -> Result<bool, Error> {
        ask.confirm("export", "Export?").await
    }
}

#[handlers(askers)]
impl Tables {
    #[asker]
    async fn is_idle(ask: Ask) -> Result<bool, Error> {
        ask.confirm("idle", "Is it idle?").await
    }
}

#[tokio::test]
async fn an_asker_of_any_block_fills_its_parameter() {
    let mut client = Client::setup(Revision::LATEST)
        .capabilities(json!({"elicitation": {"form": {}}}))
        .answer(|_| Ok(json!({"action": "accept", "content": {"confirm": true}})))
        .connect(Tables)
        .await;
    assert_eq!(client.call("drop_table", json!({"table": "t"})).await.unwrap().text(), "t true");
    assert_eq!(client.call("vacuum", json!({})).await.unwrap().text(), "true");
}
