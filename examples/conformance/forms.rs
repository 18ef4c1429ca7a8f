//! Forms whose schemas come from Rust types.

use mcp_caps::{Error, prelude::*};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Conformance;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Account {
    /// User's response
    username: String,
    /// User's email address
    #[schemars(email)]
    email: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Profile {
    name: String,
    age: u8,
    score: f64,
    status: Status,
    verified: bool,
}

impl Default for Profile {
    fn default() -> Self {
        let name = "John Doe".into();
        Self { name, age: 30, score: 95.5, status: Status::Active, verified: true }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Active,
    Inactive,
    Pending,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Choices {
    untitled_single: Untitled,
    titled_single: Titled,
    legacy_enum: Legacy,
    untitled_multi: Vec<Untitled>,
    titled_multi: Vec<Titled>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Untitled {
    Option1,
    Option2,
    Option3,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Titled {
    /// First Option
    Value1,
    /// Second Option
    Value2,
    /// Third Option
    Value3,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("enumNames" = ["Option One", "Option Two", "Option Three"]))]
enum Legacy {
    Opt1,
    Opt2,
    Opt3,
}

#[handlers(forms)]
impl Conformance {
    /// Ask the user for a name and an email address.
    #[tool]
    fn test_elicitation(
        message: String,
        #[ask(account)] answer: Answer<Account>,
    ) -> serde_json::Result<String> {
        Ok(format!("User response: {} (to: {message})", describe(answer)?))
    }

    #[asker]
    async fn account(ask: Ask, message: String) -> Result<Answer<Account>, Error> {
        ask.form("account", message).await
    }

    /// Show a form in which every field has a default.
    #[tool]
    fn test_elicitation_sep1034_defaults(
        #[ask(profile)] answer: Answer<Profile>,
    ) -> serde_json::Result<String> {
        Ok(format!("Elicitation completed: {}", describe(answer)?))
    }

    #[asker]
    async fn profile(ask: Ask) -> Result<Answer<Profile>, Error> {
        ask.form("profile", "Please review your profile").await
    }

    /// Show a form with every kind of choice.
    #[tool]
    fn test_elicitation_sep1330_enums(
        #[ask(choices)] answer: Answer<Choices>,
    ) -> serde_json::Result<String> {
        Ok(format!("Elicitation completed: {}", describe(answer)?))
    }

    #[asker]
    async fn choices(ask: Ask) -> Result<Answer<Choices>, Error> {
        ask.form("choices", "Please choose").await
    }
}

fn describe(answer: Answer<impl Serialize>) -> serde_json::Result<String> {
    Ok(match answer {
        Answer::Accepted(form) => {
            format!("action=accept, content={}", serde_json::to_string(&form)?)
        }
        Answer::Declined => "action=decline".into(),
        Answer::Cancelled => "action=cancel".into(),
    })
}
