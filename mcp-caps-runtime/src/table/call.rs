use std::{
    any::Any,
    pin::Pin,
    sync::{Arc, Mutex},
};

use serde_json::value::RawValue;

use super::{Erased, downcast};
use crate::{
    Chosen, Content, Contents, Message, Page, catalog::Owner, error::Error, request::Request,
    schema::Arguments, shared::Shared, sync::Locked,
};

pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

pub type Outcome = Result<Reply, Error>;

/// Extracts a handler's parameters, calls it and converts what it returns.
#[derive(Clone, Copy)]
pub enum Adapter {
    Plain(fn(Call<'_>) -> Outcome),
    Async(fn(Call<'_>) -> Started<'_>),
}

/// An async handler's work, unless its parameters were refused.
pub type Started<'a> = Result<BoxFuture<'a, Outcome>, Error>;

pub fn started<'a, F>(future: F, convert: fn(F::Output) -> Outcome) -> Started<'a>
where
    F: Future + 'a,
    F: Send, // Clients' requests move between threads: drop that value before the `.await`.
{
    converted(Box::pin(future), convert)
}

/// Compiled once for each return type. A future for each handler would slow every build.
fn converted<'a, T: 'a>(future: BoxFuture<'a, T>, convert: fn(T) -> Outcome) -> Started<'a> {
    Ok(Box::pin(async move { convert(future.await) }))
}

/// What a handler returned, with its type forgotten.
pub enum Reply {
    Nothing,
    Content(Vec<Content>),
    Structured { json: Box<RawValue>, content: Vec<Content> },
    Contents(Vec<Contents>),
    Messages(Vec<Message>),
    Values(Vec<String>),
    Listed(Page),
    Json(Box<RawValue>),
    Answer(Box<dyn Any + Send>),
}

/// All that an adapter may use. Only the dispatcher makes one, which is why handles cannot be
/// had in any other way.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub(crate) server: &'a Erased,
    pub(crate) arguments: &'a Arguments,
    pub(crate) context: &'a Context,
}

impl<'a> Call<'a> {
    pub fn server<S: 'static>(self) -> &'a S {
        downcast(self.server)
    }

    /// Takes what the asker of the parameter `ident` returned.
    pub fn answer<T: 'static>(self, ident: &'static str) -> T {
        let answer = self.context.take_answer(ident).downcast();
        *answer.expect("an asker returns the type of the parameter that it fills")
    }
}

/// What handles are made from.
pub(crate) struct Context {
    pub shared: Arc<Shared>,
    pub owner: Arc<Owner>,
    /// Absent in a background method.
    pub request: Option<Arc<Request>>,
    pub chosen: Chosen,
    pub answers: Mutex<Vec<(&'static str, Box<dyn Any + Send>)>>,
    /// Present while questions can be put.
    #[cfg(feature = "ask")]
    pub conversation: Option<Arc<crate::ask::Conversation>>,
}

impl Context {
    pub fn new(shared: &Arc<Shared>, owner: &Arc<Owner>, request: Option<&Arc<Request>>) -> Self {
        Self {
            shared: shared.clone(),
            owner: owner.clone(),
            request: request.cloned(),
            chosen: Chosen { arguments: None },
            answers: Mutex::default(),
            #[cfg(feature = "ask")]
            conversation: None,
        }
    }

    pub fn request(&self) -> &Arc<Request> {
        self.request.as_ref().expect("background methods take no per-request handle")
    }

    fn take_answer(&self, ident: &str) -> Box<dyn Any + Send> {
        let mut answers = self.answers.locked();
        let place = answers.iter().position(|(filled, _)| *filled == ident);
        answers.swap_remove(place.expect("askers finish before their handler runs")).1
    }
}
