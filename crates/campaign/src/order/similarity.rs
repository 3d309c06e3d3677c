//! Order by Hamming distance.

use std::cmp::Reverse;

use tway_model::{Model, Suite};

/// Starts from the row with the most selected features, then always takes the one farthest from its nearest chosen one.
pub(super) fn order(model: &Model, suite: &Suite) -> Vec<usize> {
    // Each word of columns is stored as one word for each bit of their values. An empty cell is one value more.
    let depth = model.sizes().into_iter().max().unwrap_or(1).ilog2() as usize + 1;
    let width = suite.columns().div_ceil(64) * depth;
    let mut planes = vec![0u64; suite.len() * width];
    for (planes, row) in planes.chunks_mut(width).zip(suite.rows()) {
        for (column, &cell) in row.iter().enumerate() {
            let value = u64::from(cell.wrapping_add(1));
            (0..depth).for_each(|bit| planes[column / 64 * depth + bit] |= (value >> bit & 1) << (column % 64));
        }
    }
    let distance = |a: usize, b: usize| {
        let words =
            planes[a * width..][..width].chunks_exact(depth).zip(planes[b * width..][..width].chunks_exact(depth));
        words.map(|(a, b)| a.iter().zip(b).fold(0, |differ, (a, b)| differ | (a ^ b)).count_ones()).sum::<u32>()
    };
    let selected = |row: usize| {
        let values = suite.row(row).iter().zip(&model.parameters).filter_map(|(&cell, parameter)| {
            parameter.values.get(usize::from(cell)).filter(|_| parameter.values.len() <= 3)
        });
        values
            .filter(|value| ["true", "1", "on", "yes"].iter().any(|word| value.text.eq_ignore_ascii_case(word)))
            .count()
    };
    // Each waiting row, with its distance from the nearest chosen one.
    let mut waiting: Vec<(u32, usize)> = (0..suite.len()).map(|row| (u32::MAX, row)).collect();
    let mut next = (0..suite.len()).max_by_key(|&row| (selected(row), Reverse(row)));
    let mut order = Vec::with_capacity(suite.len());
    while let Some(place) = next {
        let (_, chosen) = waiting.swap_remove(place);
        order.push(chosen);
        waiting.iter_mut().for_each(|(nearest, row)| *nearest = distance(chosen, *row).min(*nearest));
        next = (0..waiting.len()).max_by_key(|&place| (waiting[place].0, Reverse(waiting[place].1)));
    }
    order
}
