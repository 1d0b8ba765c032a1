#!/bin/sh
# Solves the question given as the argument. It must hold no double quote or backslash.
curl --silent --show-error --fail-with-body "${MATHVOTE_URL:-http://localhost:8080}/v1/solve" \
  --header "Authorization: Bearer $MATHVOTE_API_KEY" --json "{\"question\": \"$1\"}"
