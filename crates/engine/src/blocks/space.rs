//! The vector space GF(q)^t, one vector at a time.

use crate::field::{Field, digits};

pub(super) const MAX_DIMENSION: usize = 8;
pub(super) const MAX_ORDER: usize = 256;

/// Coordinates. Those beyond the dimension are zero.
pub(super) type Vector = [u8; MAX_DIMENSION];

pub(super) struct Space {
    pub order: usize,
    pub dimension: usize,
    /// The number of vectors. A vector's number has its coordinates as digits.
    pub size: usize,
    pub product: Vec<[u8; MAX_ORDER]>,
    difference: Vec<[u8; MAX_ORDER]>,
    inverse: [u8; MAX_ORDER],
}

impl Space {
    pub fn new(order: usize, dimension: usize) -> Self {
        let field = Field::new(order);
        let table = |operation: fn(&Field, usize, usize) -> usize| {
            let row = |a| std::array::from_fn(|b| if b < order { operation(&field, a, b) as u8 } else { 0 });
            (0..order).map(row).collect()
        };
        let inverse = std::array::from_fn(|a| if (1..order).contains(&a) { field.inverse(a) as u8 } else { 0 });
        let (size, product, difference) = (order.pow(dimension as u32), table(Field::mul), table(Field::sub));
        Self { order, dimension, size, product, difference, inverse }
    }

    pub fn point_count(&self) -> usize {
        (self.size - 1) / (self.order - 1)
    }

    /// The number of a vector on a projective point: the one whose highest nonzero coordinate is 1.
    pub fn point(&self, mut index: usize) -> usize {
        let mut leading = 1;
        while index >= leading {
            (index, leading) = (index - leading, leading * self.order);
        }
        leading + index
    }

    pub fn vector(&self, number: usize) -> Vector {
        let mut vector = Vector::default();
        vector.iter_mut().zip(digits(number, self.order).take(self.dimension)).for_each(|(x, digit)| *x = digit as u8);
        vector
    }

    #[inline(always)]
    pub fn number(&self, vector: &Vector) -> usize {
        vector[..self.dimension].iter().rev().fold(0, |number, &x| number * self.order + usize::from(x))
    }

    #[inline(always)]
    pub fn ratio(&self, a: u8, b: u8) -> u8 {
        self.product[usize::from(a)][usize::from(self.inverse[usize::from(b)])]
    }

    #[inline(always)]
    pub fn negative(&self, a: u8) -> u8 {
        self.difference[0][usize::from(a)]
    }

    /// `a - factor * b`.
    #[inline(always)]
    pub fn less(&self, a: u8, factor: u8, b: u8) -> u8 {
        self.difference[usize::from(a)][usize::from(self.product[usize::from(factor)][usize::from(b)])]
    }

    /// `a - factor * b`, in the first `length` coordinates.
    #[inline(always)]
    pub fn minus_multiple(&self, mut a: Vector, factor: u8, b: &Vector, length: usize) -> Vector {
        a.iter_mut().zip(b).take(length).for_each(|(a, &b)| *a = self.less(*a, factor, b));
        a
    }

    /// The negative of the dot product, over the first `length` coordinates.
    #[inline(always)]
    pub fn negative_dot(&self, a: &Vector, b: &Vector, length: usize) -> u8 {
        a.iter().zip(b).take(length).fold(0, |sum, (&a, &b)| self.less(sum, a, b))
    }

    /// The slope of a vector of the plane, q for the vertical, and q + 1 for the origin.
    #[inline(always)]
    pub fn line(&self, x: u8, y: u8) -> usize {
        if x == 0 { self.order + usize::from(y == 0) } else { self.ratio(y, x).into() }
    }

    /// A vector whose dot product is zero with just those that would be dependent with t − 1 given ones.
    #[inline(always)]
    pub fn normal(&self, rows: &mut [Vector]) -> Vector {
        let (t, mut places) = (self.dimension, [0; MAX_DIMENSION]);
        for index in 0..rows.len() {
            let (pivot, place) = (rows[index], u64::from_le_bytes(rows[index]).trailing_zeros() as usize / 8);
            if place >= t {
                return Vector::default();
            }
            places[index] = place;
            for row in &mut rows[index + 1..] {
                *row = self.minus_multiple(*row, self.ratio(row[place], pivot[place]), &pivot, t);
            }
        }
        let mut normal = Vector::default();
        normal[t * (t - 1) / 2 - places.iter().sum::<usize>()] = 1;
        for (row, &place) in rows.iter().zip(&places).rev() {
            normal[place] = self.ratio(self.negative_dot(row, &normal, t), row[place]);
        }
        normal
    }
}
