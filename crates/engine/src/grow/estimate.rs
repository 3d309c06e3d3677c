//! Predicts the rows and the work of growth.

use crate::Shape;
use crate::shape::choose;

/// Growth is not tried if the bits of one column would take more.
const MAX_TABLE_BYTES: f64 = 1e9;

/// Estimates of the rows and the work of growth. The sizes must descend.
pub(crate) fn estimate(shape: &Shape) -> (f64, f64) {
    let (t, k) = (shape.strength, shape.columns());
    // Fitted on uniform shapes. A mixed one needs as many rows as its most demanding run of large columns.
    let widths = std::iter::successors(Some(k), |&width| (width > t).then_some((width * 3 / 4).max(t)));
    let rows = widths.fold(0.0, |rows: f64, width| {
        let combinations = Shape { sizes: shape.sizes[..width].to_vec(), strength: t }.mean_combinations(t);
        let spread = 0.92 * (t - 1) as f64 * libm::log(width as f64 / t as f64);
        let offset = 0.25 + if t > 4 { 0.3 * (t - 3) as f64 * (shape.sizes[t - 1] as f64 / 3.0).min(1.0) } else { 0.0 };
        rows.max(combinations * if width > t + 1 { (spread + offset).max(1.0 + spread / 2.0) } else { 1.0 })
    });
    let values = shape.mean_combinations(1);
    let words = (values / 64.0).min(1.0) * choose(k, t) + choose(k, t.max(2) - 1);
    let busy_rows = rows.min(20.0 * shape.mean_combinations(t));
    let table = shape.tuples() as f64 * t as f64 / k as f64 / 8.0 * (1.0 + 64.0 * t as f64 / (k as f64 * values));
    // Above strength 4 the runs of words are short, and finding them is most of the work.
    let words = words * libm::exp2(t.clamp(4, 6) as f64 - 4.0);
    let work = busy_rows * (words * (0.35 * values + 1.0) + (k * if t > 2 { k } else { 8 }) as f64)
        + k as f64 * (10.0 * rows + busy_rows * busy_rows / 3000.0);
    (rows, if table > MAX_TABLE_BYTES { f64::INFINITY } else { work })
}
