//! Whole jobs as plain functions, for programs that use the engine as a library.

use tway_jobs::{Control, Failure, Job, run_inline};
use tway_model::{Model, Problem, Suite};

use crate::{Coverage, Generate, GenerateRequest, Generated, Limit, Options, Outcome, Pricing, Verify, VerifyRequest};

/// As many as `tway verify` lists.
const LISTED: usize = 10;

/// Makes the suite that `tway generate` writes, with the model's strength, tests, cost and criterion.
///
/// A model with `[timing]` needs [`Model::add_hold_column`] first.
pub fn generate_suite(model: &Model, options: Options) -> Result<Generated, Failure> {
    run(GenerateRequest {
        given: model.tests.clone(),
        cost: model.cost.clone().map(|cost| Pricing::new(model, cost)),
        base_tests: model.base_tests(),
        ..GenerateRequest::new(problem(model)?, options)
    })
}

/// Finds the invalid rows of a suite and the tuples that it misses, of which it lists ten.
pub fn verify_suite(model: &Model, suite: &Suite) -> Result<Coverage, Failure> {
    let request = VerifyRequest { problem: problem(model)?, suite: suite.clone(), list: LISTED };
    run_inline(Verify::start(request)?, &Control::detached())
}

fn problem(model: &Model) -> Result<Problem, Failure> {
    model.problem(None).map_err(|error| Failure::Invalid(error.to_string()))
}

pub(crate) fn run(request: GenerateRequest) -> Result<Generated, Failure> {
    if matches!(request.options.limit, Limit::Time(_)) {
        return Err(Failure::Invalid("a time limit needs a driver with a clock".into()));
    }
    match run_inline(Generate::start(request)?, &Control::detached())? {
        Outcome::Suite(generated) => Ok(*generated),
        Outcome::Rejected(_) => Err(Failure::Invalid("the model rejects some of the given rows".into())),
        _ => Err(Failure::Invalid("no row satisfies the constraints".into())),
    }
}
