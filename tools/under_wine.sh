#!/usr/bin/env bash
# Run tests/test_platforms.py on this checkout with a Windows Python under Wine. It needs
# micromamba, and Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32:
#   tools/under_wine.sh [FOLDER [OPTIONS FOR PYTEST]]
# The set-up stays in FOLDER (build/wine unless you name another), and later runs reuse it.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
setup=$(realpath --canonicalize-missing "${1:-$checkout/build/wine}")
python="$setup/Python 3" # with a space, as in Program Files

export WINEPREFIX=$setup/prefix WINEDEBUG=-all LC_ALL=C.UTF-8
# NumPy needs functions of Microsoft's C library, which comes with Python, that Wine's own lacks.
export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml="
export WINEPATH="Z:$python/Library/bin"
unset PYTHONPATH

if [ ! -e "$setup/ready" ]; then
  micromamba create --quiet --yes --prefix "$setup/uv" --channel conda-forge uv
  micromamba create --quiet --yes --prefix "$python" --channel conda-forge --platform win-64 python=3.15
  winecfg -v win10
  # Wine 8 lacks this library, from which pydantic takes random bytes.
  x86_64-w64-mingw32-gcc -shared -o "$python/bcryptprimitives.dll" -x c - -ladvapi32 <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
  return RtlGenRandom(data, size);
}
C
  touch "$setup/ready"
fi

install=("$setup/uv/bin/uv" pip install --quiet --system-certs --python 3.15
  --target "$python/Lib/site-packages" --constraint "$checkout/requirements.lock")
# immutables has no wheel. Built for Linux, it falls back on its Python code under Windows.
"${install[@]}" immutables
"${install[@]}" --python-platform windows --excludes <(echo immutables) \
  --reinstall-package biasvar "${checkout}[zh]" pytest pytest-xdist

cd "$checkout"
# Under Wine, Python cannot start with a file of Linux as its input or output, but a pipe serves.
: | wine "$python/python.exe" -m pytest --noconftest tests/test_platforms.py "${@:2}" 2>&1 | cat
