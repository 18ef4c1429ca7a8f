//! Every file at any depth, a page at a time, in the order of their paths.

use std::{
    collections::VecDeque,
    path::Path,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use crate::folder::{Entry, Folder, Name};

pub const PAGE_SIZE: usize = 1_000;
const PAUSED_WALKS: usize = 8;

/// A folder can only be read whole, so a walk is kept from one page to the next. Its cursor also
/// holds the last path, from which a new walk can go on if that one was forgotten.
#[derive(Default)]
pub struct Pages {
    /// Each walk's cursor, and the names that it has yet to visit, the next one last.
    paused: Mutex<VecDeque<(String, Vec<Name>)>>,
    serial: AtomicU64,
}

impl Pages {
    /// The files after `cursor`, which is empty at first, and the cursor for the next page.
    pub fn after(&self, folder: &Folder, cursor: &str) -> (Vec<Entry>, Option<String>) {
        let last = Path::new(cursor.split_once(':').map_or("", |(_, last)| last));
        let is_ahead = |path: &str| Path::new(path) > last;
        let unvisited = |path: &str| {
            let names = folder.names(path).unwrap_or_default().into_iter().rev();
            names.filter(|name| is_ahead(&name.path) || last.starts_with(&name.path))
        };
        let mut pending = self.resume(cursor).unwrap_or_else(|| unvisited("").collect());
        let mut files = Vec::new();
        while files.len() < PAGE_SIZE
            && let Some(name) = pending.pop()
        {
            let is_link = name.is_link;
            match folder.entry(name) {
                Some(entry) if !entry.is_folder && is_ahead(&entry.path) => files.push(entry),
                // A linked folder is listed under its own name, and could hold itself.
                Some(entry) if entry.is_folder && !is_link => {
                    pending.extend(unvisited(&entry.path))
                }
                _ => {}
            }
        }
        let next = files.last().filter(|_| !pending.is_empty()).map(|it| self.pause(it, pending));
        (files, next)
    }

    fn resume(&self, cursor: &str) -> Option<Vec<Name>> {
        let mut paused = self.paused.lock().unwrap();
        let place = paused.iter().position(|(known, _)| known == cursor)?;
        paused.remove(place).map(|(_, pending)| pending)
    }

    fn pause(&self, last: &Entry, pending: Vec<Name>) -> String {
        // The number keeps a client from going on with another's older view of the folder.
        let cursor = format!("{}:{}", self.serial.fetch_add(1, Ordering::Relaxed), last.path);
        let mut paused = self.paused.lock().unwrap();
        paused.push_front((cursor.clone(), pending));
        paused.truncate(PAUSED_WALKS);
        cursor
    }
}
