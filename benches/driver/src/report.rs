//! Medians, ratios and verdicts, as Markdown.

use crate::rows::{Metric, Row, Target};
use crate::server::{Entrant, Runtime, Server};
use std::fmt;

pub struct Sample(pub Vec<(Metric, f64)>);

pub struct Results {
    pub row: &'static Row,
    pub outcomes: Vec<(Entrant, anyhow::Result<Vec<Sample>>)>,
}

/// Follows a figure that a server reached on one thread.
const SINGLE_MARK: &str = "†";

impl Metric {
    fn unit(self) -> &'static str {
        match self {
            Self::Rate => "requests/s",
            Self::Cpu => "µs CPU/request",
            Self::Memory => "MB",
            Self::Seconds => "s",
            Self::Crates => "crates",
            Self::DriverLoad => "% of a core in the driver",
        }
    }

    fn format(self, value: f64) -> String {
        match self {
            Self::Cpu | Self::Memory if value < 100.0 => format!("{value:.1}"),
            Self::Seconds => format!("{value:.2}"),
            _ => {
                let mut digits = format!("{value:.0}");
                for position in (1..digits.len()).rev().skip(2).step_by(3) {
                    digits.insert(position, ',');
                }
                digits
            }
        }
    }

    fn as_good(self, value: f64, other: f64) -> bool {
        if self == Self::Rate { value >= other } else { value <= other }
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let figure = |&(metric, value): &(Metric, f64)| {
            format!("{} {}", metric.format(value), metric.unit())
        };
        f.write_str(&self.0.iter().map(figure).collect::<Vec<_>>().join(", "))
    }
}

fn median(samples: &[Sample], metric: Metric) -> Option<f64> {
    let figures = samples.iter().flat_map(|sample| &sample.0);
    let mut values: Vec<_> =
        figures.filter_map(|&(other, value)| (other == metric).then_some(value)).collect();
    values.sort_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

impl Results {
    fn entered(&self, server: Server) -> bool {
        self.outcomes.iter().any(|(entrant, _)| entrant.server == server)
    }

    /// The best median that any of these servers reached, on any runtime.
    fn best(&self, servers: &[Server], metric: Metric) -> Option<(Entrant, f64)> {
        self.outcomes
            .iter()
            .filter(|(entrant, _)| servers.contains(&entrant.server))
            .filter_map(|(entrant, samples)| {
                Some((*entrant, median(samples.as_ref().ok()?, metric)?))
            })
            .reduce(|best, next| if metric.as_good(best.1, next.1) { best } else { next })
    }

    fn cell(&self, server: Server, metric: Metric) -> String {
        match self.best(&[server], metric) {
            Some((Entrant { runtime: Some(Runtime::Single), .. }, value)) => {
                metric.format(value) + SINGLE_MARK
            }
            Some((_, value)) => metric.format(value),
            None => "n/a".to_owned(),
        }
    }

    /// The ratio against the peer that is best at this figure, the target, and whether it is met.
    fn verdict(&self, metric: Metric, target: Target) -> [String; 3] {
        let own = self.best(&[Server::McpCaps], metric).map(|(_, own)| own);
        let best = self.best(&Server::PEERS, metric);
        let ratio = own.zip(best).map(|(own, (peer, best))| (own / best, peer.server));
        let sign = if metric == Metric::Rate { '≥' } else { '≤' };
        let (target, met) = match target {
            Target::Ratio(goal) => {
                (format!("{sign} {goal}x"), ratio.map(|(ratio, _)| metric.as_good(ratio, goal)))
            }
            Target::Limit(goal) => {
                (format!("{sign} {goal}"), own.map(|own| metric.as_good(own, goal)))
            }
            Target::Untargeted => (String::new(), None),
        };
        [
            ratio.map(|(ratio, peer)| format!("{ratio:.2}x {peer}")).unwrap_or_default(),
            target,
            met.map_or("", |met| if met { "yes" } else { "**no**" }).to_owned(),
        ]
    }
}

pub fn markdown(results: &[Results]) -> String {
    let ran = |server: &Server| results.iter().any(|row| row.entered(*server));
    let servers: Vec<_> = Server::ALL.into_iter().filter(ran).collect();
    let names: String = servers.iter().map(|server| format!(" {server} |")).collect();
    let mut table = format!("| Work | Unit |{names} Against the best peer | Target | Met |\n");
    table += &format!("|---|---|{}---|---|---|\n", "---:|".repeat(servers.len()));
    let mut notes = String::new();
    for results in results {
        let mut title = results.row.title;
        for &(metric, target) in results.row.figures {
            let mut cells = vec![std::mem::take(&mut title).to_owned(), metric.unit().to_owned()];
            cells.extend(servers.iter().map(|&server| results.cell(server, metric)));
            cells.extend(results.verdict(metric, target));
            table += &format!("| {} |\n", cells.join(" | "));
        }
        for (entrant, outcome) in &results.outcomes {
            if let Err(error) = outcome {
                notes += &format!("- {entrant} could not run {}: {error:#}\n", results.row.name);
            }
        }
    }
    if table.contains(SINGLE_MARK) {
        table += &format!("\n{SINGLE_MARK} On tokio's single-threaded runtime.\n");
    }
    if notes.is_empty() { table } else { format!("{table}\n{notes}") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rows::ROWS;

    #[test]
    fn each_figure_is_a_median_judged_against_its_own_best_peer() {
        let measured = |server, runtime, rounds: &[(f64, f64)]| {
            let sample = |&(rate, cpu)| Sample(vec![(Metric::Rate, rate), (Metric::Cpu, cpu)]);
            (Entrant { server, runtime }, Ok(rounds.iter().map(sample).collect()))
        };
        let results = Results {
            row: ROWS.iter().find(|row| row.name == "stdio-serial").unwrap(),
            outcomes: vec![
                measured(Server::McpCaps, None, &[(9e4, 30.0), (1e3, 99.0), (16e3, 10.0)]),
                measured(Server::Rmcp, Some(Runtime::Multi), &[(7e3, 90.0), (9e3, 70.0)]),
                measured(Server::TowerMcp, Some(Runtime::Multi), &[(500.0, 70.0)]),
                measured(Server::TowerMcp, Some(Runtime::Single), &[(400.0, 50.0)]),
                (
                    Entrant { server: Server::Turbomcp, runtime: None },
                    Err(anyhow::anyhow!("no result")),
                ),
                measured(Server::Floor, None, &[(1e6, 1.0)]),
            ],
        };
        assert_eq!(
            markdown(&[results]).lines().skip(2).collect::<Vec<_>>(),
            [
                "| stdio `tools/call`, one at a time | requests/s | 16,000 | 8,000 | 500 | n/a | 1,000,000 | 2.00x rmcp | ≥ 1.5x | yes |",
                "|  | µs CPU/request | 30.0 | 80.0 | 50.0† | n/a | 1.0 | 0.60x tower-mcp | ≤ 0.5x | **no** |",
                "",
                "† On tokio's single-threaded runtime.",
                "",
                "- turbomcp could not run stdio-serial: no result",
            ]
        );
    }
}
