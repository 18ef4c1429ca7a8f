//! Compares what a server declared with what it was seen to do.

mod advice;
mod handling;

use crate::declaration::{Feature, Kind};
use crate::observe::{Listed, MOST_ENTRY_PROBES, Observations, Probe, Subject, suggestions};
use crate::report::{Audit, Check, Finding, Status, counted};
use crate::secrets::Secrets;
use crate::session::{Acknowledged, Greeting, LISTEN};
use crate::wire::METHOD_NOT_FOUND;
use handling::{Handling, accepted, fails_alike, handling};

pub struct Judge<'a> {
    pub greeting: &'a Greeting,
    pub seen: &'a Observations,
    pub secrets: &'a Secrets,
    pub allow_empty: bool,
    pub has_credentials: bool,
}

/// What is known about one feature.
#[derive(Default)]
struct Evidence {
    notes: Vec<String>,
    findings: Vec<Finding>,
    in_doubt: bool,
}

impl Evidence {
    fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    fn doubt(&mut self, note: impl Into<String>) {
        self.in_doubt = true;
        self.note(note);
    }

    fn drift(&mut self, note: impl Into<String>, finding: Finding) {
        self.findings.push(finding);
        self.note(note);
    }
}

impl Judge<'_> {
    pub fn audit(&self) -> Audit {
        let Greeting { declaration, revision, version, server } = self.greeting;
        let (mut checks, mut findings) = (Vec::new(), Vec::new());
        if declaration.names.is_empty() {
            findings.push(advice::nothing_declared());
        }
        for feature in Feature::ALL {
            let declared = declaration.has(feature);
            let evidence = if declared { self.declared(feature) } else { self.undeclared(feature) };
            if evidence.notes.is_empty() {
                continue;
            }
            let status = match (evidence.findings.is_empty(), evidence.in_doubt) {
                (false, _) => Status::Drift,
                (true, true) => Status::Unverified,
                (true, false) => Status::Ok,
            };
            let count = |listed: &Listed| listed.as_ref().ok().map(|listing| listing.count);
            checks.push(Check {
                capability: feature.to_string(),
                declared,
                status,
                observed: evidence.notes.join("; "),
                count: match feature {
                    Feature::Entries(kind) => count(&self.seen.lists[&kind]),
                    _ => None,
                },
                templates: count(&self.seen.templates)
                    .filter(|_| feature == Feature::Entries(Kind::Resources)),
            });
            findings.extend(evidence.findings);
        }
        checks.extend(declaration.unknown_names().map(|name| Check {
            capability: self.secrets.clean(name),
            declared: true,
            status: Status::Unverified,
            observed: "the audit has no probe for it".into(),
            count: None,
            templates: None,
        }));
        let shown =
            |name: &String| match Feature::ALL.iter().any(|known| known.to_string() == *name) {
                true => name.clone(),
                false => self.secrets.clean(name),
            };
        Audit {
            method: revision.opening_method(),
            revision: if version == revision.date() {
                version.clone()
            } else {
                self.secrets.clean(version)
            },
            server_info: server.as_deref().map(|server| self.secrets.clean(server)),
            declared: declaration.names.iter().map(shown).collect(),
            checks,
            findings,
        }
    }

    fn declared(&self, feature: Feature) -> Evidence {
        let mut evidence = Evidence::default();
        let revision = self.greeting.revision;
        let probes = self.probes(feature);
        match feature {
            Feature::Entries(kind) => {
                self.declared_list(kind, &mut evidence);
                for probe in probes {
                    self.require(feature, probe, &mut evidence);
                }
            }
            Feature::ListChanged(kind) => self.declared_list_changes(kind, &mut evidence),
            Feature::Subscribe if revision.is_stateless() => self.declared_updates(&mut evidence),
            Feature::Logging if revision.is_stateless() => {
                evidence.doubt("this revision has no logging request to try")
            }
            _ if probes.is_empty() => evidence.doubt("this revision does not define it"),
            Feature::Completions | Feature::Subscribe => self.require_one(feature, &mut evidence),
            _ => {
                for probe in probes {
                    self.require(feature, probe, &mut evidence);
                }
            }
        }
        evidence
    }

    /// Records whether a method that the declaration promises is handled.
    fn require(&self, feature: Feature, probe: &Probe, evidence: &mut Evidence) {
        let method = probe.method;
        match self.handling(probe) {
            Handling::Handled => evidence.note(format!("{method} handled")),
            Handling::Unhandled => {
                let seen = format!("{method} is answered with {}", self.quote(probe));
                let finding =
                    advice::false_advertising(feature, &seen, &format!("Handle {method}"));
                evidence.drift(format!("{method} not handled"), finding);
            }
            Handling::LikeUnknownMethod => {
                evidence.doubt(format!("{method} is answered like an unknown method"))
            }
            Handling::Unclear => evidence.doubt(format!("{method}: {}", self.quote(probe))),
        }
    }

    /// As `require`, for a method that a server may offer for only some of its entries.
    fn require_one(&self, feature: Feature, evidence: &mut Evidence) {
        let probes = self.probes(feature);
        let best = probes.iter().min_by_key(|probe| match self.handling(probe) {
            Handling::Handled => 0,
            Handling::LikeUnknownMethod | Handling::Unclear => 1,
            Handling::Unhandled => 2,
        });
        let Some(best) = best else { return };
        let some_untried = probes.len() == MOST_ENTRY_PROBES
            || probes.iter().any(|probe| probe.subject == Subject::Invented);
        let refused = self.handling(best) == Handling::Unhandled;
        if refused && some_untried && !fails_alike(best, &self.seen.unknown_method) {
            evidence.doubt(format!("{} is refused for the entries tried", best.method));
        } else {
            self.require(feature, best, evidence);
        }
    }

    /// As `require`, for a probe whose answer was of no use, so that it cannot count as a pass.
    fn require_failed(&self, feature: Feature, probe: &Probe, evidence: &mut Evidence) {
        match self.handling(probe) {
            Handling::Unhandled => self.require(feature, probe, evidence),
            _ => evidence.doubt(format!("{}: {}", probe.method, self.quote(probe))),
        }
    }

    fn declared_list(&self, kind: Kind, evidence: &mut Evidence) {
        let feature = Feature::Entries(kind);
        if let Err(probe) = &self.seen.lists[&kind] {
            return self.require_failed(feature, probe, evidence);
        }
        let (total, counts) = self.entries(kind);
        let may_hold_more = self.lists_of(kind).any(|(listed, _)| match listed {
            Ok(listing) => listing.cut_short,
            Err(probe) => self.handling(probe) != Handling::Unhandled,
        });
        if total > 0 {
            evidence.note(counts);
        } else if may_hold_more {
            evidence.doubt(format!("{counts}, but the listing could not be finished"));
        } else if self.allow_empty {
            evidence.note(format!("{counts} (allowed)"));
        } else if self.has_credentials {
            evidence.doubt(format!("{counts} for these credentials"));
        } else {
            evidence.drift(counts, advice::declared_but_empty(kind));
        }
    }

    fn declared_list_changes(&self, kind: Kind, evidence: &mut Evidence) {
        let feature = Feature::ListChanged(kind);
        match &self.seen.list_stream {
            Some(Err(probe)) => return self.require_failed(feature, probe, evidence),
            Some(Ok(stream)) if !agrees_to(stream, feature) => {
                return not_acknowledged(feature, evidence);
            }
            Some(Ok(_)) => evidence.note("acknowledged"),
            None => {}
        }
        if self.seen.notified.contains(&feature) {
            evidence.note("a change was notified");
        } else {
            evidence.doubt("no change was seen");
        }
    }

    fn declared_updates(&self, evidence: &mut Evidence) {
        // A server may agree only to URIs that it knows, so a refusal counts only if it was offered them all.
        let offered_all = self.seen.lists[&Kind::Resources].as_ref().is_ok_and(|listing| {
            listing.count > 0 && listing.count == listing.sample.len() && !listing.cut_short
        });
        // An empty list, unlike a missing one, may mean only that no guess at a template was right.
        let has_templates = self.seen.templates.as_ref().is_ok_and(|listing| listing.count > 0);
        let may_know_others =
            |stream: &Acknowledged| has_templates && stream.resource_subscriptions.is_some();
        match &self.seen.update_stream {
            Some(Err(probe)) => self.require_failed(Feature::Subscribe, probe, evidence),
            Some(Ok(stream)) if agrees_to(stream, Feature::Subscribe) => {
                evidence.note("acknowledged")
            }
            Some(Ok(stream)) if offered_all && !may_know_others(stream) => {
                not_acknowledged(Feature::Subscribe, evidence)
            }
            _ => evidence
                .doubt("not acknowledged for the URIs tried, but the server may know others"),
        }
    }

    fn undeclared(&self, feature: Feature) -> Evidence {
        let mut evidence = Evidence::default();
        if let Some(sign) =
            self.sign_of(feature).filter(|_| feature.exists_in(self.greeting.revision))
        {
            evidence.drift(&sign, advice::hidden_feature(feature, &format!("the server {sign}")));
        } else if let Feature::Entries(kind) = feature {
            match &self.seen.lists[&kind] {
                Ok(_) => evidence.note(self.entries(kind).1),
                Err(probe) if probe.answer.code() == Some(METHOD_NOT_FOUND) => {
                    evidence.note("not offered")
                }
                Err(probe) if probe.answer.code().is_some() => {
                    evidence.note(format!("refused with {}", self.quote(probe)))
                }
                Err(probe) => evidence.doubt(format!("{}: {}", probe.method, self.quote(probe))),
            }
        }
        evidence
    }

    /// What the server did that only a server with this feature does.
    fn sign_of(&self, feature: Feature) -> Option<String> {
        if self.seen.notified.contains(&feature) {
            return feature.notification().map(|method| format!("sent {method}"));
        }
        let streams = [&self.seen.list_stream, &self.seen.update_stream];
        if streams.into_iter().flatten().flatten().any(|stream| agrees_to(stream, feature)) {
            return Some(format!("acknowledges it in {LISTEN}"));
        }
        let mut probes = self.probes(feature).iter();
        match feature {
            Feature::Entries(kind) => {
                let (total, counts) = self.entries(kind);
                (total > 0).then(|| format!("lists {counts}"))
            }
            Feature::Subscribe => probes
                .find(|probe| accepted(probe, &self.seen.unknown_method))
                .map(|probe| format!("accepts {}", probe.method)),
            Feature::Completions => probes
                .map(|probe| suggestions(&probe.answer))
                .find(|&count| count > 0)
                .map(|count| format!("offers {}", counted(count, "completion"))),
            Feature::Tasks => {
                let count = self.seen.undeclared_tasks;
                (count > 0).then(|| format!("lists {}", counted(count, "task")))
            }
            _ => None,
        }
    }

    fn lists_of(&self, kind: Kind) -> impl Iterator<Item = (&Listed, &'static str)> {
        let templates = (kind == Kind::Resources).then_some((&self.seen.templates, "template"));
        [(&self.seen.lists[&kind], kind.noun())].into_iter().chain(templates)
    }

    /// How many entries were listed, and the same in words.
    fn entries(&self, kind: Kind) -> (usize, String) {
        let (mut total, mut counts) = (0, Vec::new());
        for (listed, noun) in self.lists_of(kind) {
            if let Ok(listing) = listed {
                total += listing.count;
                let bound = if listing.cut_short { "at least " } else { "" };
                counts.push(format!("{bound}{}", counted(listing.count, noun)));
            }
        }
        (total, counts.join(", "))
    }

    fn probes(&self, feature: Feature) -> &[Probe] {
        self.seen.probes.get(&feature).map_or(&[], Vec::as_slice)
    }

    fn handling(&self, probe: &Probe) -> Handling {
        handling(probe, &self.seen.unknown_method)
    }

    fn quote(&self, probe: &Probe) -> String {
        self.secrets.clean(&probe.answer.to_string())
    }
}

fn agrees_to(stream: &Acknowledged, feature: Feature) -> bool {
    let agreed = match feature {
        Feature::ListChanged(Kind::Tools) => stream.tools_list_changed,
        Feature::ListChanged(Kind::Resources) => stream.resources_list_changed,
        Feature::ListChanged(Kind::Prompts) => stream.prompts_list_changed,
        Feature::Subscribe => stream.resource_subscriptions.as_ref().map(|uris| !uris.is_empty()),
        _ => None,
    };
    agreed == Some(true)
}

fn not_acknowledged(feature: Feature, evidence: &mut Evidence) {
    let seen = format!("{LISTEN} does not acknowledge it");
    let finding =
        advice::false_advertising(feature, &seen, &format!("Acknowledge and serve it in {LISTEN}"));
    evidence.drift("not acknowledged", finding);
}
