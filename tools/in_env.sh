#!/usr/bin/env bash
# Run a command in a conda environment, as if it had been activated: PREFIX COMMAND...
CONDA_PREFIX=$(cd "$1" && pwd) || exit
shift
export CONDA_PREFIX PATH="$CONDA_PREFIX/bin:$PATH"
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
    [ -e "$script" ] && . "$script"
done
export PROJ_NETWORK=OFF # Activation turns it on, and tests must reach no outside host.
exec "$@"
