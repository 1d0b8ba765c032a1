#!/bin/sh
# Asks mathvote one question. It must hold no double quote or backslash, since it goes into JSON.
grpcurl -cacert "$MATHVOTE_SERVER_CA" -expand-headers -H 'authorization: Bearer ${MATHVOTE_API_KEY}' \
  -d "{\"question\": \"$1\"}" "$MATHVOTE_SERVER" mathvote.v1.SolverService/Solve && exit

# grpcurl exits with 64 plus the status code, and RESOURCE_EXHAUSTED is 8.
[ $? = 72 ] && echo "Over a quota: try again after the retryDelay above." >&2
exit 1
