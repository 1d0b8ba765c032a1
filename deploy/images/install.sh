# Runs inside the build. install.sh PART puts one part into /opt/mathvote: the project, the pinned
# libraries that both services share, or the rest of one service's.
set -eu
part=$1
cd "$(dirname "$0")"

base=$(PATH=${PATH#*:} command -v python3) # The one with pip.
[ -d /opt/mathvote ] || "$base" -m venv --without-pip /opt/mathvote
add() {
  "$base" -m pip --python /opt/mathvote/bin/python install \
    --quiet --no-cache-dir --no-compile --no-deps "$@"
}
# The root is read-only at run time, so what is not compiled now is compiled at every import.
compile() { python3 -m compileall -qq -j 0 -x '/test/|lib2to3' "$1"; }

case $part in
  project)
    add /source
    ;;
  shared)
    compile "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')"
    grep -Fxf executor.txt orchestrator.txt >shared.txt
    add --only-binary :all: --requirement shared.txt
    install -d -o 10001 -g 10001 /cache /data
    ;;
  *)
    add --only-binary :all: --requirement "$part.txt"
    ;;
esac
find /opt/mathvote -type d \( -name tests -o -path '*/onnx/backend' \) -prune -exec rm -r {} +
compile /opt/mathvote
