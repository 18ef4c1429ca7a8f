//! Decides from one answer whether a server handles a method. Doubt never counts against it.

use serde::Deserialize;

use crate::observe::{INVENTED, Probe, Subject};
use crate::wire::{Answer, METHOD_NOT_FOUND, NO_SUCH_ENTRY, REFUSED_BEFORE_DISPATCH, RpcError};

const NO_SUCH_THING: [&str; 3] = ["not found", "unknown", "no such"];
const DISOWNED: [&str; 3] = ["implement", "not support", "unsupported"];

#[derive(Clone, Copy, PartialEq)]
pub enum Handling {
    Handled,
    Unhandled,
    /// The answer is the one that an unknown method gets, yet may mean "no such entry".
    LikeUnknownMethod,
    /// No answer, or an error that says nothing about the method.
    Unclear,
}

pub fn handling(probe: &Probe, unknown_method: &Probe) -> Handling {
    let error = match (&probe.answer, &unknown_method.answer) {
        (Answer::Result(result), Answer::Result(usual)) if result.get() == usual.get() => {
            return Handling::LikeUnknownMethod;
        }
        (Answer::Result(_), _) => return Handling::Handled,
        (Answer::None(_), _) => return Handling::Unclear,
        (Answer::Error(error), _) => error,
    };
    if REFUSED_BEFORE_DISPATCH.contains(&error.code) {
        return Handling::Unclear;
    }
    if probe.subject == Subject::Invented && error.message.contains(INVENTED) {
        return Handling::Handled;
    }
    let words = wording(error, probe.method);
    let like_unknown = fails_alike(probe, unknown_method);
    let not_found = error.code == METHOD_NOT_FOUND;
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let (no_such_thing, disowns) = (says(&NO_SUCH_THING), says(&DISOWNED));
    // Some servers have their own code for an unknown method, but a gateway may refuse every method alike.
    let lacks_method =
        not_found || (like_unknown && words.contains("method") && (no_such_thing || disowns));
    // Others use -32601 for any failure, so when an entry was named, the words must be about the method.
    let speaks_of_method = like_unknown || disowns || words.is_empty() || words.contains("method");

    match probe.subject {
        Subject::Listed if lacks_method && !speaks_of_method => Handling::Unclear,
        Subject::Nothing | Subject::Listed if lacks_method => Handling::Unhandled,
        Subject::Nothing => Handling::Unclear,
        Subject::Invented if lacks_method => {
            let says_so_plainly = !like_unknown && disowns && error.message.contains(probe.method);
            // Tools, resources and prompts are often routed by name, with one error for every miss.
            let routed_by_name =
                matches!(probe.method, "tools/call" | "resources/read" | "prompts/get");
            if !speaks_of_method {
                Handling::Handled
            } else if routed_by_name && !says_so_plainly {
                Handling::LikeUnknownMethod
            } else {
                Handling::Unhandled
            }
        }
        _ if NO_SUCH_ENTRY.contains(&error.code) => Handling::Handled,
        _ if like_unknown => Handling::LikeUnknownMethod,
        Subject::Invented if no_such_thing => Handling::Handled,
        _ => Handling::Unclear,
    }
}

/// Whether two requests got the same error, apart from their methods' names.
pub fn fails_alike(one: &Probe, other: &Probe) -> bool {
    matches!(
        (&one.answer, &other.answer),
        (Answer::Error(first), Answer::Error(second))
            if first.code == second.code && wording(first, one.method) == wording(second, other.method)
    )
}

/// The message without the method's name, so that two methods' errors can be compared.
fn wording(error: &RpcError, method: &str) -> String {
    error.message.replace(method, "").trim().to_lowercase()
}

/// Whether a request succeeded, on a server that does not give a result for just any method.
pub fn accepted(probe: &Probe, unknown_method: &Probe) -> bool {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Outcome {
        is_error: Option<bool>,
    }
    !matches!(unknown_method.answer, Answer::Result(_))
        && probe.answer.read::<Outcome>().is_some_and(|outcome| outcome.is_error != Some(true))
}
