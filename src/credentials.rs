//! `tway credentials`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use ring::rand::SystemRandom;
use tempfile::NamedTempFile;

use crate::exit::{Answer, Trouble, tell};

const TOKEN: &str = "client/token";
const AUTHORITY: &str = "client/ca.pem";
const CERTIFICATE: &str = "server/cert.pem";
const KEY: &str = "server/key.pem";
const HOSTS: &str = "server/hosts";

/// Make a cluster's token and TLS files, and keep those that are there
#[derive(Args)]
pub struct Credentials {
    /// Gets client/ for everyone, and server/ for the coordinators alone
    folder: PathBuf,

    /// The coordinators' names or addresses, besides localhost
    #[arg(long, value_name = "HOST[,HOST...]", value_delimiter = ',', required = true, value_parser = host)]
    host: Vec<String>,

    /// Replace the token
    #[arg(long)]
    new_token: bool,

    /// Replace the certificate and its authority
    #[arg(long)]
    new_certificate: bool,
}

impl Credentials {
    pub fn run(self) -> Result<Answer, Trouble> {
        let has = |name: &str| self.folder.join(name).exists();
        let certified = fs::read_to_string(self.folder.join(HOSTS)).ok().filter(|_| !self.new_certificate);
        let mut hosts = [&self.host[..], &["localhost".into(), "127.0.0.1".into(), "::1".into()]].concat();
        hosts.sort();
        hosts.dedup();
        if let Some(certified) = &certified {
            let lacks_file = [AUTHORITY, CERTIFICATE, KEY].into_iter().find(|name| !has(name));
            let lacks_host = hosts.iter().find(|&host| !certified.lines().any(|line| line == host));
            if let Some(lacking) = lacks_file.or(lacks_host.map(String::as_str)) {
                let folder = self.folder.display();
                return Err(Trouble::BadInput(format!(
                    "the TLS files in {folder} lack {lacking}; pass --new-certificate, and hand out the new {AUTHORITY}"
                )));
            }
        } else if has(KEY) && has(CERTIFICATE) && has(AUTHORITY) && !self.new_certificate {
            tell(format_args!("kept the TLS files in {}, whose hosts are not known", self.folder.display()));
        } else {
            let files = certify(hosts).map_err(|error| Trouble::CouldNotRun(format!("cannot make keys: {error}")))?;
            files.iter().try_for_each(|(name, text)| self.save(name, text))?;
        }
        if self.new_token || !has(TOKEN) {
            let random = ring::rand::generate::<[u8; 32]>(&SystemRandom::new());
            let bytes = random.map_err(|_| Trouble::CouldNotRun("the system gives no random numbers".into()))?.expose();
            self.save(TOKEN, &(bytes.map(|byte| format!("{byte:02x}")).concat() + "\n"))?;
        }
        Ok(Answer::Yes)
    }

    fn save(&self, name: &str, text: &str) -> Result<(), Trouble> {
        let path = self.folder.join(name);
        write_privately(&path, text)
            .map_err(|error| Trouble::CouldNotRun(format!("cannot write {}: {error}", path.display())))?;
        tell(format_args!("wrote {}", path.display()));
        Ok(())
    }
}

fn host(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    let is_label =
        |label: &str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let is_host = text.parse::<std::net::IpAddr>().is_ok() || text.trim_start_matches("*.").split('.').all(is_label);
    is_host.then(|| text.to_ascii_lowercase()).ok_or("write a name or an address, without a scheme or a port")
}

/// The authority's key is dropped, so whoever trusts it trusts this one certificate. Coordinators may show that to etcd.
fn certify(hosts: Vec<String>) -> Result<[(&'static str, String); 4], rcgen::Error> {
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "tway authority");
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
    let (list, key) = (hosts.join("\n") + "\n", KeyPair::generate()?);
    let mut server = CertificateParams::new(hosts)?;
    server.distinguished_name.push(DnType::CommonName, "tway");
    server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
    server.use_authority_key_identifier_extension = true;
    let certificate = server.signed_by(&key, &authority)?.pem();
    Ok([(KEY, key.serialize_pem()), (CERTIFICATE, certificate), (AUTHORITY, authority.pem()), (HOSTS, list)])
}

/// A temporary file is for its owner alone, and a server that reloads never sees half of it.
fn write_privately(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().expect("each name has a folder");
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
