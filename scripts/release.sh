#!/usr/bin/env bash
# Builds this machine's release archive, with its checksum, in a folder (default: target/dist), and prints its path.
set -euo pipefail
out=${1:+$(mkdir -p "$1" && cd "$1" && pwd)}
cd "$(dirname "$0")/.."
out=${out:-$PWD/target/dist}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cargo install --locked --path . --root "$work/root"
tway=$work/root/bin/tway
platform=$(rustc --print host-tuple)
name=tway-$("$tway" --version | cut -d ' ' -f 2)-$platform
folder=$work/$name

mkdir -p "$out" "$folder/completions"
cp -R "$work"/root/bin/* README.md LICENSE-* deploy docs examples "$folder"
cargo vendor --locked --quiet --versioned-dirs "$work/crates" > /dev/null
(cd "$work/crates" && find . -maxdepth 2 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' \) -exec tail -n +1 {} +) \
  > "$folder/LICENSES-OF-DEPENDENCIES"
"$tway" man "$folder/man/man1"
for pair in bash:tway.bash fish:tway.fish powershell:tway.ps1 zsh:_tway; do
  "$tway" completions "${pair%:*}" > "$folder/completions/${pair#*:}"
done

cd "$out"
if [[ $platform == *windows* ]]; then
  archive=$name.zip
  rm -f "$archive"
  7z a "$archive" "$folder" >&2
else
  archive=$name.tar.gz
  strip "$folder/tway"
  tar -czf "$archive" -C "$work" "$name"
fi
openssl dgst -sha256 -r "$archive" > "$archive.sha256"
echo "$out/$archive"
