//! The README's commands, the release archive and the size of the image, which share one release build.

use crate::images::Images;
use crate::shell::{Shell, manual, source};

const MAX_IMAGE_BYTES: u64 = 40_000_000;

#[test]
fn the_readme_and_the_release_work() {
    // The commands write into the checkout, so they get one of links.
    let mut shell = Shell::new();
    shell.ok(r#"mkdir checkout; cd checkout; git -C "$ROOT" ls-tree --name-only HEAD | xargs -I % ln -s "$ROOT/%" ."#);
    let home = shell.folder.clone();
    shell.set("PATH", std::env::var("PATH").unwrap()).prefer(&home.join("installed/bin"));
    shell.set("CARGO_INSTALL_ROOT", home.join("installed").display()).set("SECONDS_ALLOWED", 1500);
    shell.set("CARGO_TARGET_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/.."));
    // The build must not starve the clusters of the other tests.
    let in_checkout = |script: &str| shell.ok(&format!("renice -n 19 $$ > /dev/null; cd checkout\n{script}"));
    for block in manual("README.md", "tway") {
        match block.split(' ').take(2).collect::<Vec<_>>()[..] {
            ["cargo", "test"] => assert!(source(".ci/run").contains(&format!("\n{block}")), "CI must run {block}"),
            // `compose.rs` runs it.
            ["docker", "compose"] => {}
            _ => drop(in_checkout(&block)),
        }
    }
    let [completions, release] = manual("docs/install.md", "Installing").try_into().unwrap();
    in_checkout(&release);
    shell.ok(&format!("HOME=$PWD\n{completions}"));

    shell.ok("cd checkout/dist; sha256sum -c *.sha256; tar -xf *.tar.gz -C ../..; cd ../..; mv tway-* unpacked");
    shell.ok("env -i unpacked/tway generate 3^2000 -t 3 -o suite.csv; cmp suite.csv checkout/suite.csv");
    shell.ok("env -i unpacked/tway verify 3^2000 suite.csv -t 3");
    assert!(shell.ok("mandoc -T ascii -O width=200 unpacked/man/man1/tway-generate.1").contains("first complete one"));
    let complete = "COMP_WORDS=(tway generate --eff); COMP_CWORD=2; _tway tway --eff generate; echo $COMPREPLY";
    assert_eq!(shell.ok(&format!("set +e; source unpacked/completions/tway.bash; {complete}")), "--effort\n");

    let images = Images::around(&home.join("unpacked/tway"));
    let described =
        shell.ok(&format!("docker inspect -f '{{{{.Size}}}} {{{{.Config.User}}}}' {}", images.name("tway")));
    let (bytes, user) = described.trim().split_once(' ').unwrap();
    println!("the image has {bytes} bytes");
    assert!(bytes.parse::<u64>().unwrap() <= MAX_IMAGE_BYTES && user == "65532:65532", "{described}");
}
