//! From JSON text to tokens.

use memchr::memchr2;
use serde_json::Value;

use super::{At, Span, Tape, Token};
use crate::schema::Refusal;

/// Leaves room in a `u32` for what is added when strings are read as JSON.
const MAX_BYTES: usize = 1 << 30;

pub enum Unreadable {
    Syntax,
    Length,
    Depth,
    Surrogate,
}

impl Tape {
    /// Adds a value, whose lists and objects may nest `max_depth` deep.
    ///
    /// `json` must have passed serde_json: other text does no harm, but is not always noticed.
    pub fn read(&mut self, json: &str, max_depth: usize) -> Result<At, Refusal> {
        self.scan(json, max_depth).map_err(|unreadable| match unreadable {
            Unreadable::Syntax => Refusal::new("the text is not JSON"),
            Unreadable::Length => Refusal::new("the JSON is longer than 1 GiB"),
            Unreadable::Depth => {
                Refusal::new(format_args!("the nesting is deeper than {max_depth} levels"))
            }
            Unreadable::Surrogate => {
                Refusal::new("a string has a `\\u` escape for half of a surrogate pair")
            }
        })
    }

    /// Adds the value that a string on the tape spells.
    pub fn read_text(&mut self, string: At, max_depth: usize) -> Result<At, Unreadable> {
        let json = self.text(string).to_owned();
        self.scan(&json, max_depth)
    }

    fn scan(&mut self, json: &str, max_depth: usize) -> Result<At, Unreadable> {
        if json.len() > MAX_BYTES {
            return Err(Unreadable::Length);
        }
        self.text.reserve(json.len());
        self.tokens.reserve((json.len() / 3 + 1).min(64));
        let at = self.end();
        Scanner { tape: self, json, place: 0 }.value(max_depth).map(|()| at)
    }

    /// Adds a value that the server made itself.
    pub fn add(&mut self, value: &Value) -> At {
        self.read(&value.to_string(), usize::MAX).expect("a `Value` is written as JSON")
    }
}

struct Scanner<'a> {
    tape: &'a mut Tape,
    json: &'a str,
    place: usize,
}

impl Scanner<'_> {
    /// The next byte that matters. In valid JSON, commas and colons do not.
    #[inline]
    fn peek(&mut self) -> Result<u8, Unreadable> {
        loop {
            match self.json.as_bytes().get(self.place) {
                Some(b' ' | b'\t' | b'\n' | b'\r' | b',' | b':') => self.place += 1,
                byte => return byte.copied().ok_or(Unreadable::Syntax),
            }
        }
    }

    fn value(&mut self, depth_left: usize) -> Result<(), Unreadable> {
        let token = match self.peek()? {
            b'"' => self.string()?,
            b'-' | b'0'..=b'9' => self.number(),
            b't' => self.word("true", Token::Bool(true))?,
            b'f' => self.word("false", Token::Bool(false))?,
            b'n' => self.word("null", Token::Null)?,
            b'[' => return self.container(b']', depth_left),
            b'{' => return self.container(b'}', depth_left),
            _ => return Err(Unreadable::Syntax),
        };
        self.tape.tokens.push(token);
        Ok(())
    }

    fn container(&mut self, closer: u8, depth_left: usize) -> Result<(), Unreadable> {
        let depth_left = depth_left.checked_sub(1).ok_or(Unreadable::Depth)?;
        let at = self.tape.tokens.len();
        self.tape.tokens.push(Token::Null);
        self.place += 1;
        let mut len = 0;
        while self.peek()? != closer {
            self.value(depth_left)?;
            len += 1;
        }
        self.place += 1;
        let end = self.tape.end();
        self.tape.tokens[at] = match closer {
            b']' => Token::List { len, end },
            _ if len % 2 == 0 => Token::Object { end },
            _ => return Err(Unreadable::Syntax),
        };
        Ok(())
    }

    fn word(&mut self, word: &str, token: Token) -> Result<Token, Unreadable> {
        let is_there = self.json[self.place..].starts_with(word);
        self.place += word.len();
        is_there.then_some(token).ok_or(Unreadable::Syntax)
    }

    /// Copies the next `len` bytes to the tape.
    #[inline]
    fn keep(&mut self, len: usize) {
        self.tape.text.push_str(&self.json[self.place..self.place + len]);
        self.place += len;
    }

    fn since(&self, start: usize) -> Span {
        Span { start: start as u32, end: self.tape.text.len() as u32 }
    }

    fn number(&mut self) -> Token {
        let (mut len, mut is_decimal) = (0, false);
        for byte in &self.json.as_bytes()[self.place..] {
            match byte {
                b'0'..=b'9' | b'-' => {}
                b'.' | b'e' | b'E' | b'+' => is_decimal = true,
                _ => break,
            }
            len += 1;
        }
        let start = self.tape.text.len();
        self.keep(len);
        let span = self.since(start);
        if is_decimal { Token::Decimal(span) } else { Token::Integer(span) }
    }

    fn string(&mut self) -> Result<Token, Unreadable> {
        let start = self.tape.text.len();
        self.place += 1;
        loop {
            let rest = &self.json.as_bytes()[self.place..];
            let len = memchr2(b'"', b'\\', rest).ok_or(Unreadable::Syntax)?;
            self.keep(len);
            self.place += 1;
            if rest[len] == b'"' {
                return Ok(Token::Text(self.since(start)));
            }
            self.place += 1;
            let decoded = match rest.get(len + 1) {
                Some(&byte @ (b'"' | b'\\' | b'/')) => byte.into(),
                Some(b'n') => '\n',
                Some(b't') => '\t',
                Some(b'r') => '\r',
                Some(b'b') => '\u{8}',
                Some(b'f') => '\u{c}',
                Some(b'u') => self.unicode_escape()?,
                _ => return Err(Unreadable::Syntax),
            };
            self.tape.text.push(decoded);
        }
    }

    fn unicode_escape(&mut self) -> Result<char, Unreadable> {
        let first = self.code_unit()?;
        if let Some(decoded) = char::from_u32(first.into()) {
            return Ok(decoded);
        }
        self.word("\\u", Token::Null).map_err(|_| Unreadable::Surrogate)?;
        let pair = char::decode_utf16([first, self.code_unit()?]).next();
        pair.and_then(Result::ok).ok_or(Unreadable::Surrogate)
    }

    fn code_unit(&mut self) -> Result<u16, Unreadable> {
        let hex = self.json.get(self.place..self.place + 4).ok_or(Unreadable::Syntax)?;
        self.place += 4;
        u16::from_str_radix(hex, 16).map_err(|_| Unreadable::Syntax)
    }
}
