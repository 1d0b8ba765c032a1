# Starts the job store's Postgres in /store, for the chart and for Compose.
#
# The role gets PASSWORD at every start, where the image's own script sets it only at the first:
# the volume can outlive the secret. The superuser has no password, so it cannot log in from outside.
set -eu
export PGDATA=/store/data
run_sql() { postgres --single -j -c exit_on_error=on -c log_min_error_statement=panic "$@" postgres >/dev/null; }

if [ ! -d $PGDATA ]; then
  # Made under another name, so that a start that is cut short leaves no half of a database.
  rm -rf $PGDATA.new
  initdb --username postgres --encoding UTF8 --locale C --auth trust --no-instructions $PGDATA.new
  printf '%s\n' "local all all trust" "host all all all scram-sha-256" >$PGDATA.new/pg_hba.conf
  printf '%s;\n\n' "CREATE ROLE mathvote LOGIN" "CREATE DATABASE mathvote OWNER mathvote" |
    run_sql -D $PGDATA.new
  mv $PGDATA.new $PGDATA
fi
chmod 700 $PGDATA # Kubernetes opens a volume to the pod's group, which Postgres refuses.
# Not through a pipe: after a kill, Postgres clears the stale lock only if this shell is its parent.
run_sql <<SQL
ALTER ROLE mathvote PASSWORD \$password\$$PASSWORD\$password\$
SQL

exec postgres -c 'listen_addresses=*' -c unix_socket_directories=/tmp "$@"
