//! The folder, through a handle that cannot reach outside it.

use std::{
    io::{self, ErrorKind, Read},
    path::{Component, Path, PathBuf},
};

use cap_std::{ambient_authority, fs::Dir};
use schemars::JsonSchema;
use serde::Serialize;

pub const MAX_FILE_BYTES: u64 = 8 << 20;

/// `Dir` confines each open as it happens, so a link swapped in after a check cannot lead out.
pub struct Folder {
    dir: Dir,
    pub root: PathBuf,
}

#[derive(Serialize, JsonSchema)]
pub struct Entry {
    pub path: String,
    pub is_folder: bool,
    /// A file's size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    #[serde(skip)]
    is_link: bool,
}

/// Dot-files hold credentials (`.env`, `.git/config`) too often to be served.
pub fn is_hidden(path: &Path) -> bool {
    path.components().any(|part| part != Component::CurDir && is_dotted(part))
}

fn is_dotted(part: Component) -> bool {
    part.as_os_str().as_encoded_bytes().starts_with(b".")
}

impl Folder {
    pub fn open(root: &Path) -> io::Result<Self> {
        let root = root.canonicalize()?;
        Ok(Self { dir: Dir::open_ambient_dir(&root, ambient_authority())?, root })
    }

    /// Where `path` leads. What is outside or hidden gets the same answer as what is not there.
    pub fn resolve(&self, path: &str) -> io::Result<PathBuf> {
        let given = Path::new(if path.is_empty() { "." } else { path });
        match self.dir.canonicalize(given) {
            Ok(real) if !is_hidden(given) && !is_hidden(&real) => Ok(real),
            _ => Err(io::Error::new(ErrorKind::NotFound, format!("{path:?} is not in the folder"))),
        }
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let real = self.resolve(path)?;
        // Opening a named pipe would wait for a writer.
        if !self.dir.metadata(&real)?.is_file() {
            return Err(io::Error::new(ErrorKind::NotFound, format!("{path:?} is not a file")));
        }
        let mut bytes = Vec::new();
        self.dir.open(real)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(io::Error::other(format!("{path:?} is larger than {limit} MiB")));
        }
        Ok(bytes)
    }

    /// What is directly inside the folder at `path`, by name.
    pub fn entries(&self, path: &str) -> io::Result<Vec<Entry>> {
        let items = self.dir.read_dir(self.resolve(path)?)?;
        let parent = path.trim_end_matches('/');
        let mut entries: Vec<_> = items.filter_map(|it| self.entry(parent, it.ok()?)).collect();
        entries.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    fn entry(&self, parent: &str, item: cap_std::fs::DirEntry) -> Option<Entry> {
        let name = item.file_name().into_string().ok().filter(|it| !is_hidden(it.as_ref()))?;
        let path = if parent.is_empty() { name } else { format!("{parent}/{name}") };
        let is_link = item.file_type().ok()?.is_symlink();
        let metadata = match is_link {
            true => self.dir.metadata(self.resolve(&path).ok()?).ok()?,
            false => item.metadata().ok()?,
        };
        let (is_folder, bytes) = (metadata.is_dir(), metadata.is_file().then(|| metadata.len()));
        (is_folder || bytes.is_some()).then_some(Entry { path, is_folder, bytes, is_link })
    }

    /// Up to `limit` files at any depth, in the order of their paths, starting after `last`.
    pub fn files_after(&self, last: &str, limit: usize) -> Vec<Entry> {
        let last = Path::new(last);
        let backwards = |path: &str| self.entries(path).unwrap_or_default().into_iter().rev();
        let (mut files, mut pending) = (Vec::new(), Vec::from_iter(backwards("")));
        while files.len() < limit
            && let Some(entry) = pending.pop()
        {
            let is_ahead = Path::new(&entry.path) > last;
            if !entry.is_folder {
                files.extend(is_ahead.then_some(entry));
            // A linked folder is listed under its own name, and could hold itself.
            } else if !entry.is_link && (is_ahead || last.starts_with(&entry.path)) {
                pending.extend(backwards(&entry.path));
            }
        }
        files
    }
}
