//! Numbers that stand for names, as comparing texts is slow in const code.

const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// A polynomial hash of `text`.
pub const fn digest(text: &str) -> u64 {
    let (mut digest, mut bytes) = (0_u64, text.as_bytes());
    while let [byte, later @ ..] = bytes {
        digest = digest.wrapping_add(*byte as u64).wrapping_mul(BASE);
        bytes = later;
    }
    digest
}

/// The [`digest`] of two texts put together, from theirs and the length of the second.
pub const fn join_digests(first: u64, second: u64, second_len: usize) -> u64 {
    first.wrapping_mul(BASE.wrapping_pow(second_len as u32)).wrapping_add(second)
}

#[test]
fn joining_digests_is_digesting_the_joined_text() {
    for (first, second) in [("git_", "log"), ("", "log"), ("git_", ""), ("é", "ü.x")] {
        let joined = join_digests(digest(first), digest(second), second.len());
        assert_eq!(joined, digest(&format!("{first}{second}")));
    }
    assert_ne!(digest("ab"), digest("ba"));
}
