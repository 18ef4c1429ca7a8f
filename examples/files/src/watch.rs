//! Turns the operating system's file events into notifications.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    time::Duration,
};

use mcp_caps::{ResourceList, ResourceUpdates};
use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher,
    event::ModifyKind,
};
use percent_encoding::percent_decode_str;
use tokio::{sync::mpsc, time::sleep};

use crate::{
    URI_PREFIX,
    folder::{Folder, is_hidden},
};

/// One save is several events, so they are gathered for this long.
const SETTLE: Duration = Duration::from_millis(50);

pub async fn report_changes(
    folder: &Folder,
    updates: &ResourceUpdates,
    list: &ResourceList,
) -> notify::Result<()> {
    let (sender, mut events) = mpsc::unbounded_channel();
    let config =
        Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(move |event| drop(sender.send(event)), config)?;
    watcher.watch(&folder.root, RecursiveMode::Recursive)?;

    while let Some(first) = events.recv().await {
        sleep(SETTLE).await;
        let mut changes = Changes::default();
        for event in std::iter::once(first).chain(std::iter::from_fn(|| events.try_recv().ok())) {
            changes.add(&folder.root, event);
        }
        for uri in updates.subscribed().iter().filter(|uri| changes.touch(folder, uri)) {
            updates.notify(uri);
        }
        if changes.names_changed {
            list.changed();
        }
    }
    Ok(())
}

#[derive(Default)]
struct Changes {
    /// Relative to the folder.
    paths: HashSet<PathBuf>,
    names_changed: bool,
}

impl Changes {
    fn add(&mut self, root: &Path, event: notify::Result<Event>) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            // Events were lost, so anything may have changed.
            self.paths.insert(PathBuf::new());
            self.names_changed = true;
            return;
        };
        let paths = event.paths.iter().filter_map(|path| path.strip_prefix(root).ok());
        for path in paths.filter(|path| !is_hidden(path)) {
            self.paths.insert(path.into());
            self.names_changed |= matches!(
                event.kind,
                EventKind::Create(_)
                    | EventKind::Remove(_)
                    | EventKind::Modify(ModifyKind::Name(_))
            );
        }
    }

    /// Whether the file at `uri`, the file that it links to, or a folder above either has changed.
    fn touch(&self, folder: &Folder, uri: &str) -> bool {
        let path = uri.strip_prefix(URI_PREFIX).unwrap_or(uri);
        let path = percent_decode_str(path).decode_utf8_lossy();
        let has_changed = |path: &Path| path.ancestors().any(|it| self.paths.contains(it));
        has_changed(Path::new(&*path)) || folder.resolve(&path).is_ok_and(|it| has_changed(&it))
    }
}
