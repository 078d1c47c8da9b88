# Sourced by the other scripts: `source scripts/venv.sh [EXTRA]` puts the checkout's virtual
# environment on PATH, installing Kairos and that extra whenever setup.cfg has changed.
kairos_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
kairos_venv=$kairos_root/.venv
kairos_extra=${1:-}
kairos_stamp=$kairos_venv/installed-${kairos_extra:-base}

if [ ! -x "$kairos_venv/bin/pip" ]; then
  "${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    { echo "Kairos needs Python 3.11 or later. Set PYTHON to one." >&2; exit 1; }
  "${PYTHON:-python3}" -m venv "$kairos_venv"
fi
if ! cmp -s "$kairos_root/setup.cfg" "$kairos_stamp"; then
  echo "Installing Kairos into $kairos_venv" >&2
  "$kairos_venv/bin/pip" install --quiet --editable "$kairos_root${kairos_extra:+[$kairos_extra]}" >&2
  cp "$kairos_root/setup.cfg" "$kairos_stamp"
fi
export PATH=$kairos_venv/bin:$PATH
