//! Discovers what a row costs from measured runs (after Demiroz and Yilmaz): first- and second-order effects, a choice
//! of the significant ones, and a generalised linear regression.

mod effects;
mod measured;
mod predict;
mod regression;

use tway_engine::{Verify, VerifyRequest, choose};
use tway_jobs::{Control, Job, run_inline};
use tway_model::{Cost, Error, Formula, Link, Problem};

use effects::Effects;
pub use measured::Measured;
pub use predict::predict;
use regression::Regression;

/// Fewer measurements leave nothing to validate a fit on.
const FEWEST_MEASUREMENTS: usize = 5;
const FOLDS: usize = 10;

/// The strength of the measurements is not checked if they would have to hold more column sets than this, row by row.
const MOST_CHECKED: f64 = 2e10;

/// Which effects a formula may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terms {
    /// Every first-order effect.
    Additive,
    /// Every first- and second-order effect.
    NonAdditive,
    /// Those of either order that explain more than chance would.
    Significant,
}

impl Terms {
    pub const NAMES: [(&'static str, Self); 3] =
        [("significant", Self::Significant), ("additive", Self::Additive), ("non-additive", Self::NonAdditive)];
}

pub struct Fitted {
    pub cost: Cost,
    /// For people.
    pub formula: String,
    /// The share of the variance that it explains in measurements that it was not fitted on.
    pub r_squared: f64,
    pub warnings: Vec<String>,
}

/// Without a link, it takes the one that validates better. `strength` is that of the suites that the cost is for.
pub fn fit(measured: &Measured, terms: Terms, link: Option<Link>, strength: usize) -> Result<Fitted, Error> {
    let costs = &measured.costs;
    if costs.len() < FEWEST_MEASUREMENTS {
        let message = format!(
            "{} measurements are too few; measure at least {FEWEST_MEASUREMENTS} rows, and better a whole suite",
            costs.len()
        );
        return Err(Error::new(&measured.origin, None, message));
    }
    let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
    if link == Some(Link::Log) && least <= 0.0 {
        return Err(Error::new(
            &measured.origin,
            None,
            "the log link needs every measurement above zero; use the identity link",
        ));
    }
    let effects = Effects::new(measured, terms != Terms::Additive);
    let regress =
        |link| Regression { effects: &effects, costs, link, selects: terms == Terms::Significant, floor: least / 2.0 };
    let links = [Link::Identity, Link::Log]
        .into_iter()
        .filter(|&other| link.map_or(other == Link::Identity || least > 0.0, |link| link == other));
    let validated = links.map(|link| (regress(link).cross_validated(FOLDS), link));
    let (r_squared, link) =
        validated.reduce(|best, other| if other.0 > best.0 { other } else { best }).unwrap_or((0.0, Link::Identity));
    let solution = regress(link).solve(&(0..costs.len()).collect::<Vec<_>>());

    let rounded = |number: f64| format!("{number:.5e}").parse().unwrap_or(number);
    let chosen = solution.effects.iter().zip(&solution.coefficients[1..]);
    let row = Formula {
        base: rounded(solution.coefficients[0]),
        terms: chosen.clone().map(|(&effect, &add)| effects.term(effect, rounded(add))).collect(),
        link,
        min: (link == Link::Identity).then(|| rounded(least / 2.0)),
    };
    let sum = chosen.fold(row.base.to_string(), |sum, (&effect, &add)| {
        format!("{sum} {} {}·[{}]", if add < 0.0 { '−' } else { '+' }, rounded(add.abs()), effects.name(effect))
    });
    let formula = if link == Link::Log { format!("exp({sum})") } else { sum };
    let useless = (r_squared <= 0.0)
        .then(|| "this formula predicts no better than the mean; measure more rows before you use it".into());
    let warnings =
        [useless, confusion(&effects, &solution), low_strength(measured, strength + 1)].into_iter().flatten().collect();
    Ok(Fitted { cost: Cost { row, setups: Vec::new() }, formula, r_squared, warnings })
}

fn confusion(effects: &Effects, solution: &regression::Solution) -> Option<String> {
    const NAMED: usize = 3;
    let named = solution.confused.iter().take(NAMED).map(|&(effect, other)| match other {
        Some(other) => format!("[{}] from [{}]", effects.name(effect), effects.name(other)),
        None => format!("[{}] from the others together", effects.name(effect)),
    });
    let (named, count) = (named.collect::<Vec<_>>().join(", "), solution.confused.len());
    (count > 0).then(|| {
        format!(
            "the measurements cannot tell {count} terms apart from others, such as {named}; measure more varied rows"
        )
    })
}

fn low_strength(measured: &Measured, strength: usize) -> Option<String> {
    let (suite, strength) = (measured.suite.clone(), strength.min(measured.suite.columns()));
    (choose(suite.columns(), strength) * suite.len() as f64 <= MOST_CHECKED).then_some(())?;
    let request = VerifyRequest { problem: Problem::plain(measured.model.sizes(), strength), suite, list: 0 };
    let coverage = Verify::start(request).and_then(|job| run_inline(job, &Control::detached())).ok()?;
    (coverage.missing > 0).then(|| {
        format!(
            "the measurements have less than strength {strength}: they miss {} of {} combinations. Unless constraints rule \
             those out, measure the suite from `tway generate MODEL -t {strength}`",
            coverage.missing, coverage.required
        )
    })
}
