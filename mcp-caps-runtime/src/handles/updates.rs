use std::sync::Arc;

use tokio::sync::watch;

use super::{FromContext, opaque_debug};
use crate::{hub::Hub, shared::Shared, table::Context};

/// Tells subscribers that a resource changed. Taking it declares `resources.subscribe`.
#[derive(Clone)]
pub struct ResourceUpdates {
    shared: Arc<Shared>,
}

impl FromContext for ResourceUpdates {
    fn from_context(context: &Context) -> Self {
        Self { shared: context.shared.clone() }
    }
}

opaque_debug!(ResourceUpdates);

impl ResourceUpdates {
    /// Tells every client that subscribed to this URI, with or without escapes for what is not ASCII.
    pub fn notify(&self, uri: impl AsRef<str>) {
        self.shared.resource_updated(uri.as_ref());
    }

    /// Whether a client of this process is subscribed to `uri`.
    pub fn is_subscribed(&self, uri: impl AsRef<str>) -> bool {
        self.shared.hub.is_subscribed(uri.as_ref())
    }

    /// The URIs that clients of this process are subscribed to, sorted.
    pub fn subscribed(&self) -> Vec<String> {
        self.shared.hub.subscribed()
    }

    /// Follows the subscribed URIs as they change, so as to watch only what someone wants.
    pub fn watch(&self) -> Subscribed {
        let mut changes = self.shared.hub.uris_changed.subscribe();
        changes.mark_changed();
        Subscribed { hub: self.shared.hub.clone(), changes }
    }
}

/// The subscribed URIs over time, from [`ResourceUpdates::watch`].
pub struct Subscribed {
    hub: Arc<Hub>,
    changes: watch::Receiver<()>,
}

opaque_debug!(Subscribed);

impl Subscribed {
    /// The subscribed URIs, sorted: at once the first time, and then whenever they have changed.
    /// Dropping the future loses nothing.
    pub async fn next(&mut self) -> Vec<String> {
        self.changes.changed().await.expect("the hub holds the sender");
        self.hub.subscribed()
    }
}
