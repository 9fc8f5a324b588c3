# Shared by the scripts, which source it from the project's root.
# VENV is the virtual environment, and PYTHON is the interpreter that makes it.
VENV=${VENV:-.venv}
PYTHON=${PYTHON:-python3}

install_project() {
    if [ ! -x "$VENV/bin/pip" ]; then
        if ! "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            echo "Set PYTHON to Python 3.11 or newer: $PYTHON is older, or missing." >&2
            exit 1
        fi
        "$PYTHON" -m venv "$VENV"
    fi
    echo "Installing $1 in $VENV" >&2
    "$VENV/bin/pip" install --quiet --disable-pip-version-check --editable "$1"
}
