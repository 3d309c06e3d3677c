use itertools::iproduct;

use super::*;

fn ingredients(recipe: &Recipe) -> usize {
    recipe.parts.iter().map(|part| 1 + ingredients(part)).sum()
}

/// Builds a recipe, and checks its size formula and its coverage.
fn assert_as_planned(recipe: &Recipe) {
    let array = recipe.build(&[], &Control::detached()).unwrap();
    let shape = recipe.spec.shape();
    assert!(array.fits(&shape.sizes), "{recipe:?}");
    // An ingredient may by chance have more constant rows than were counted on, and those are shared too.
    let by_chance = (ingredients(recipe) * recipe.spec.values) as f64;
    assert!((recipe.rows - by_chance..=recipe.rows).contains(&(array.len() as f64)), "{recipe:?}");
    assert!(constant_rows(&array) >= recipe.constants, "{recipe:?}");
    assert_eq!(Scan::new(&shape, Arc::new(array), 0).whole(&Control::detached()).unwrap().count, 0, "{recipe:?}");
}

fn planned(strength: usize, values: usize, columns: usize) -> Arc<Recipe> {
    Planner::exact().plan(&Shape::uniform(strength, values, columns))
}

#[test]
fn every_proposal_has_its_size_and_covers() {
    let proposers = [
        sum::propose,
        binary_pairs::propose,
        bush::propose,
        seeds::propose,
        fusion::propose,
        product::propose,
        roux::propose,
        hash_family::propose,
    ];
    let mut built = [0; 8];
    let planner = &mut Planner::exact();
    for (strength, values, columns) in iproduct!(1..=4, 2..=6, [4, 5, 6, 7, 11, 14, 16, 25, 40]) {
        for (propose, built) in proposers.iter().zip(&mut built) {
            let recipes = propose(planner, Spec { strength, values, columns });
            for recipe in recipes.iter().filter(|recipe| recipe.rows < 2500.0).step_by(3) {
                assert_as_planned(recipe);
                *built += 1;
            }
        }
    }
    assert!(built.iter().all(|&count| count > 0), "{built:?}");
}

#[test]
fn wide_arrays_have_their_size_and_cover() {
    for (strength, values, columns) in [(2, 2, 3000), (2, 3, 648), (2, 7, 500), (2, 10, 150), (3, 2, 1331), (3, 4, 200)]
    {
        assert_as_planned(&planned(strength, values, columns));
    }
}

#[test]
fn six_blocks_with_a_partial_seed_cover_every_column_of_their_space() {
    let spec = Spec { strength: 3, values: 3, columns: 1331 };
    let recipes = hash_family::propose(&mut Planner::exact(), spec);
    assert_as_planned(recipes.iter().find(|recipe| recipe.parts.len() == 6 && recipe.name().contains("11")).unwrap());
}

#[test]
fn known_sizes_are_met() {
    for (strength, values, columns, rows) in
        [(3, 3, 2028, 240.0), (3, 3, 2197, 243.0), (2, 2, 10, 6.0), (3, 4, 6, 64.0), (2, 5, 35, 45.0)]
    {
        assert!(planned(strength, values, columns).rows <= rows, "{:?}", planned(strength, values, columns));
    }
}

#[test]
fn every_stored_seed_covers() {
    for columns in 3..=30 {
        let spec = |values| Spec { strength: 3, values, columns };
        [2, 3]
            .into_iter()
            .flat_map(|v| seeds::propose(&mut Planner::exact(), spec(v)))
            .for_each(|r| assert_as_planned(&r));
        if let Some(recipe) = seeds::distinct(spec(3)) {
            assert_eq!(recipe.build(&[], &Control::detached()).unwrap().len() as f64, recipe.rows);
        }
    }
}
