//! What a feature tree means, in UVL and FeatureIDE alike.

use super::draft::Draft;
use crate::expr::{Comparison, Expr};
use crate::{Error, Parameter};

impl Draft {
    /// Adds a feature, which implies its parent. The root is always selected.
    pub(super) fn feature(
        &mut self,
        line: usize,
        name: &str,
        parent: Option<usize>,
        is_abstract: bool,
    ) -> Result<usize, Error> {
        let column = self.declare_unchecked(line, Parameter::boolean(name))?;
        self.model.auxiliary.extend(is_abstract.then_some(column));
        let selected = Expr::Variable(column);
        self.constrain(line, "", parent.map_or(selected.clone(), |parent| selected.implies(Expr::Variable(parent))));
        Ok(column)
    }

    /// A selected parent has between `least` and `most` of these children.
    pub(super) fn choose(&mut self, line: usize, parent: usize, children: &[usize], least: usize, most: usize) {
        let selected = || children.iter().map(|&child| Expr::Variable(child)).collect();
        let count = |comparison, bound: usize| {
            Expr::Count(selected()).compare(comparison, Expr::Integer(bound.min(children.len() + 1) as i64))
        };
        if least > 0 {
            let enough = if least == 1 { Expr::Any(selected()) } else { count(Comparison::AtLeast, least) };
            self.constrain(line, "", Expr::Variable(parent).implies(enough));
        }
        // Without the parent there are no children, so the upper bound holds in every row.
        if most < children.len() {
            self.constrain(line, "", count(Comparison::AtMost, most));
        }
    }
}
