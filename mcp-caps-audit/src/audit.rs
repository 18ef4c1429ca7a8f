//! Audits one server under each way of opening a conversation.

use std::time::{Duration, Instant};

use crate::cli::Options;
use crate::declaration::{Feature, Kind};
use crate::judge::Judge;
use crate::observe::{Observations, observe};
use crate::report::{NotServed, ServerReport, Skip, SkipReason};
use crate::secrets::{Secrets, inert};
use crate::session::{Greeting, Session};
use crate::target::{Server, Target};
use crate::wire::{Answer, Fault, Revision};

/// Some older servers ignore `server/discover`. Once `initialize` has shown how long the server
/// takes to start, silence is awaited for four times that, plus this.
const DISCOVERY_MARGIN: Duration = Duration::from_secs(5);

pub async fn audit(server: Server, options: &Options) -> ServerReport {
    let Server { name, target, secrets } = server;
    let name = inert(&name);
    let target = match target {
        Ok(target) => target,
        Err(why) => {
            let skip = Skip { reason: SkipReason::NotStarted, detail: secrets.clean(&why) };
            return ServerReport::new(name, Vec::new(), Vec::new(), Some(skip));
        }
    };
    let revisions =
        options.revision.map_or(vec![Revision::Nov2025, Revision::Jul2026], |only| vec![only]);
    let (mut audits, mut not_served, mut skips) = (Vec::new(), Vec::new(), Vec::new());
    let mut patience = options.timeout;
    // One after the other: two copies of a server may compete for a port or a lock.
    for &revision in &revisions {
        let started = Instant::now();
        match open(&target, revision, patience, options).await {
            Ok((mut session, greeting)) => {
                patience = patience.min(started.elapsed() * 4 + DISCOVERY_MARGIN);
                let seen = observe(&mut session, &greeting, options.timeout).await;
                session.close().await;
                skips.extend(cut_off(&greeting, &seen, &secrets));
                let judge = Judge {
                    greeting: &greeting,
                    seen: &seen,
                    secrets: &secrets,
                    allow_empty: options.allow_empty,
                    has_credentials: target.has_credentials(),
                };
                audits.push(judge.audit());
            }
            Err(answer) => {
                let (method, detail) =
                    (revision.opening_method(), secrets.clean(&answer.to_string()));
                skips.push(match answer {
                    Answer::None(Fault::Gone(_)) => {
                        Skip { reason: SkipReason::NotStarted, detail: detail.clone() }
                    }
                    _ => skip(&answer, SkipReason::NotMcp, format!("{method}: {detail}")),
                });
                not_served.push(NotServed { method, detail });
            }
        }
    }
    let nothing_checked = skips.len() == revisions.len();
    let skip = skips.into_iter().min_by_key(|skip| skip.reason).filter(|_| nothing_checked);
    ServerReport::new(name, audits, not_served, skip)
}

/// A server that refuses our `initialize` and names older revisions is asked again for the newest of them.
async fn open<'a>(
    target: &'a Target,
    revision: Revision,
    patience: Duration,
    options: &Options,
) -> Result<(Session<'a>, Greeting), Answer> {
    let opened = Session::open(target, revision, patience).await;
    if let (Err(Answer::Error(error)), None, false) =
        (&opened, options.revision, revision.is_stateless())
    {
        let supported = error.data["supported"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|date| date.as_str());
        if let Some(date) = supported.filter(|date| *date < revision.date()).max() {
            return Session::open(target, Revision::handshake_at(date), patience).await;
        }
    }
    opened
}

/// A server that greets us and then answers none of its declared lists has not passed anything.
fn cut_off(greeting: &Greeting, seen: &Observations, secrets: &Secrets) -> Option<Skip> {
    let declared =
        Kind::ALL.iter().filter(|&&kind| greeting.declaration.has(Feature::Entries(kind)));
    let unanswered: Option<Vec<_>> = declared
        .map(|kind| {
            seen.lists[kind].as_ref().err().filter(|probe| matches!(probe.answer, Answer::None(_)))
        })
        .collect();
    let probe = *unanswered?.first()?;
    let detail = format!("{}: {}", probe.method, secrets.clean(&probe.answer.to_string()));
    Some(skip(&probe.answer, SkipReason::StoppedAnswering, detail))
}

fn skip(answer: &Answer, otherwise: SkipReason, detail: String) -> Skip {
    let reason = match answer {
        Answer::None(Fault::Unauthorized(_)) => SkipReason::NeedsAuthorization,
        _ => otherwise,
    };
    Skip { reason, detail }
}
