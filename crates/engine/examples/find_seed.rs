//! Finds the ternary seeds that `src/construct/seeds.rs` stores. Every row also occurs with 1 and 2 added.
//!
//! `find_seed starter COLUMNS` finds a row whose rotations, with the constant rows, have strength 3.
//! `find_seed distinct COLUMNS ROWS` finds rows that show every triple of different values.

use itertools::Itertools;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// Which of the nine classes of triples under addition this one is in.
fn class(a: u8, b: u8, c: u8) -> usize {
    usize::from((b + 3 - a) % 3 * 3 + (c + 3 - a) % 3)
}

fn starter(columns: usize) -> Option<Vec<Vec<u8>>> {
    let covers = |row: &Vec<u8>| {
        (1..columns).array_combinations().all(|[b, c]| {
            let classes = (0..columns).map(|a| class(row[a], row[(a + b) % columns], row[(a + c) % columns]));
            classes.fold(1, |seen, class| seen | 1 << class) == 0x1ff
        })
    };
    let rows =
        (0..3u64.pow(columns as u32 - 1)).map(|n| (0..columns as u32).map(|i| (n / 3u64.pow(i) % 3) as u8).collect());
    rows.into_iter().find(covers).map(|row| vec![row])
}

/// Simulated annealing on the number of missing classes.
fn distinct(columns: usize, count: usize) -> Option<Vec<Vec<u8>>> {
    const STEPS: usize = 30_000_000;
    let wanted = [class(0, 1, 2), class(0, 2, 1)];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let triples: Vec<[usize; 3]> = (0..columns).array_combinations().collect();
    let through: Vec<Vec<usize>> =
        (0..columns).map(|c| triples.iter().positions(|t| t.contains(&c)).collect()).collect();
    let mut rows = vec![vec![0; columns]; count];
    let mut counts = vec![[count, 0, 0, 0, 0, 0, 0, 0, 0]; triples.len()];
    let mut missing = 2 * triples.len() as i64;
    let mut change = |row: &mut [u8], column: usize, step: u8| {
        let mut lost = 0;
        let class_in = |row: &[u8], [a, b, c]: [usize; 3]| class(row[a], row[b], row[c]);
        for (added, step) in [(false, step), (true, 0)] {
            for &triple in &through[column] {
                let class = class_in(row, triples[triple]);
                let count = &mut counts[triple][class];
                lost -= i64::from(*count == 0 && wanted.contains(&class));
                *count = if added { *count + 1 } else { *count - 1 };
                lost += i64::from(*count == 0 && wanted.contains(&class));
            }
            row[column] = (row[column] + step) % 3;
        }
        lost
    };
    for step in 0..STEPS {
        let temperature = 0.8 - 0.55 * (step % 3_000_000) as f64 / 3e6;
        let mut below = |bound: usize| rng.next_u32() as usize % bound;
        let (row, column, step) = (below(count), below(columns), 1 + below(2) as u8);
        let lost = change(&mut rows[row], column, step);
        if (below(1 << 30) as f64) < libm::exp(-lost as f64 / temperature) * f64::from(1 << 30) {
            missing += lost;
        } else {
            change(&mut rows[row], column, 3 - step);
        }
        if missing == 0 {
            return Some(rows);
        }
    }
    None
}

fn main() -> Result<(), &'static str> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let numbers: Vec<usize> = arguments.iter().filter_map(|argument| argument.parse().ok()).collect();
    let found = match (arguments.first().map(String::as_str), numbers.as_slice()) {
        (Some("starter"), &[columns @ 3..40]) => starter(columns),
        (Some("distinct"), &[columns @ 3..100, rows @ 1..100]) => distinct(columns, rows),
        _ => return Err("usage: find_seed starter COLUMNS | find_seed distinct COLUMNS ROWS"),
    };
    println!("{}", found.ok_or("none found")?.iter().map(|row| row.iter().join("")).join(" "));
    Ok(())
}
