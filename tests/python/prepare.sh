# shellcheck shell=bash
# For the scripts that need tools from PyPI. Source it from the project's root, after deploy/prepare.sh.

# shellcheck disable=SC2154 # build_dir is deploy/prepare.sh's
python_dir=$(realpath --canonicalize-missing "$build_dir-python")

# Makes python3 one that is new enough for the tests' scripts.
choose_python() {
    local python
    python=$(find_python) || fail "the tests need Python 3.10 or later, with venv"
    if [[ $python != */python3 ]]; then
        mkdir -p "$python_dir/bin"
        ln -sf "$python" "$python_dir/bin/python3"
        PATH=$python_dir/bin:$PATH
    fi
}

# Puts a venv with the tools first on the path, and the protocol's Python modules in $python_dir/generated.
prepare_python() {
    install_packages python3-venv protobuf-compiler
    say "Installing tests/python/requirements.txt in $python_dir"
    [[ -x $python_dir/venv/bin/pip ]] || "${GBTS_PYTHON:-$(find_python)}" -m venv "$python_dir/venv"
    PATH=$python_dir/venv/bin:$PATH
    export PIP_DISABLE_PIP_VERSION_CHECK=1
    pip install --quiet --requirement tests/python/requirements.txt
    mkdir -p "$python_dir/generated"
    protoc --proto_path=proto --python_out="$python_dir/generated" --pyi_out="$python_dir/generated" proto/*.proto
}
