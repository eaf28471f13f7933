#!/usr/bin/env bash
# Installs Nayose as a user would, and runs demo and init in empty folders. It needs curl.
#
#   deploy/check-release.sh ARCHIVE.tar.gz
#   deploy/check-release.sh GIT-URL
set -euo pipefail
from=${1:?give an archive or a git URL}
work=$(mktemp -d)
demo=
trap '[ -z "$demo" ] || kill "$demo" 2>/dev/null; rm -rf "$work"' EXIT
mkdir "$work"/{installed,empty,tmp}

if [[ $from == *.tar.gz ]]; then
  (cd "$(dirname "$from")" && sha256sum --quiet --check "$(basename "$from").sha256")
  tar --extract --file "$from" --directory "$work/installed" --strip-components 1
  (cd "$work/installed" && sha256sum --quiet --check SHA256SUMS)
else
  git clone --quiet -- "$from" "$work/installed"
  (cd "$work/installed" && go build -o nayose ./cmd/nayose)
fi

# The binary must need nothing that came with it, and nothing of this shell's.
mv "$work/installed/nayose" "$work/nayose"
mv "$work/installed/examples/vending" "$work/vending"
rm -rf "$work/installed"
nayose=(env -i "TMPDIR=$work/tmp" "$work/nayose")
cd "$work/empty"
"${nayose[@]}" version

: >"$work/demo.log"
"${nayose[@]}" demo --listen 127.0.0.1:0 >>"$work/demo.log" 2>&1 &
demo=$!
for ((deadline = SECONDS + 300; ; )); do
  url=$(sed -n 's/^Serving on //p' "$work/demo.log")
  [ -z "$url" ] || break
  if ! kill -0 "$demo" 2>/dev/null || ((SECONDS > deadline)); then
    cat "$work/demo.log" >&2
    exit 1
  fi
  sleep 0.2
done
token=$(sed -n 's/.*Bearer \(nys_[A-Z0-9]*\).*/\1/p' "$work/demo.log")
get() { curl --fail --silent --show-error --noproxy '*' --header "Authorization: Bearer $token" "$url$1"; }
get /readyz >/dev/null
get /api/v1/exports/machine >"$work/machines.csv"
grep -q '^machine-' "$work/machines.csv"
kill "$demo"
wait "$demo"
demo=

"${nayose[@]}" init mine >/dev/null
"${nayose[@]}" load mine/files --config mine/nayose.yaml --data mine/data
"${nayose[@]}" token create me --attr role=admin --config "$work/vending/nayose.yaml" --data example >/dev/null
echo "demo served $(($(wc -l <"$work/machines.csv") - 1)) machines, the files of init load, and the example opens"
