# shellcheck shell=sh
# A real Ollama from conda-forge, and a tiny chat model from Hugging Face for it to serve.
.venv/bin/python -m tests.support.ollama
