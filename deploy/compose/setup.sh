#!/usr/bin/env bash
# Makes the stack's random passwords in ./secrets, once.
set -euo pipefail
cd "$(dirname "$0")"
if [ -e secrets ]; then
  echo "$PWD/secrets is there already, and the stack's data depends on it, so nothing was written" >&2
  exit 1
fi

random() { od -An -N"$1" -tx1 /dev/urandom | tr -d ' \n'; }
password=$(random 24) access_key=$(random 10) secret_key=$(random 24)

# The folder keeps other users out. Its files are mounted one by one, for containers that run as users of their own.
mkdir -m 700 secrets
umask 022
echo "$password" >secrets/database_password
echo "postgres://nayose:$password@postgres/nayose?sslmode=disable" >secrets/database_url
random 32 >secrets/tokenising_secret
printf 'AWS_ACCESS_KEY_ID=%s\nAWS_SECRET_ACCESS_KEY=%s\n' "$access_key" "$secret_key" >secrets/s3.env
cat >secrets/s3_identities.json <<END
{"identities": [{"name": "nayose", "actions": ["Read", "Write", "List", "Tagging", "Admin"],
  "credentials": [{"accessKey": "$access_key", "secretKey": "$secret_key"}]}]}
END
: >secrets/monitor_token
# An archive has the binary and no source.
[ -e ../../go.mod ] || echo NAYOSE_BINARY=archive >>.env

cat <<END
Wrote $PWD/secrets. Keep a copy of tokenising_secret apart from backups. Next, in $PWD:

  docker compose build
  docker compose up --detach --wait
  docker compose exec -T hub-1 nayose token create prometheus --attr role=monitor >secrets/monitor_token
  docker compose exec -T hub-1 nayose token create me --attr role=admin
END
