use itertools::Itertools;

use super::by_points::ByPoints;
use super::by_sets::BySets;
use super::family::{Family, Layout};
use crate::field::Field;
use crate::rng::Rng;
use crate::tuples::Literals;
use crate::{Shape, bits, naive};

fn plain(order: usize, strength: usize, blocks: usize) -> Layout {
    Layout { order, strength, blocks, affine: false, pairs: 0 }
}

/// The points through one column that the rows of a family miss.
fn missed_points(family: &Family, column: usize) -> i64 {
    let shape = Shape::uniform(family.layout.strength, family.layout.order, family.columns());
    let literals = Literals::new(&shape.sizes);
    let through = |tuple: &&Vec<u32>| tuple.iter().any(|&literal| literals.column(literal) == column);
    (naive::missing(&shape, &family.rows()).iter().filter(through).count() / (family.layout.order - 1)) as i64
}

/// The sets through one column that are dependent in every block.
fn dependent_sets(family: &Family, column: usize) -> Vec<Vec<usize>> {
    let (space, field, t) = (family.layout.space(), Field::new(family.layout.order), family.layout.strength);
    let vector = |column: usize, block: usize| space.vector(family.column(column)[block] as usize).map(usize::from);
    let is_good = |set: &Vec<usize>, block| field.independent(set.iter().map(|&c| vector(c, block).to_vec()).collect());
    let others = (0..family.columns()).filter(|&other| other != column).combinations(t - 1);
    let sets = others.map(|others| [others, vec![column]].concat());
    sets.filter(|set| !(0..family.layout.blocks).any(|block| is_good(set, block))).collect()
}

#[test]
fn scores_match_a_count_of_what_the_rows_miss() {
    bits::at_every_level(|| {
        let mut rng = Rng::new(1);
        for (order, strength, blocks, columns) in
            [(3, 2, 2, 30), (2, 3, 4, 12), (3, 3, 2, 29), (4, 3, 2, 9), (2, 4, 3, 9)]
        {
            let family = Family::start(plain(order, strength, blocks), columns, &mut rng);
            let (space, column) = (family.layout.space(), rng.below(columns));
            let (mut scorer, before) = (ByPoints::new(&space, family.clone()), missed_points(&family, column));
            assert_eq!(scorer.score(column) as i64, before, "q = {order}, t = {strength}");
            for _ in 0..3 {
                let (block, number, mut changed) = (rng.below(blocks), 1 + rng.below(space.size - 1), family.clone());
                changed.vectors[column * blocks + block] = number as u32;
                let cost = |number: usize| i64::from(scorer.costs[block * scorer.padded_size + number]);
                let rise = cost(number) - cost(family.column(column)[block] as usize);
                assert_eq!(before + rise, missed_points(&changed, column), "q = {order}, t = {strength}");
            }
        }
    });
}

#[test]
fn moves_never_add_a_dependent_set_and_the_blame_stays_exact() {
    let paired = |order, strength, blocks, affine| Layout { affine, pairs: 1, ..plain(order, strength, blocks) };
    let cases = [
        (plain(5, 2, 2), 50),
        (plain(9, 3, 1), 14),
        (plain(17, 3, 1), 22),
        (plain(19, 4, 1), 12),
        (plain(3, 6, 2), 10),
        (plain(8, 5, 1), 10),
        (paired(4, 3, 3, true), 30),
        (paired(9, 4, 2, false), 14),
        (paired(7, 5, 2, false), 11),
    ];
    bits::at_every_level(|| {
        let mut rng = Rng::new(2);
        for (layout, columns) in cases {
            let (space, family) = (layout.space(), Family::start(layout, columns, &mut rng));
            let count = |family: &Family, column| dependent_sets(family, column).len() as i64;
            let (first, mut scorer) =
                ((0..columns).map(|column| count(&family, column)).sum(), BySets::new(&space, family));
            for column in 0..columns {
                let before = count(&scorer.critical.family, column);
                let is_better = scorer.improve(column, |_| 0, &mut rng);
                assert!(scorer.blame[column] <= before && is_better == (scorer.blame[column] < before), "{layout:?}");
            }
            let blame = (0..columns).map(|column| count(&scorer.critical.family, column)).collect_vec();
            assert_eq!(scorer.blame, blame, "{layout:?}");
            assert!(blame.iter().sum::<i64>() < first || first == 0, "{layout:?}");
        }
    });
}

#[test]
fn blocks_with_common_coordinates_cover_every_independent_set_in_fewer_rows() {
    let mut rng = Rng::new(3);
    for (order, strength, blocks, affine, pairs, rows) in [(4, 3, 3, true, 1, 172), (3, 4, 5, false, 2, 349)] {
        let layout = Layout { order, strength, blocks, affine, pairs };
        let (space, shape) = (layout.space(), Shape::uniform(strength, order, 14));
        let mut scorer = BySets::new(&space, Family::start(layout, shape.columns(), &mut rng));
        (0..3).for_each(|column| _ = scorer.improve(column, |_| 0, &mut rng));
        let (family, literals) = (&scorer.critical.family, Literals::new(&shape.sizes));
        assert_eq!((family.rows().len(), layout.rows()), (rows, rows));
        for tuple in naive::missing(&shape, &family.rows()) {
            let set = tuple.iter().map(|&literal| literals.column(literal)).collect_vec();
            assert!(dependent_sets(family, set[strength - 1]).contains(&set), "{layout:?}");
        }
    }
}

#[test]
fn columns_beyond_one_lane_are_scored() {
    let family = Family::start(plain(9, 3, 3), 530, &mut Rng::new(2));
    for column in [3, 520] {
        let space = family.layout.space();
        let mut scorer = BySets::new(&space, family.clone());
        scorer.improve(column, |bad| -1 - bad as i64, &mut Rng::new(0));
        assert_eq!(scorer.blame[column], dependent_sets(&family, column).len() as i64);
    }
}
