use std::sync::Arc;

use serde::Serialize;
use serde_json::{Number, value::RawValue};

use crate::{
    request::{Outlet, Request},
    sync::Locked,
    wire::notification,
};

/// Tells the client how far this request has come. Nothing is sent unless the client asked.
/// In a task, it sets the status message.
#[derive(Clone)]
pub struct Progress {
    request: Arc<Request>,
}

super::per_request!(Progress);

/// A number that progress can be counted in.
pub trait Amount: Copy {
    #[doc(hidden)]
    fn amount(self) -> f64;
}

macro_rules! amounts {
    ($($number:ty),*) => {$(
        impl Amount for $number {
            fn amount(self) -> f64 {
                self as f64
            }
        }
    )*};
}

amounts!(f32, f64, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl Progress {
    /// Reports `done` out of `total`, which may be `None`.
    ///
    /// The protocol requires progress to rise, so a report that does not is left out.
    pub fn report<N: Amount>(&self, done: N, total: impl Into<Option<N>>) {
        self.send(done.amount(), total.into().map(N::amount), None);
    }

    /// As [`report`](Self::report), with words for the user.
    pub fn report_with<N: Amount>(&self, done: N, total: impl Into<Option<N>>, message: &str) {
        self.send(done.amount(), total.into().map(N::amount), Some(message));
    }

    fn send(&self, done: f64, total: Option<f64>, message: Option<&str>) {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Params<'a> {
            progress_token: &'a RawValue,
            progress: Number,
            #[serde(skip_serializing_if = "Option::is_none")]
            total: Option<Number>,
            #[serde(skip_serializing_if = "Option::is_none")]
            message: Option<&'a str>,
        }
        let (Some(progress), total) = (number(done), total.and_then(number)) else { return };
        match (&mut *self.request.state.outlet.locked(), &self.request.progress_token) {
            (Outlet::Stream { outbox, progress: last }, Some(progress_token)) if done > *last => {
                *last = done;
                let message = message.filter(|_| self.request.revision.has_progress_messages());
                let params = Params { progress_token, progress, total, message };
                outbox.send_unless_full(&notification("notifications/progress", &params));
            }
            (Outlet::Task(task), _) => task.set_status_message(match (message, total) {
                (Some(message), _) => message.to_owned(),
                (None, Some(total)) => format!("{progress} of {total}"),
                (None, None) => format!("{progress} done"),
            }),
            _ => {}
        }
    }
}

/// `3`, not `3.0`; `None` for what JSON cannot hold.
fn number(value: f64) -> Option<Number> {
    let whole = value as i64;
    if whole as f64 == value { Some(whole.into()) } else { Number::from_f64(value) }
}
