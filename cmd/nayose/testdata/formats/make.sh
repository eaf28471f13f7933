#!/bin/sh
# Usage: make.sh NAYOSE NAME
#
# Makes a small hub with the given program from the synthetic files in files/, and packs it as NAME.tar.gz beside this
# script, with what that program answers to each line of questions.txt. NAME is the format, such as hub1-inbox1. With
# NAYOSE_DATABASE set, the hub's tables are left there. It needs curl.
set -eu
nayose=$(command -v "$1") name=$2 here=$(cd "$(dirname "$0")" && pwd)
nayose=$(realpath "$nayose") work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -R "$here/files/." .
unset NAYOSE_BLOBS NAYOSE_SECRET NAYOSE_SECRET_FILE
export NAYOSE_CONFIG=nayose.yaml NAYOSE_DATA=hub NAYOSE_USER=first
mkdir answers

for feed in routes products labels machines moves; do
	"$nayose" load first/$feed*
done
"$nayose" act merge product/erp:P1 product/erp:P3 --reason 'one tea'
"$nayose" load mistaken
"$nayose" load undo 6 --reason 'a test file'
"$nayose" token create reader --attr role=admin > answers/token
cp "$here/questions.txt" answers/

# The first format had no closed periods.
if "$nayose" --help | grep -q '^  period '; then
	"$nayose" period close 2026-02 --bottler east --override 'the row is a sale'
	NAYOSE_USER=second "$nayose" period approve 1
	"$nayose" report writeoff --period 2026-02 --out answers/2026-02.csv
fi

# A load that is sent while the file differs from the configuration in force stays pending.
sed 's/The ERP\./The new ERP./' nayose.yaml > changed.yaml
"$nayose" --config changed.yaml serve --listen 127.0.0.1:0 > served 2>&1 &
server=$!
until url=$(grep -m1 'Serving on' served | grep -o 'http://[0-9.:]*'); do kill -0 $server; sleep 0.1; done
curl -sS --noproxy '*' -H "Authorization: Bearer $(cat answers/token)" --data-binary @pending/machines_20260301.csv \
	"$url/api/v1/feeds/machines/loads?name=machines_20260301.csv" || true
kill -INT $server
wait $server
"$nayose" load list | grep -q '^7 .*pending'

n=0
while read -r question; do
	n=$((n + 1))
	# shellcheck disable=SC2086 # A question is several words.
	"$nayose" $question > "answers/$n"
done < "$here/questions.txt"
"$nayose" report writeoff --period 2026-03 --out answers/2026-03.csv

rm -rf hub/partial hub/jobs.db* hub/*.lock
tar --owner=0 --group=0 --numeric-owner -cf - hub answers | gzip -9n > "$here/$name.tar.gz"
