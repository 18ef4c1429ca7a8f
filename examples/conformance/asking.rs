//! Questions to the client. The same askers serve every revision.

use mcp_caps::{
    Error,
    ask::{Root, Sample},
    prelude::*,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Conformance;

#[derive(Deserialize, JsonSchema)]
pub struct Person {
    pub name: String,
}

#[derive(Deserialize, JsonSchema)]
struct Favourite {
    color: String,
}

#[derive(Deserialize, JsonSchema)]
struct Background {
    context: String,
}

#[derive(Deserialize, JsonSchema)]
struct Approval {
    ok: bool,
}

#[handlers(asking)]
impl Conformance {
    /// Put a prompt to the client's model.
    #[tool]
    fn test_sampling(prompt: String, #[ask(sample_prompt)] reply: String) -> String {
        format!("LLM response: {reply} (to: {prompt})")
    }

    #[asker]
    async fn sample_prompt(ask: Ask, prompt: String) -> Result<String, Error> {
        Ok(ask.sample("reply", Sample::new(prompt).max_tokens(100)).await?.text())
    }

    /// Greet the user by name.
    #[tool]
    fn test_input_required_result_elicitation(#[ask(user_name)] name: String) -> String {
        format!("Hello, {name}!")
    }

    /// Greet the user by name, with no request on the response's stream.
    #[tool]
    fn test_streaming_elicitation(#[ask(user_name)] name: String) -> String {
        Self::test_input_required_result_elicitation(name)
    }

    /// Greet the user by name, in a task.
    #[tool(task = "required")]
    fn test_tool_with_task(#[ask(user_name)] name: String) -> String {
        Self::test_input_required_result_elicitation(name)
    }

    #[asker]
    async fn user_name(ask: Ask) -> Result<String, Error> {
        Ok(ask.form::<Person>("user_name", "What is your name?").await?.required()?.name)
    }

    /// Ask the client's model for the capital of France.
    #[tool]
    fn test_input_required_result_sampling(#[ask(capital)] capital: String) -> String {
        capital
    }

    /// Need a client with a model.
    #[tool]
    fn test_missing_capability(#[ask(capital)] capital: String) -> String {
        capital
    }

    #[asker]
    async fn capital(ask: Ask) -> Result<String, Error> {
        let question = Sample::new("What is the capital of France?").max_tokens(100);
        Ok(ask.sample("capital_question", question).await?.text())
    }

    /// List the client's roots.
    #[tool]
    fn test_input_required_result_list_roots(#[ask(roots)] roots: Vec<Root>) -> Vec<Content> {
        roots.into_iter().map(|root| Content::text(root.uri)).collect()
    }

    #[asker]
    async fn roots(ask: Ask) -> Result<Vec<Root>, Error> {
        ask.roots("client_roots").await
    }

    /// Run once the state has come back intact.
    #[tool]
    fn test_input_required_result_request_state(#[ask(approval)] ok: bool) -> String {
        format!("state-ok: {ok}")
    }

    /// Never run with a state that was altered.
    #[tool]
    fn test_input_required_result_tampered_state(#[ask(approval)] ok: bool) -> bool {
        ok
    }

    #[asker]
    async fn approval(ask: Ask) -> Result<bool, Error> {
        Ok(ask.form::<Approval>("confirm", "Please confirm").await?.required()?.ok)
    }

    /// Ask three questions in one round.
    #[tool]
    fn test_input_required_result_multiple_inputs(#[ask(all_at_once)] summary: String) -> String {
        summary
    }

    #[asker]
    async fn all_at_once(ask: Ask) -> Result<String, Error> {
        let person = ask.form::<Person>("user_name", "What is your name?");
        let greeting = ask.sample("greeting", Sample::new("Generate a greeting").max_tokens(50));
        let roots = ask.roots("client_roots");
        let (name, greeting) = (person.await?.required()?.name, greeting.await?.text());
        Ok(format!("{greeting} {name} has {} roots.", roots.await?.len()))
    }

    /// Ask two questions in turn.
    #[tool]
    fn test_input_required_result_multi_round(#[ask(in_turn)] summary: String) -> String {
        summary
    }

    #[asker]
    async fn in_turn(ask: Ask) -> Result<String, Error> {
        let Person { name } = ask.form("step1", "Step 1: What is your name?").await?.required()?;
        let second = ask.form("step2", "Step 2: What is your favorite color?");
        let Favourite { color } = second.await?.required()?;
        Ok(format!("{name} likes {color}."))
    }

    /// Ask only what the client can answer.
    #[tool]
    fn test_input_required_result_capabilities(#[ask(any_name)] name: String) -> String {
        name
    }

    #[asker]
    async fn any_name(ask: Ask) -> Result<String, Error> {
        if ask.client().forms() {
            return Self::user_name(ask).await;
        }
        Ok(ask.sample("any_name", Sample::new("Suggest a name").max_tokens(10)).await?.text())
    }

    /// A prompt that asks for its context.
    #[prompt]
    fn test_input_required_result_prompt(#[ask(context)] context: String) -> String {
        format!("Use this context: {context}")
    }

    #[asker]
    async fn context(ask: Ask) -> Result<String, Error> {
        let form = ask.form::<Background>("user_context", "What context should the prompt use?");
        Ok(form.await?.required()?.context)
    }
}
