//! One way to wrap every call, on every transport.

use std::{
    pin::pin,
    sync::{Arc, atomic::Ordering},
};

use crate::{
    Caller, Error,
    catalog::Entry,
    dispatch::Work,
    engine::Engine,
    handles::opaque_debug,
    request::Request,
    sync::{RunsOn, contained},
    table::BoxFuture,
    wire::{Envelope, Response, arguments_in},
};

type Wrapped = BoxFuture<'static, Result<Handled, Error>>;

pub(crate) type Wrapper = Box<dyn Fn(CallInfo, Next) -> Wrapped + Send + Sync>;

/// What a wrapper can see of a request. See [`Builder::wrap`](crate::Builder::wrap).
#[derive(Clone)]
pub struct CallInfo(Arc<Facts>);

struct Facts {
    request: Arc<Request>,
    method: String,
    target: Option<String>,
    /// Kept if it has arguments.
    message: Option<Box<str>>,
    entry: Option<Arc<Entry>>,
}

/// The rest of the wrappers, and the handler.
pub struct Next {
    engine: Arc<Engine>,
    call: CallInfo,
    work: Work,
    depth: usize,
}

/// A request's result. Only [`Next::run`] makes one, so a wrapper cannot answer in a handler's place.
pub struct Handled {
    request: Arc<Request>,
    response: Response,
}

opaque_debug!(CallInfo);
opaque_debug!(Next);
opaque_debug!(Handled);

impl CallInfo {
    pub(crate) fn new(
        envelope: &Envelope<'_>,
        request: &Arc<Request>,
        entry: Option<Arc<Entry>>,
    ) -> Self {
        let target = envelope.target().map(|target| (*target).to_owned());
        Self(Arc::new(Facts {
            request: request.clone(),
            method: (*envelope.method_name).to_owned(),
            target: target.or_else(|| entry.as_ref().map(|entry| entry.key().to_owned())),
            message: envelope.params.arguments.as_ref().map(|_| envelope.message.into()),
            entry,
        }))
    }

    /// Such as `tools/call`.
    pub fn method(&self) -> &str {
        &self.0.method
    }

    /// The tool's or prompt's name, the resource's URI, or the task's id.
    pub fn target(&self) -> Option<&str> {
        self.0.target.as_deref()
    }

    /// A tool's or prompt's arguments, as the JSON that the client sent.
    pub fn arguments(&self) -> Option<&str> {
        Some(arguments_in(self.0.message.as_ref()?)?.get())
    }

    /// Whether its handler changes nothing: `false` for a `#[method]` and for a tool that is not
    /// marked `read_only`.
    pub fn is_read_only(&self) -> bool {
        self.0.entry.as_ref().is_none_or(|entry| entry.definition.only_reads())
    }

    /// Who sent it.
    pub fn caller(&self) -> Caller {
        Caller { request: self.0.request.clone() }
    }
}

impl Handled {
    /// The JSON that the client will get as `result`.
    pub fn result(&self) -> &str {
        str::from_utf8(self.response.result()).expect("JSON is UTF-8")
    }
}

impl Next {
    /// Serves the request. A tool's failure is an `Err` here, and `isError` to the client.
    ///
    /// Dropping the future, as a time-out does, cancels the request: a handler that only reads
    /// stops at its next await, and any other runs on and learns through `Cancel`.
    pub async fn run(self) -> Result<Handled, Error> {
        let Self { engine, call, work, depth } = self;
        if let Some(wrapper) = engine.wrappers.get(depth) {
            let next = Self { engine: engine.clone(), call: call.clone(), work, depth: depth + 1 };
            return wrapper(call, next).await;
        }
        let request = call.0.request.clone();
        let mut unfinished = CancelOnDrop(Some(request.clone()));
        let counted = engine.detached.enter();
        let handled = RunsOn::new(Box::pin(async move {
            let _counted = counted;
            let response = contained(pin!(work.run(&engine, &request))).await?;
            Ok(Handled { request, response })
        }))
        .await;
        unfinished.0 = None;
        handled
    }
}

struct CancelOnDrop(Option<Arc<Request>>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(|request| request.cancel());
    }
}

pub(crate) fn run(
    engine: &Arc<Engine>,
    call: CallInfo,
    work: Work,
) -> BoxFuture<'static, Result<Response, Error>> {
    let request = call.0.request.clone();
    // A wrapper's timer could not fire while a plain `fn` held the thread that polls it.
    request.state.may_block.store(false, Ordering::Relaxed);
    let next = Next { engine: engine.clone(), call, work, depth: 0 };
    Box::pin(async move {
        let handled = contained(pin!(next.run())).await?;
        match Arc::ptr_eq(&handled.request, &request) {
            true => Ok(handled.response),
            false => Err(Error::protocol(
                crate::error::INTERNAL_ERROR,
                "A wrapper returned another request's result",
            )),
        }
    })
}
