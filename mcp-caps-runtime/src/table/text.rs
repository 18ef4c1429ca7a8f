/// Text put together in const code, where `format!` cannot run.
pub struct Text<const CAPACITY: usize> {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl<const CAPACITY: usize> Text<CAPACITY> {
    pub const EMPTY: Self = Self { bytes: [0; CAPACITY], len: 0 };

    pub const fn push(&mut self, text: &str) {
        let free = self.bytes.split_at_mut(self.len).1;
        assert!(text.len() <= free.len(), "the names in this server are too long to put together");
        free.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        self.len += text.len();
    }

    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}
