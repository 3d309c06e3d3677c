//! A link between two of a test's processes, which can swallow what is sent without closing.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::thread;

pub struct Proxy {
    pub url: String,
    /// The bytes that still get through.
    allowance: Arc<AtomicI64>,
}

impl Proxy {
    pub fn to(url: &str) -> Self {
        let (listener, target) = (TcpListener::bind("127.0.0.1:0").unwrap(), url.replace("http://", ""));
        let (url, allowance) =
            (format!("http://{}", listener.local_addr().unwrap()), Arc::new(AtomicI64::new(i64::MAX)));
        let proxy = Self { url, allowance: allowance.clone() };
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Ok(far) = TcpStream::connect(&target) else { continue };
                for (from, to) in [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)] {
                    let allowance = allowance.clone();
                    thread::spawn(move || carry(from, to, &allowance));
                }
            }
        });
        proxy
    }

    pub fn swallow_after(&self, bytes: i64) {
        self.allowance.store(bytes, SeqCst);
    }

    pub fn is_swallowing(&self) -> bool {
        self.allowance.load(SeqCst) <= 0
    }

    /// New connections work again. Those that lost something stay silent.
    pub fn heal(&self) {
        self.swallow_after(i64::MAX);
    }
}

fn carry(mut from: TcpStream, mut to: TcpStream, allowance: &AtomicI64) {
    let (mut buffer, mut broken) = ([0; 16384], false);
    let _ = to.set_nodelay(true);
    while let Ok(read @ 1..) = from.read(&mut buffer) {
        broken |= allowance.fetch_sub(read as i64, SeqCst) <= 0;
        if !broken && to.write_all(&buffer[..read]).is_err() {
            break;
        }
    }
    if !broken && allowance.load(SeqCst) > 0 {
        let _ = to.shutdown(Shutdown::Both);
    }
}
