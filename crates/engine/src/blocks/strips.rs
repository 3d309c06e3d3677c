//! Field arithmetic on 64 elements at once.

use fearless_simd::{prelude::*, u8x16, u8x64};

use super::space::Space;

pub(super) const STRIP: usize = 64;

/// Up to this order, a row of the multiplication table fits a byte shuffle.
pub(super) const SHUFFLED_UP_TO: usize = 16;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Strip(pub [u8; STRIP]);

impl Strip {
    pub const ZERO: Self = Self([0; STRIP]);

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> u8x64<S> {
        u8x64::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn of<S: Simd>(vector: u8x64<S>) -> Self {
        Self(vector.to_array())
    }
}

#[inline(always)]
pub(super) fn element(strips: &[Strip], index: usize) -> u8 {
    strips[index / STRIP].0[index % STRIP]
}

#[inline(always)]
fn look_up<S: Simd>(simd: S, table: &[u8], elements: u8x64<S>) -> u8x64<S> {
    u8x64::block_splat(u8x16::from_slice(simd, &table[..SHUFFLED_UP_TO])).swizzle_dyn_within_blocks(elements)
}

/// `a - b` for numbers below a modulus.
#[inline(always)]
fn wrapped<S: Simd>(a: u8x64<S>, b: u8x64<S>, modulus: u8) -> u8x64<S> {
    (a - b).min(a - b + modulus)
}

impl Space {
    /// The order must be at most [`SHUFFLED_UP_TO`].
    #[inline(always)]
    pub(super) fn times<S: Simd>(&self, simd: S, factor: u8, elements: u8x64<S>) -> u8x64<S> {
        look_up(simd, &self.product[usize::from(factor)], elements)
    }

    /// `a - factor * b`.
    #[inline(always)]
    pub(super) fn each_less<S: Simd>(&self, simd: S, a: u8x64<S>, factor: u8, b: u8x64<S>) -> u8x64<S> {
        const LOW_DIGIT: [u8; SHUFFLED_UP_TO] = [0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 0, 0, 0, 0, 0, 0];
        if self.order > SHUFFLED_UP_TO {
            let (a, b) = (a.to_array(), b.to_array());
            return u8x64::load_array(simd, std::array::from_fn(|index| self.less(a[index], factor, b[index])));
        }
        let b = self.times(simd, factor, b);
        match self.order {
            2 | 4 | 8 | 16 => a ^ b,
            9 => {
                let (a_low, b_low) = (look_up(simd, &LOW_DIGIT, a), look_up(simd, &LOW_DIGIT, b));
                wrapped(a_low, b_low, 3) + wrapped(a - a_low, b - b_low, 9)
            }
            prime => wrapped(a, b, prime as u8),
        }
    }
}
