//! An MCP App: a loan calculator whose result a host shows as a chart with a slider.
//!
//! A host without apps gets the same numbers as an ordinary structured result.

use std::process::ExitCode;

use mcp_caps::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

pub struct Loans;

#[derive(Serialize, JsonSchema)]
struct Plan {
    monthly_payment: f64,
    total_interest: f64,
    years: Vec<Year>,
}

/// What one year's payments go to.
#[derive(Serialize, JsonSchema)]
struct Year {
    interest: f64,
    repaid: f64,
}

/// Works out what a loan costs.
#[server(name = "loans")]
impl Loans {
    /// Plan a fixed-rate loan that is repaid in equal monthly payments.
    #[tool(ui = chart, read_only, open_world = false)]
    fn plan_loan(
        /// The sum borrowed.
        #[arg(min = 1, max = 1e12)]
        amount: f64,
        /// The yearly interest rate, in percent.
        #[arg(min = 0, max = 100)]
        rate: f64,
        /// The term, in years.
        #[arg(min = 1, max = 40)]
        years: u8,
    ) -> Json<Plan> {
        let (growth, months) = (1.0 + rate / 1200.0, i32::from(years) * 12);
        // What the last `left` payments of 1 are worth, a month before the first of them.
        let worth = |left: i32| (1..=left).map(|month| growth.powi(-month)).sum::<f64>();
        let payment = amount / worth(months);
        let years = (12..=months).rev().step_by(12).map(|left| {
            let repaid = payment * (worth(left) - worth(left - 12));
            Year { interest: cents(12.0 * payment - repaid), repaid: cents(repaid) }
        });
        Json(Plan {
            monthly_payment: cents(payment),
            total_interest: cents(payment * f64::from(months) - amount),
            years: years.collect(),
        })
    }

    /// A loan's payments, year by year.
    #[resource("ui://loans/chart", meta = { "ui": { "prefersBorder": true } })]
    fn chart() -> &'static str {
        include_str!("chart.html")
    }
}

fn cents(money: f64) -> f64 {
    (money.max(0.0) * 100.0).round() / 100.0
}

fn main() -> ExitCode {
    mcp_caps::run(Loans)
}
