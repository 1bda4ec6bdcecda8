# shellcheck shell=bash
# For the scripts that need tools from PyPI. Source it from the project's root, after deploy/prepare.sh.

# shellcheck disable=SC2154 # build_dir is deploy/prepare.sh's
python_dir=$(realpath --canonicalize-missing "$build_dir-python")

# Puts a venv with the tools first on the path, and the protocol's Python modules in $python_dir/generated.
prepare_python() {
    install_packages python3-venv protobuf-compiler
    say "Installing tests/python/requirements.txt in $python_dir"
    [[ -x $python_dir/venv/bin/pip ]] || python3 -m venv "$python_dir/venv"
    PATH=$python_dir/venv/bin:$PATH
    export PIP_DISABLE_PIP_VERSION_CHECK=1
    pip install --quiet --requirement tests/python/requirements.txt
    mkdir -p "$python_dir/generated"
    protoc --proto_path=proto --python_out="$python_dir/generated" --pyi_out="$python_dir/generated" proto/*.proto
}
