# Sourced by the other scripts. `prepare [--group dev]` makes .venv with all that is needed.
# It uses uv, which it fetches if need be, and which fetches Python 3.11 if need be.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PATH=$root/.venv/bin:$root/.tools/conda/bin:$root/.tools/uv/bin:$PATH
# Without cached bytecode, each command that a test starts takes twice as long.
unset PYTHONDONTWRITEBYTECODE

fetch_uv() {
  if python3 -m pip --version &>/dev/null; then
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --target "$root/.tools/uv" uv
  elif python3 -m venv "$root/.tools/uv" &>/dev/null; then
    "$root/.tools/uv/bin/pip" install --quiet uv
  elif command -v curl >/dev/null; then
    curl -LsSf https://astral.sh/uv/install.sh | UV_UNMANAGED_INSTALL="$root/.tools/uv/bin" sh
  else
    echo "The set-up needs one of uv, pip and curl. Install any of them." >&2
    exit 2
  fi
}

prepare() {
  local stamp
  stamp=$root/.venv/prepared-$({ cat "$root"/{pyproject.toml,requirements.lock}; echo "$root"; } | cksum | cut -d' ' -f1)
  [[ -e $stamp${1:+-dev} ]] && return
  echo "Setting up $root/.venv"
  command -v uv >/dev/null || fetch_uv
  [[ -x $root/.venv/bin/python ]] || uv venv --quiet --no-project --python '>=3.11' "$root/.venv"
  (cd "$root" && uv pip install --quiet --python .venv --constraints requirements.lock \
    --editable '.[all]' "$@")
  touch "$stamp" "$stamp${1:+-dev}"
} >&2
