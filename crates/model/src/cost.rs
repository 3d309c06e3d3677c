//! What rows, and the set-ups that they share, cost to run.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use crate::expr::{Expr, Row, Scope, Type};
use crate::formats::native::node::{Document, Node};
use crate::formats::native::write::{expression, long_list, names, table};
use crate::{Cell, EMPTY, Error, Model, Source, Suite};

/// Evaluations of terms in the search for a row that costs less than nothing.
const MAX_SEARCH: usize = 2_000_000;

/// The `[cost]` table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cost {
    /// Paid for each row.
    pub row: Formula,
    pub setups: Vec<Setup>,
}

/// Paid once for each distinct setting of some columns, however many rows share it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub columns: Vec<usize>,
    /// It mentions no other columns.
    pub cost: Formula,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Formula {
    pub base: f64,
    pub terms: Vec<Term>,
    pub link: Link,
    /// It is never lower. With this, a sum below zero is no error.
    #[serde(default)]
    pub min: Option<f64>,
}

/// Adds `add`, times the number `per` if there is one, where `when` holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Term {
    pub when: Expr,
    pub add: f64,
    pub per: Option<Expr>,
}

/// What the sum of a formula is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Link {
    /// The cost.
    #[default]
    Identity,
    /// Its natural logarithm.
    Log,
}

impl Link {
    pub const NAMES: [(&'static str, Self); 2] = [("identity", Self::Identity), ("log", Self::Log)];
}

impl Cost {
    /// Reads a file that holds a `[cost]` table, or only that table's keys.
    pub fn read(source: &Source, model: &Model) -> Result<Self, Error> {
        let document = Document::parse(source)?;
        let root = document.root();
        Self::from_node(root.get("cost").unwrap_or(root), model)
    }

    pub(crate) fn from_node(node: Node, model: &Model) -> Result<Self, Error> {
        node.allow(&["base", "terms", "link", "min", "setups"])?;
        let scope = Scope::of(&model.parameters);
        let mut cost = Self { row: Formula::from_node(node, "base", model, &scope)?, setups: Vec::new() };
        for item in node.items_of("setups") {
            item.allow(&["parameters", "cost", "terms", "link", "min"])?;
            let columns = item.require("parameters")?.columns(&scope)?;
            let formula = Formula::from_node(item, "cost", model, &scope)?;
            if let Some(stray) = formula.columns().into_iter().find(|column| !columns.contains(column)) {
                let name = crate::error::quoted(&model.parameters[stray].name);
                return Err(item.error(format!("this set-up's cost depends on {name}; add that to its `parameters`")));
            }
            cost.setups.push(Setup { columns, cost: formula });
        }
        Ok(cost)
    }

    /// Without set-ups.
    pub fn of_row(&self, model: &Model, row: &[Cell]) -> f64 {
        self.row.of(&model.row(row))
    }

    /// Its rows, and each set-up that they need.
    pub fn of_suite(&self, model: &Model, suite: &Suite) -> f64 {
        self.of_each_row(model, suite).iter().sum()
    }

    /// Each set-up is charged to the first row that needs it.
    pub fn of_each_row(&self, model: &Model, suite: &Suite) -> Vec<f64> {
        let mut paid = HashSet::new();
        let of_row = |row| {
            let unpaid =
                self.setups.iter().enumerate().filter(|(kind, setup)| paid.insert((*kind, setup.setting(row))));
            unpaid.fold(self.of_row(model, row), |sum, (_, setup)| sum + setup.cost.of(&model.row(row)))
        };
        suite.rows().map(of_row).collect()
    }

    pub fn to_toml(&self, model: &Model) -> String {
        let scope = Scope::of(&model.parameters);
        let setups = self.setups.iter().map(|setup| {
            let (columns, formula) = (names(&model.parameters, &setup.columns), setup.cost.to_toml("cost", &scope));
            format!("\n[[cost.setups]]\nparameters = {columns}\n{formula}")
        });
        format!("[cost]\n{}{}", self.row.to_toml("base", &scope), setups.collect::<String>())
    }
}

impl Setup {
    /// What rows must agree on to share it.
    pub fn setting(&self, row: &[Cell]) -> Vec<Cell> {
        self.columns.iter().map(|&column| row[column]).collect()
    }
}

impl Formula {
    /// Never below zero, and the same on every platform.
    pub fn of(&self, row: &Row) -> f64 {
        let cost = if self.link == Link::Log { libm::exp(self.sum(row)) } else { self.sum(row) };
        cost.max(self.min.unwrap_or(0.0))
    }

    /// The columns that it mentions.
    pub fn columns(&self) -> BTreeSet<usize> {
        let mut columns = BTreeSet::new();
        for expr in self.terms.iter().flat_map(|term| [&term.when].into_iter().chain(&term.per)) {
            expr.for_each_variable(&mut |column| _ = columns.insert(column));
        }
        columns
    }

    fn sum(&self, row: &Row) -> f64 {
        let times = |term: &Term| term.per.as_ref().map_or(1.0, |per| per.evaluate(row).as_f64().unwrap_or(0.0));
        self.terms.iter().filter(|term| term.when.holds(row)).fold(self.base, |sum, term| sum + term.add * times(term))
    }

    fn from_node(node: Node, base_key: &'static str, model: &Model, scope: &Scope) -> Result<Self, Error> {
        let term = |item: Node| {
            item.allow(&["when", "add", "per"])?;
            let when =
                item.get("when").map_or(Ok(Expr::Boolean(true)), |when| when.expression(scope, Type::Boolean))?;
            let per = item.get("per").map(|per| per.expression(scope, Type::Number)).transpose()?;
            Ok(Term { when, add: item.require("add")?.number()?, per })
        };
        let items = node.items_of("terms");
        let formula = Self {
            base: node.get(base_key).map_or(Ok(0.0), Node::number)?,
            terms: items.iter().copied().map(term).collect::<Result<_, Error>>()?,
            link: node.get("link").map_or(Ok(Link::Identity), |link| link.choice(&Link::NAMES))?,
            min: node.get("min").map(Node::number).transpose()?,
        };
        if let Some(min) = node.get("min").filter(|_| formula.min < Some(0.0)) {
            return Err(min.error("a cost cannot be negative; raise `min`"));
        }
        let Some(row) = formula.negative_row(model) else { return Ok(formula) };
        let lowers = |term: &Term| term.when.holds(&model.row(&row)) && (term.add < 0.0 || term.per.is_some());
        let culprit = formula.terms.iter().position(lowers).filter(|_| formula.base >= 0.0).map(|term| items[term]);
        let cells = model.parameters.iter().zip(&row).filter_map(|(parameter, &cell)| {
            Some(format!(", {}={}", parameter.name, parameter.values.get(usize::from(cell))?.text))
        });
        let (sum, cells) = (formula.sum(&model.row(&row)), cells.collect::<String>().replacen(',', " with", 1));
        let place = culprit.or(node.get(base_key)).unwrap_or(node);
        Err(place.error(format!(
            "a cost cannot be negative, but it is {sum}{cells}; raise `{base_key}` or a term, or set `min`"
        )))
    }

    /// A term may lower a cost, so only a row can show that a formula goes below zero.
    fn negative_row(&self, model: &Model) -> Option<Vec<Cell>> {
        let floor = self.base + self.terms.iter().map(|term| term.add.min(0.0)).sum::<f64>();
        if self.link == Link::Log
            || self.min.is_some()
            || (floor >= 0.0 && self.terms.iter().all(|term| term.per.is_none()))
        {
            return None;
        }
        let (columns, mut row) = (self.columns(), vec![EMPTY; model.parameters.len()]);
        columns.iter().for_each(|&column| row[column] = 0);
        for _ in 0..=MAX_SEARCH / (1 + self.terms.len() + model.constraints.len()) {
            if self.sum(&model.row(&row)) < 0.0 && model.broken_constraints(&row).next().is_none() {
                return Some(row);
            }
            columns.iter().find(|&&column| {
                row[column] = (row[column] + 1) % model.parameters[column].values.len() as Cell;
                row[column] > 0
            })?;
        }
        None
    }

    fn to_toml(&self, base_key: &str, scope: &Scope) -> String {
        let number = |number: f64| format!("{number:?}").trim_end_matches(".0").to_owned();
        let terms = self.terms.iter().map(|term| {
            let when = (term.when != Expr::Boolean(true)).then(|| ("when", expression(scope, &term.when)));
            let per = term.per.as_ref().map(|per| ("per", expression(scope, per)));
            table(when.into_iter().chain([("add", number(term.add))]).chain(per))
        });
        let link = if self.link == Link::Log { "link = \"log\"\n" } else { "" };
        let terms = long_list("terms", terms.collect()).map_or(String::new(), |terms| terms + "\n");
        let min = self.min.map_or(String::new(), |min| format!("min = {}\n", number(min)));
        format!("{link}{min}{base_key} = {}\n{terms}", number(self.base))
    }
}
