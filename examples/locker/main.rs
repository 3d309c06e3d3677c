//! A parcel locker's controller, and the adapter that plays a trace to it.
//!
//! `locker STEPS` exits with 0 if every reply is the expected one. `locker --buggy STEPS` refuses a load of exactly 20 kg.

use std::process::ExitCode;

use serde_json::{Value, json};

const CAPACITY: u64 = 20_000;

#[derive(Default)]
struct Locker {
    grams: u64,
    locked: bool,
    buggy: bool,
}

impl Locker {
    fn handle(&mut self, message: &Value) -> Option<Value> {
        match message["command"].as_str()? {
            "put" if !self.locked => {
                let total = self.grams + 1000 * message["weight"]["kg"].as_u64()? + message["weight"]["g"].as_u64()?;
                if total > CAPACITY || (self.buggy && total == CAPACITY) {
                    return Some(json!({"status": "overload"}));
                }
                self.grams = total;
                Some(json!({"status": "stored", "total": total}))
            }
            "unlock" if self.locked && message["keypad"] == "0731#" => {
                self.locked = false;
                Some(json!({"status": "released", "total": std::mem::take(&mut self.grams)}))
            }
            "lock" => {
                self.locked = true;
                None
            }
            "open" if !self.locked => None,
            _ => Some(json!({"status": "denied"})),
        }
    }
}

fn play(locker: &mut Locker, steps: &str) -> Result<(), String> {
    let steps: Vec<Value> =
        serde_json::from_str(steps).map_err(|error| format!("not the steps of a trace: {error}"))?;
    for step in steps {
        let mut reply = None;
        for signal in step["signals"].as_array().into_iter().flatten() {
            if signal.get("send").is_some() {
                reply = locker.handle(&signal["message"]);
            } else if let Some(got) = Some(reply.take().unwrap_or_default()).filter(|got| *got != signal["message"]) {
                return Err(format!(
                    "in {} {}: expected {}, got {got}",
                    step["name"], step["inputs"], signal["message"]
                ));
            }
        }
        if let Some(reply) = reply {
            return Err(format!("in {}: expected nothing, got {reply}", step["name"]));
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let mut locker = Locker { buggy: arguments.iter().any(|word| word == "--buggy"), ..Locker::default() };
    let verdict = play(&mut locker, arguments.last().map_or("", String::as_str));
    verdict.inspect_err(|fault| eprintln!("{fault}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
