//! Hash-family composition. The columns are vectors x of GF(q)^e, and block i gives column x the column number p_i·x
//! of a small seed array.
//!
//! A tuple is covered by any block that gives different numbers to each two columns whose values differ. Where any e
//! of the points p_i are independent, two columns agree in at most e − 1 blocks. So a tuple with T unequal pairs is
//! covered within (e − 1)·T + 1 blocks.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tway_jobs::Failure;
use tway_model::Suite;

use super::constants::{append_varied, constant_array, constant_rows};
use super::{Construction, Goal, Planner, Recipe, Spec, seeds};
use crate::field::{Field, prime_powers};

/// A larger field than the least that fits sometimes has better seeds, once its blocks are narrowed.
const FIELDS_TRIED: usize = 3;
const MAX_DIMENSION: usize = 6;

/// From this field on, the plane has six points of the kind that [`six_points`] looks for.
const SIX_POINTS_FROM: usize = 11;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Family {
    pub order: usize,
    dimension: usize,
    /// The first of the `dimension` successive blocks whose seeds may have fewer than q columns.
    narrowed_from: usize,
}

/// The most pairs of unequal values in a tuple: the edges of the Turán graph.
fn unequal_pairs(spec: Spec) -> usize {
    (0..spec.strength).array_combinations().filter(|[a, b]| a % spec.values != b % spec.values).count()
}

pub(super) fn propose(planner: &mut Planner, spec: Spec) -> Vec<Recipe> {
    let mut recipes = Vec::new();
    for dimension in (2..=MAX_DIMENSION).filter(|_| spec.strength >= 3) {
        let plain_blocks = (dimension - 1) * unequal_pairs(spec) + 1;
        let root = (2..).find(|q: &usize| q.pow(dimension as u32) >= spec.columns).unwrap_or(2);
        let fields = prime_powers(root.max(plain_blocks - 1).max(spec.strength)).take(FIELDS_TRIED);
        for order in fields.filter(|&order| order < spec.columns) {
            let special = (dimension, unequal_pairs(spec)) == (3, 3) && order >= SIX_POINTS_FROM;
            let blocks = plain_blocks - usize::from(special);
            // Triples with two equal values need fewer blocks, so the rest serve only those with three different ones.
            let full_blocks = if spec.strength == 3 { blocks.min(2 * dimension - 1) } else { blocks };
            for narrowed_from in [blocks - dimension, 0].into_iter().take(1 + usize::from(full_blocks < blocks)) {
                let family = Family { order, dimension, narrowed_from };
                recipes.extend(family.smallest(planner, spec, blocks, full_blocks));
            }
        }
        // The number of blocks already decides the field, so a further dimension would only add blocks.
        if root < plain_blocks {
            break;
        }
    }
    recipes
}

impl Family {
    /// Chooses the widths of the narrowed blocks: some alike, one as narrow as that allows, and the rest q.
    fn smallest(self, planner: &mut Planner, spec: Spec, blocks: usize, full_blocks: usize) -> Option<Recipe> {
        let (q, e) = (self.order, self.dimension);
        let mut seed = |block: usize, width: usize| {
            let spec = spec.with_columns(width.max(spec.strength));
            let full = planner.best(spec, Goal::VariedRows);
            let partial =
                seeds::partial(spec).filter(|partial| block >= full_blocks && partial.rows < full.varied_rows());
            partial.map_or(full, Arc::new)
        };
        let mut parts: Vec<_> = (0..blocks).map(|block| seed(block, q)).collect();
        let size = |parts: &[Arc<Recipe>]| parts.iter().map(|part| part.varied_rows()).sum::<f64>();
        let narrowed = self.narrowed_from..self.narrowed_from + e;
        let widths = (spec.strength..q).rev().take(32).cartesian_product(1..e);
        for (width, alike) in widths.chain([(q, 0)]) {
            let last = spec.columns.div_ceil(width.pow(alike as u32) * q.pow((e - 1 - alike) as u32));
            if last <= q {
                let widths = (0..e - 1).map(|index| if index < alike { width } else { q }).chain([last]);
                let option: Vec<_> = narrowed.clone().zip(widths).map(|(block, width)| seed(block, width)).collect();
                if size(&option) < size(&parts[narrowed.clone()]) {
                    parts.splice(narrowed.clone(), option);
                }
            }
        }
        let constants = parts.iter().map(|part| part.constants).max()?;
        let rows = size(&parts) + constants as f64;
        Some(Recipe { spec, rows, constants, construction: Construction::HashFamily(self), parts })
    }

    pub fn build(&self, spec: Spec, seeds: &[Suite]) -> Result<Suite, Failure> {
        let field = Field::new(self.order);
        let points = if seeds.len() > (self.dimension - 1) * unequal_pairs(spec) {
            Some((0..seeds.len()).map(|point| field.evaluation(point, self.dimension)).collect())
        } else {
            six_points(&field)
        };
        let fault = |problem: &str| Failure::Fault(format!("the hash family over GF({}) {problem}", self.order));
        let points = points.filter(|points| is_arc(&field, points)).ok_or_else(|| fault("does not separate"))?;
        let mut numbers: Vec<Vec<usize>> = vec![Vec::new(); seeds.len()];
        let narrowed = (0..seeds.len()).filter(|&block| seeds[block].columns() < self.order).collect_vec();
        let fits = |&x: &usize| narrowed.iter().all(|&block| field.dot(&points[block], x) < seeds[block].columns());
        for x in (0..self.order.pow(self.dimension as u32)).filter(fits).take(spec.columns) {
            numbers.iter_mut().zip(&points).for_each(|(numbers, point)| numbers.push(field.dot(point, x)));
        }
        if numbers[0].len() < spec.columns {
            return Err(fault("has too few columns"));
        }
        let mut array = constant_array(seeds.iter().map(constant_rows).max().unwrap_or(0), spec.columns);
        seeds.iter().zip(&numbers).for_each(|(seed, numbers)| append_varied(&mut array, seed, numbers));
        Ok(array)
    }
}

/// Whether any e of the points are independent.
fn is_arc(field: &Field, points: &[Vec<usize>]) -> bool {
    points.iter().cloned().combinations(points[0].len()).all(|chosen| field.independent(chosen))
}

/// Six points of the plane that do the work of seven. Three columns could collide in all six blocks only if three
/// chords that pair off the points met in one point, so it looks for points where none do.
fn six_points(field: &Field) -> Option<Vec<Vec<usize>>> {
    let chord = |a: &[usize], b: &[usize]| -> Vec<usize> {
        let minor = |i: usize, j: usize| field.sub(field.mul(a[i], b[j]), field.mul(a[j], b[i]));
        vec![minor(1, 2), minor(2, 0), minor(0, 1)]
    };
    let pairings = (0..6).permutations(6).filter(|p| p[0] == 0 && p[2] < p[3].min(p[4]) && p[4] < p[5]).collect_vec();
    let candidates = (2..field.order).permutations(2).array_combinations();
    let sextets = candidates.map(|[a, b]| {
        vec![vec![1, 0, 0], vec![0, 1, 0], vec![0, 0, 1], vec![1, 1, 1], vec![1, a[0], a[1]], vec![1, b[0], b[1]]]
    });
    sextets.filter(|points| is_arc(field, points)).find(|points| {
        let chords =
            |pairing: &Vec<usize>| pairing.chunks(2).map(|pair| chord(&points[pair[0]], &points[pair[1]])).collect();
        pairings.iter().all(|pairing| field.independent(chords(pairing)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_that_the_planner_may_choose_has_six_points() {
        for order in prime_powers(SIX_POINTS_FROM).take_while(|&order| order < 130) {
            assert!(six_points(&Field::new(order)).is_some(), "GF({order})");
        }
    }
}
