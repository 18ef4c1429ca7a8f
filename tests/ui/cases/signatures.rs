use std::rc::Rc;

use mcp_caps::prelude::*;

struct Point;

struct Notes;

#[server]
impl Notes {
    /// No derives.
    #[tool]
    fn bad_parameter(_at: Point) {}

    /// Handles are taken by value.
    #[tool]
    async fn borrowed_handle(log: &Log) {
        log.info("");
    }

    /// Not in `Json`.
    #[tool]
    async fn bad_return() -> Point { Point }

    /// No derives.
    #[tool]
    fn bad_json() -> Result<Json<Point>, String> { Ok(Json(Point)) }

    /// Not an error.
    #[tool]
    fn bad_error() -> Result<String, Point> { Err(Point) }

    /// Nothing to send.
    #[prompt]
    fn no_return() {}

    #[resource("notes://count")]
    fn number() -> usize { 0 }

    /// By value.
    #[tool]
    fn consumes(self) {}

    /// Exclusive.
    #[tool]
    async fn mutates(&mut self) {}

    /// Generic.
    #[tool]
    fn generic<T: ToString>(value: T) -> String { value.to_string() }

    /// Generic too.
    #[tool]
    fn anonymous(value: impl ToString) -> String { value.to_string() }

    /// Opaque.
    #[tool]
    fn opaque() -> impl ToString { 1 }

    /// Unsafe.
    #[tool]
    unsafe fn risky() {}

    #[background]
    fn blocking() {}

    /// A pattern has no name.
    #[tool]
    fn pair((a, b): (u8, u8)) -> u8 { a + b }

    /// Holds an `Rc` across an await.
    #[tool]
    async fn not_send() -> u8 {
        let shared = Rc::new(1);
        std::future::ready(()).await;
        *shared
    }
}

struct Counter(std::cell::Cell<u8>);

#[server]
impl Counter {
    /// The server itself cannot be shared.
    #[tool]
    fn count(&self) -> u8 { self.0.get() }
}

fn main() {
    mcp_caps::run(Counter(1.into()));
    Notes::bad_parameter(Point);
    Notes::generic(1);
    Notes.consumes();
    mcp_caps::run(Notes);
}
