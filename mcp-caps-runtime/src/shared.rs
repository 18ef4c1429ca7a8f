use std::sync::Arc;

use crate::{Capabilities, Limits, catalog::Catalog, hub::Hub, table::Kind};

/// What server-wide handles reach. The user's server is not in it, so a server that keeps a
/// handle does not keep itself alive.
pub(crate) struct Shared {
    pub capabilities: Capabilities,
    pub limits: Limits,
    pub catalog: Catalog,
    pub hub: Arc<Hub>,
}

impl Shared {
    /// Tells this process's subscribers, unless the resource is hidden or gone.
    pub fn resource_updated(&self, uri: &str) {
        if self.hub.is_subscribed(uri) && self.catalog.resource(uri).is_ok() {
            self.hub.resource_updated(uri);
        }
    }

    /// Tells this process's listeners.
    pub fn list_changed(&self, kind: Kind) {
        self.hub.list_changed(kind);
    }
}
