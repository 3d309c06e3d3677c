//! Images made of this machine's programs, since the tests use no registry.

use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use crate::shell::Shell;

pub struct Images {
    shell: Shell,
    /// Each image is `PREFIX/NAME:0.1.0`.
    prefix: String,
}

impl Images {
    /// `tway`, `etcd`, and `tools` with a shell and tway. They are removed when no test uses them.
    pub fn shared() -> Arc<Self> {
        static SHARED: Mutex<Weak<Images>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock().unwrap();
        shared.upgrade().unwrap_or_else(|| {
            let images = Arc::new(Self::around(Path::new(env!("CARGO_BIN_EXE_tway"))));
            images.import(
                "etcd",
                "install -D -t root/usr/local/bin $(type -P etcd etcdctl)",
                "root/usr/local/bin/*",
                "",
            );
            let sleep = r#"--change 'ENTRYPOINT ["/bin/sleep", "infinity"]'"#;
            images.import("pause", "cp --parents -L /bin/sleep root", "/bin/sleep", sleep);
            *shared = Arc::downgrade(&images);
            images
        })
    }

    /// Builds `tway` by the Dockerfile, from a base whose `cargo` installs this binary.
    pub fn around(binary: &Path) -> Self {
        let mut images = Self { shell: Shell::new(), prefix: format!("tway.test/{}", fastrand::u32(..)) };
        let programs = "/bin/sh /bin/bash /bin/cp /bin/grep /bin/mkdir /usr/bin/strip";
        images.shell.set("BINARY", binary.display());
        images.shell.write_script("cargo", "mkdir -p /usr/local/bin; cp /bin/tway /usr/local/bin");
        let files = format!(
            "cp --parents -L {programs} /usr/bin/ldd /etc/ssl/certs/ca-certificates.crt root
             cp cargo root/bin; strip -o root/bin/tway \"$BINARY\""
        );
        images.import("tools", &files, &format!("{programs} root/bin/tway"), "--change 'ENV PATH=/usr/bin:/bin'");
        let (tools, tway, label) = (images.name("tools"), images.name("tway"), images.label());
        let options = format!("--network none --force-rm --label {label} --build-arg BUILD_IMAGE={tools}");
        images.shell.ok(&format!("docker build {options} -t {tway} \"$ROOT\""));
        images
    }

    /// A script puts files into `root`, and the libraries of some programs join them.
    fn import(&self, name: &str, files: &str, programs: &str, options: &str) {
        self.shell.ok(&format!(
            "rm -rf root; mkdir root; {files}
             {{ ldd {programs} || true; }} | sed -n 's|.*\\s\\(/[^ ]*\\) (.*|\\1|p' | sort -u | xargs -r cp --parents -L -t root
             tar -C root -c . | docker import {options} --change 'LABEL {}' - {}",
            self.label(),
            self.name(name)
        ));
    }

    /// Builds an image from `tools` and the files in a shell's folder.
    pub fn extend(&self, name: &str, shell: &Shell) {
        shell.write("Dockerfile", format!("FROM {}\nWORKDIR /tests\nCOPY . .\n", self.name("tools")));
        shell.ok(&format!("docker build --network none --force-rm -t {} .", self.name(name)));
    }

    pub fn repository(&self, name: &str) -> String {
        format!("{}/{name}", self.prefix)
    }

    pub fn name(&self, name: &str) -> String {
        format!("{}:{}", self.repository(name), env!("CARGO_PKG_VERSION"))
    }

    fn label(&self) -> String {
        format!("tway.test={}", self.prefix)
    }
}

impl Drop for Images {
    fn drop(&mut self) {
        self.shell.run(&format!("docker image prune --all --force --filter label={}", self.label()));
    }
}
