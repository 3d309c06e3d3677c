//! `tway credentials`. The tests of the Compose file put them to use.

use crate::support::Folder;

const FILES: [&str; 4] = ["c/client/token", "c/client/ca.pem", "c/server/cert.pem", "c/server/key.pem"];

#[test]
fn only_what_is_asked_for_is_replaced() {
    let folder = Folder::new();
    let read = || FILES.map(|name| folder.read(name));
    let changes = |arguments: &str| {
        let before = read();
        folder.ok(&format!("credentials c {arguments}"));
        std::array::from_fn(|file| read()[file] != before[file])
    };
    folder.ok("credentials c --host a,B.example");
    assert_eq!(changes("--host b.example"), [false; 4]);
    assert_eq!(changes("--host a --new-token"), [true, false, false, false]);
    folder.refused("credentials c --host a,other", 2, "lack other; pass --new-certificate");
    assert_eq!(changes("--host a,other --new-certificate"), [false, true, true, true]);
    std::fs::remove_file(folder.path("c/server/hosts")).unwrap();
    assert_eq!(changes("--host a"), [false; 4]);
    folder.refused("credentials c --host https://a:7470", 2, "without a scheme or a port");
}

#[cfg(unix)]
#[test]
fn secrets_are_for_their_owner() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    let printed = folder.ok("credentials c --host a");
    assert!(!(printed.stdout + &printed.stderr).contains(folder.read(FILES[0]).trim()));
    assert_eq!(FILES.map(|name| folder.path(name).metadata().unwrap().permissions().mode() & 0o077), [0; 4]);
}
