//! Chooses a problem without rules whose suite, mended and completed, is a good second start for a constrained one.

use itertools::Itertools;
use tway_model::{Cell, EMPTY, Suite};

use super::Method;
use super::plan::{self, Candidate, Way};
use crate::{Shape, grow};

/// A core is solved alone if the other columns are at least this many times as many.
const OUTNUMBERED: usize = 4;

/// For each column, the values that the problem has. `work` is what may be spent on it.
pub(super) fn hinted_values(grown: &Suite, whole: &Shape, method: Method, work: f64) -> Option<Vec<Vec<Cell>>> {
    let mut values = common_values(grown, &whole.sizes);
    let sizes = values.iter().map(Vec::len).filter(|&size| size > 1).sorted_by(|a, b| b.cmp(a)).collect_vec();
    let shape = (sizes.len() > whole.strength).then_some(Shape { sizes, strength: whole.strength })?;
    let (grown_rows, growth) = grow::estimate(&shape);
    let is_promising = |candidate: &Candidate| {
        let is_better = candidate.rows < 0.93 * grown.len() as f64 && candidate.work + 2.0 * growth < work;
        !matches!(candidate.way, Way::Grow) && (is_better || method != Method::Auto)
    };
    if plan::candidates(&shape, method).iter().any(is_promising) {
        return Some(values);
    }
    // Where a few large columns decide the size, a search of those alone takes several times the steps.
    let smallest = shape.sizes[shape.columns() - 1];
    let core = Shape { sizes: shape.sizes.iter().copied().filter(|&size| size > smallest).collect(), ..shape };
    let decides = core.columns() > core.strength + 1 && grow::estimate(&core).0 >= 0.95 * grown_rows;
    values.iter_mut().filter(|values| values.len() <= smallest).for_each(|values| *values = vec![EMPTY]);
    (decides && (OUTNUMBERED + 1) * core.columns() <= shape.columns() && 2.0 * growth < work).then_some(values)
}

/// The values of each column, without those that the rules make rare, such as a "none" that goes with one switch.
fn common_values(suite: &Suite, sizes: &[usize]) -> Vec<Vec<Cell>> {
    let common = |(column, &size): (usize, &usize)| {
        let mut counts = vec![0; size];
        suite.rows().for_each(|row| counts[usize::from(row[column])] += 1);
        counts.into_iter().positions(|count| 4 * count * size > suite.len()).map(|value| value as Cell).collect()
    };
    sizes.iter().enumerate().map(common).collect()
}
