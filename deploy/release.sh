#!/usr/bin/env bash
# Builds a release archive for this machine's kind of Linux from a clone, and prints its path.
#
#   deploy/release.sh [FOLDER]    The default is dist.
#
# VERSION names it, in place of git's description of the commit. GOFLAGS replaces -trimpath, as CI does to reuse its cache.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:-$root/dist}"
out=$(cd "${1:-$root/dist}" && pwd)
cd "$root"

version=${VERSION:-$(git describe --tags --always --dirty)}
name=nayose-$version-$(go env GOOS)-$(go env GOARCH)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/$name"

GOFLAGS=${GOFLAGS--trimpath} CGO_ENABLED=1 go build -ldflags "-s -w -X main.release=$version" -o "$work/$name/nayose" ./cmd/nayose
# Only files that git tracks, so that no hub or password lying in the clone is shipped.
git ls-files -z README.md CHANGELOG.md 'LICEN[CS]E*' docs examples deploy ':!*.go' ':!deploy/*release.sh' |
  xargs -0 cp --parents --target-directory "$work/$name"
committed=$(git log -1 --format=%ct)

cd "$work/$name"
newest() { objdump -p nayose | grep -o "$1_[0-9][0-9.]*" | cut -d_ -f2 | sort -V | tail -n 1; }
echo "nayose $version needs glibc $(newest GLIBC) or newer, and a libstdc++ with GLIBCXX_$(newest GLIBCXX). It does not run on musl." >REQUIREMENTS
cat REQUIREMENTS >&2
find . -type f -printf '%P\0' | LC_ALL=C sort -z | xargs -0 sha256sum >"$work/SHA256SUMS"
mv "$work/SHA256SUMS" .

cd "$out"
tar --create --directory "$work" --sort=name --owner=0 --group=0 --numeric-owner --mode=u+rw,go=rX --mtime="@$committed" "$name" |
  gzip --no-name >"$name.tar.gz"
sha256sum "$name.tar.gz" >"$name.tar.gz.sha256"
echo "$out/$name.tar.gz"
