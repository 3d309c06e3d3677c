//! The library gives what the binary gives.

use tway_engine::{Limit, Options, generate_suite, verify_suite};
use tway_model::Model;
use tway_model::suite::Format;

use crate::support::Folder;

#[test]
fn the_library_makes_the_suites_of_the_command_line() {
    for example in ["browser", "builds", "press", "shop"] {
        let path = format!("{}/examples/{example}.toml", env!("CARGO_MANIFEST_DIR"));
        let mut model = Model::load(&path).unwrap();
        model.add_hold_column();
        let suite = generate_suite(&model, Options { limit: Limit::Effort(1), ..Options::default() }).unwrap().suite;
        let mut written = Vec::new();
        suite.write(&model, Format::Tsv, &mut written).unwrap();
        assert_eq!(written, Folder::new().command("generate --effort 1").arg(&path).output().unwrap().stdout, "{path}");
        assert!(verify_suite(&model, &suite).unwrap().is_complete());
        assert!(!verify_suite(&model, &suite.filter(|row, _| row == 0)).unwrap().listed.is_empty());
    }
}
