# Runs inside the build: installs the project, and the pinned dependencies of one service.
set -eu

base=$(command -v python3) # The one with pip, before the new one comes first on the PATH.
"$base" -m venv --without-pip /opt/mathvote
install="$base -m pip --python /opt/mathvote/bin/python install --quiet --no-cache-dir --no-compile --no-deps"
$install --only-binary :all: --requirement "/source/deploy/images/$1.txt"
$install /source
find /opt/mathvote -type d \( -name tests -o -path '*/onnx/backend' \) -prune -exec rm -r {} +

# The root is read-only at run time, so what is not compiled now is compiled at every import.
library=$(python3 -c 'import os; print(os.path.dirname(os.__file__))')
python3 -m compileall -qq -j 0 -x '/test/|lib2to3' "$library" /opt/mathvote
rm -rf /source /cache
install -d -o 10001 -g 10001 /cache
