//! A small JSON reader and writer, so that the bot builds with no downloads.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter, Write};
use std::ops::Index;

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    Array(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

/// `number`, `integer`, `text` and `items` panic if the value is of another type.
impl Json {
    pub fn parse(line: &str) -> Result<Json, String> {
        let mut reader = Reader { rest: line };
        match reader.value() {
            Some(value) if reader.rest.trim().is_empty() => Ok(value),
            _ => Err(format!("bad JSON at: {:.40}", reader.rest)),
        }
    }

    pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Json)>) -> Json {
        Json::Object(fields.into_iter().map(|(k, v)| (k.into(), v)).collect())
    }

    #[track_caller]
    pub fn number(&self) -> f64 {
        match self {
            Json::Number(number) => *number,
            _ => panic!("{self} is not a number"),
        }
    }

    #[track_caller]
    pub fn integer(&self) -> i64 {
        self.number() as i64
    }

    #[track_caller]
    pub fn text(&self) -> &str {
        match self {
            Json::Text(text) => text,
            _ => panic!("{self} is not a string"),
        }
    }

    #[track_caller]
    pub fn items(&self) -> &[Json] {
        match self {
            Json::Array(items) => items,
            _ => panic!("{self} is not an array"),
        }
    }
}

/// A missing field is null.
impl Index<&str> for Json {
    type Output = Json;

    fn index(&self, name: &str) -> &Json {
        match self {
            Json::Object(fields) => fields.get(name).unwrap_or(&Json::Null),
            _ => &Json::Null,
        }
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Json {
        Json::Text(text.into())
    }
}

impl From<i64> for Json {
    fn from(number: i64) -> Json {
        Json::Number(number as f64)
    }
}

impl Display for Json {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Json::Null => out.write_str("null"),
            Json::Bool(flag) => write!(out, "{flag}"),
            Json::Number(number) => write!(out, "{number}"),
            Json::Text(text) => {
                out.write_char('"')?;
                for c in text.chars() {
                    match c {
                        '\0'..='\x1f' | '"' | '\\' => write!(out, "\\u{:04x}", c as u32)?,
                        _ => out.write_char(c)?,
                    }
                }
                out.write_char('"')
            }
            Json::Array(items) => {
                let parts: Vec<_> = items.iter().map(Json::to_string).collect();
                write!(out, "[{}]", parts.join(","))
            }
            Json::Object(fields) => {
                let field =
                    |(name, value): (&String, _)| format!("{}:{value}", Json::from(&**name));
                let parts: Vec<_> = fields.iter().map(field).collect();
                write!(out, "{{{}}}", parts.join(","))
            }
        }
    }
}

struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    fn take(&mut self, token: &str) -> Option<()> {
        self.rest = self.rest.trim_start();
        self.rest = self.rest.strip_prefix(token)?;
        Some(())
    }

    fn value(&mut self) -> Option<Json> {
        self.rest = self.rest.trim_start();
        match self.rest.chars().next()? {
            'n' => self.take("null").map(|()| Json::Null),
            't' => self.take("true").map(|()| Json::Bool(true)),
            'f' => self.take("false").map(|()| Json::Bool(false)),
            '"' => self.text().map(Json::Text),
            '[' => self.list("[", "]", Self::value).map(Json::Array),
            '{' => {
                let fields = self.list("{", "}", Self::field)?;
                Some(Json::Object(fields.into_iter().collect()))
            }
            _ => {
                let end = self.rest.find(|c| !"+-.0123456789eE".contains(c));
                let (digits, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
                self.rest = rest;
                digits.parse().ok().map(Json::Number)
            }
        }
    }

    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        item: fn(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        self.take(open)?;
        let mut items = Vec::new();
        while self.take(close).is_none() {
            if !items.is_empty() {
                self.take(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn field(&mut self) -> Option<(String, Json)> {
        let name = self.text()?;
        self.take(":")?;
        Some((name, self.value()?))
    }

    fn text(&mut self) -> Option<String> {
        self.take("\"")?;
        let mut chars = self.rest.chars();
        let mut units = Vec::new(); // In UTF-16, since an escape may be half of a pair.
        loop {
            match chars.next()? {
                '"' => break,
                '\\' => units.push(match chars.next()? {
                    'u' => {
                        u16::from_str_radix(&String::from_iter(chars.by_ref().take(4)), 16).ok()?
                    }
                    letter => b"\"\\/\x08\x0c\n\r\t"["\"\\/bfnrt".find(letter)?].into(),
                }),
                c => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
            }
        }
        self.rest = chars.as_str();
        Some(String::from_utf16_lossy(&units))
    }
}
