use itertools::Itertools;

use super::family::Family;
use super::space::Space;
use super::sweep::Sweeper;
use crate::rng::Rng;
use crate::tuples::Literals;
use crate::{Shape, bits, naive};

/// What the rows of a family miss through one column: points where the space tracks them, and otherwise column sets.
fn naive_cost(space: &Space, family: &Family, column: usize) -> i64 {
    let shape = Shape::uniform(family.strength, family.order, family.columns());
    if space.all == 1 {
        let dependent = |set: &Vec<usize>, block: usize| {
            let vectors = set.iter().map(|&c| space.vector(family.column(c)[block] as usize).map(usize::from).to_vec());
            !crate::field::Field::new(family.order).independent(vectors.collect())
        };
        let sets = (0..family.columns()).combinations(family.strength).filter(|set| set.contains(&column));
        return sets.filter(|set| (0..family.blocks).all(|block| dependent(set, block))).count() as i64;
    }
    let literals = Literals::new(&shape.sizes);
    let through = |tuple: &&Vec<u32>| tuple.iter().any(|&literal| literals.column(literal) == column);
    (naive::missing(&shape, &family.rows()).iter().filter(through).count() / (family.order - 1)) as i64
}

#[test]
fn scores_match_a_count_of_what_the_rows_miss() {
    bits::at_every_level(|| {
        let mut rng = Rng::new(1);
        let cases = [
            (3, 2, 2, 30),
            (2, 3, 4, 12),
            (3, 3, 2, 29),
            (4, 3, 2, 9),
            (2, 4, 3, 9),
            (3, 4, 2, 7),
            (9, 3, 1, 12),
            (2, 5, 3, 7),
            (3, 6, 2, 8),
        ];
        for (order, strength, blocks, columns) in cases {
            let space = Space::shared(order, strength);
            let family = Family::start(order, strength, blocks, columns, &mut rng);
            let (column, mut sweeper) = (rng.below(columns), Sweeper::new(&space, family.clone()));
            let before = naive_cost(&space, &family, column);
            assert_eq!(sweeper.score(column) as i64, before, "q = {order}, t = {strength}");
            // Without a table, the costs leave out sets that are dependent whatever the column takes.
            if space.images.is_empty() && space.all != 1 {
                continue;
            }
            for _ in 0..3 {
                let (block, number, mut changed) = (rng.below(blocks), 1 + rng.below(space.size - 1), family.clone());
                changed.vectors[column * blocks + block] = number as u32;
                let cost = |number: usize| i64::from(sweeper.costs[block * space.padded_size() + number]);
                let rise = cost(number) - cost(family.column(column)[block] as usize);
                assert_eq!(before + rise, naive_cost(&space, &changed, column), "q = {order}, t = {strength}");
            }
        }
    });
}

#[test]
fn columns_beyond_one_lane_are_scored() {
    let (space, family) = (Space::shared(9, 3), Family::start(9, 3, 3, 530, &mut Rng::new(2)));
    let dependent = |set: [usize; 3], block: usize| {
        space.image_by_elimination(set.into_iter().map(|c| space.vector(family.column(c)[block] as usize))) == 0
    };
    for column in [3, 520] {
        let pairs = (0..530).filter(|&other| other != column).array_combinations();
        let expected = pairs.filter(|&[a, b]| (0..3).all(|block| dependent([column, a, b], block))).count();
        assert_eq!(Sweeper::new(&space, family.clone()).score(column), expected as u64);
    }
}
