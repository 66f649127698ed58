# shellcheck shell=sh
# A real Ollama from conda-forge, and a tiny chat model from Hugging Face for it to serve.
folder=$TE_DEV_CACHE/ollama-$(cat tests/ollama-version)
if [ ! -x "$folder/bin/ollama" ]; then
    conda=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "The tests install Ollama from conda-forge: put micromamba, mamba or conda on PATH" \
            "and run again." >&2
        exit 1
    }
    "$conda" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge \
        "ollama=$(cat tests/ollama-version)=cpu*"
fi

# Converts the model once, so that each test only has to start the server.
.venv/bin/python -m tests.support.ollama
