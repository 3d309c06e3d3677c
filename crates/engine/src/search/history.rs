//! Remembers the best suite of a search, without a copy each time there is a better one.

use tway_model::{Cell, Suite};

/// The way back from the suite under repair to the last one that was marked.
#[derive(Default)]
pub(super) enum History {
    /// No suite has been marked yet.
    #[default]
    None,
    Undo {
        removed: Option<Vec<Cell>>,
        /// Row, column and old value.
        changes: Vec<(u32, u32, Cell)>,
    },
    Copy(Suite),
}

impl History {
    /// Marks the suite as it is now. It is about to lose the given row, if any.
    pub fn mark(&mut self, removed: Option<&[Cell]>) {
        *self = Self::Undo { removed: removed.map(<[Cell]>::to_vec), changes: Vec::new() };
    }

    /// Call this before a cell changes.
    #[inline]
    pub fn changing(&mut self, suite: &Suite, row: usize, column: usize) {
        if let Self::Undo { changes, .. } = self {
            changes.push((row as u32, column as u32, suite.row(row)[column]));
            if changes.len() > suite.len() * suite.columns() / 8 {
                self.settle(suite);
            }
        }
    }

    /// Makes the copy now, so that the suite may change in any way.
    pub fn settle(&mut self, suite: &Suite) {
        *self = std::mem::take(self).last_marked(suite).map_or(Self::None, Self::Copy);
    }

    pub fn last_marked(self, current: &Suite) -> Option<Suite> {
        match self {
            Self::None => None,
            Self::Copy(suite) => Some(suite),
            Self::Undo { removed, changes } => {
                let mut suite = current.clone();
                changes
                    .into_iter()
                    .rev()
                    .for_each(|(row, column, old)| suite.row_mut(row as usize)[column as usize] = old);
                removed.into_iter().for_each(|row| suite.push(row));
                Some(suite)
            }
        }
    }
}
