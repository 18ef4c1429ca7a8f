use crate::{
    Revision,
    catalog::Entry,
    origin::Origin,
    table::BoxFuture,
    wire::{Envelope, Id, Verdict},
};

#[derive(Default)]
pub(crate) struct Tracing {}

#[derive(Clone)]
pub(crate) struct Span;

impl Tracing {
    pub fn span(&self, _: &Id, _: &Envelope<'_>, _: &Origin) -> Span {
        Span
    }
}

impl Span {
    pub fn record_revision(&self, _: Revision) {}

    pub fn record_entry(&self, _: &Envelope<'_>, _: &Entry) {}

    pub fn record_verdict(&self, _: Verdict) {}

    pub fn record_cancelled(&self) {}

    pub fn in_scope<T>(&self, work: impl FnOnce() -> T) -> T {
        work()
    }

    pub fn instrument<T>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> BoxFuture<'static, T> {
        Box::pin(work)
    }
}
