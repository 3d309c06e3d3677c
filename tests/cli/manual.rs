//! Completions and man pages.

use crate::support::Folder;

#[test]
fn every_shell_completes_the_options_of_subcommands() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert!(Folder::new().ok(&format!("completions {shell}")).stdout.contains("health-listen"), "{shell}");
    }
}

#[test]
fn every_command_has_a_man_page() {
    let folder = Folder::new();
    folder.ok("man share/man1");
    assert!(folder.read("share/man1/tway.1").contains(r"tway\-generate(1)"));
    assert!(folder.read("share/man1/tway-job-cancel.1").contains(r"\-\-discard"));
    folder.refused("man share/man1/tway.1", 3, "cannot write to");
}
