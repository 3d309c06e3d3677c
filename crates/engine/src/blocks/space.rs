//! The vector space GF(q)^t, and which tuples a block covers on t columns.

use std::sync::{Arc, Mutex, PoisonError};

use crate::field::{Field, digits};

pub(super) const MAX_DIMENSION: usize = 8;
pub(super) const MAX_ORDER: usize = 256;

/// Coordinates. Those beyond the dimension are zero.
pub(super) type Vector = [u8; MAX_DIMENSION];

/// A set of projective points. Each stands for its q − 1 nonzero multiples, which are covered together.
pub(super) type Points = u64;

/// The images of all t-tuples of vectors are tabulated if there are at most this many.
const MAX_TABLE: usize = 1 << 21;
const PADDING: usize = 16;

pub(super) struct Space {
    pub order: usize,
    pub dimension: usize,
    /// The number of vectors. A vector's number has its coordinates as digits.
    pub size: usize,
    product: Vec<[u8; MAX_ORDER]>,
    difference: Vec<[u8; MAX_ORDER]>,
    inverse: [u8; MAX_ORDER],
    /// All points. If there are more than 64, it is one bit, and a dependent block counts as covering nothing.
    pub all: Points,
    /// For each vector, the points orthogonal to it. Empty if there are too many points.
    orthogonal: Vec<Points>,
    /// [`Self::image_by_elimination`] by the numbers of the vectors, the first one lowest. Empty if too large.
    pub images: Vec<u32>,
}

impl Space {
    /// The tables take longer to build than a round of sweeps takes, so the last space is kept.
    pub fn shared(order: usize, dimension: usize) -> Arc<Self> {
        static LAST: Mutex<Option<Arc<Space>>> = Mutex::new(None);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|space| (space.order, space.dimension) != (order, dimension));
        last.get_or_insert_with(|| Arc::new(Self::new(order, dimension))).clone()
    }

    fn new(order: usize, dimension: usize) -> Self {
        let field = Field::new(order);
        let table = |operation: fn(&Field, usize, usize) -> usize| {
            let row = |a| std::array::from_fn(|b| if b < order { operation(&field, a, b) as u8 } else { 0 });
            (0..order).map(row).collect()
        };
        let inverse = std::array::from_fn(|a| if (1..order).contains(&a) { field.inverse(a) as u8 } else { 0 });
        let (size, product, difference) = (order.pow(dimension as u32), table(Field::mul), table(Field::sub));
        let (orthogonal, images) = Default::default();
        let mut space = Self { order, dimension, size, product, difference, inverse, all: 1, orthogonal, images };
        if space.point_count() <= Points::BITS as usize {
            space.all = Points::MAX >> (Points::BITS as usize - space.point_count());
            let orthogonal = |number| {
                let vector: Vec<_> = digits(number, order).take(dimension).collect();
                (0..space.point_count())
                    .map(|point| Points::from(field.dot(&vector, space.point(point)) == 0) << point)
                    .sum()
            };
            space.orthogonal = (0..size).map(orthogonal).collect();
        }
        if let Some(tuples) =
            size.checked_pow(dimension as u32).filter(|&tuples| tuples <= MAX_TABLE && space.all <= u32::MAX.into())
        {
            let vectors: Vec<_> = (0..size).map(|number| space.vector(number)).collect();
            let image = |tuple| {
                space.image_by_elimination(digits(tuple, size).take(dimension).map(|number| vectors[number])) as u32
            };
            space.images = (0..tuples).map(image).chain([0; PADDING]).collect();
        }
        space
    }

    /// The number of vectors, rounded up to whole machine vectors. The table of images is padded to match.
    #[inline(always)]
    pub fn padded_size(&self) -> usize {
        self.size.next_multiple_of(PADDING)
    }

    pub fn point_count(&self) -> usize {
        (self.size - 1) / (self.order - 1)
    }

    /// The number of a vector on a point: the one whose highest nonzero coordinate is 1.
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

    /// `a - factor * b`, in the first `length` coordinates.
    #[inline(always)]
    pub fn minus_multiple(&self, mut a: Vector, factor: u8, b: &Vector, length: usize) -> Vector {
        let times = &self.product[usize::from(factor)];
        for (a, &b) in a.iter_mut().zip(b).take(length) {
            *a = self.difference[usize::from(*a)][usize::from(times[usize::from(b)])];
        }
        a
    }

    /// The points that a dependency among t vectors leaves covered.
    #[inline(always)]
    pub fn allowed_by(&self, dependency: &Vector) -> Points {
        if self.orthogonal.is_empty() { 0 } else { self.orthogonal[self.number(dependency)] }
    }

    /// The tuples that a block covers on t columns with these vectors.
    #[inline]
    pub fn image_by_elimination(&self, vectors: impl Iterator<Item = Vector>) -> Points {
        let t = self.dimension;
        // Each is a pivot place, a reduced vector, and the combination of the given vectors that it is.
        let mut basis = [(0, Vector::default(), Vector::default()); MAX_DIMENSION];
        let (mut rank, mut image) = (0, self.all);
        for (index, mut vector) in vectors.enumerate() {
            let mut combination = Vector::default();
            combination[index] = 1;
            for (place, reduced, source) in &basis[..rank] {
                let factor = self.ratio(vector[*place], reduced[*place]);
                vector = self.minus_multiple(vector, factor, reduced, t);
                combination = self.minus_multiple(combination, factor, source, index);
            }
            match vector[..t].iter().position(|&x| x != 0) {
                Some(place) => (basis[rank], rank) = ((place, vector, combination), rank + 1),
                None => image &= self.allowed_by(&combination),
            }
        }
        image
    }
}
