#!/bin/sh
# Installs coverslip into .venv the first time, and then opens its pages in the browser. It works on Linux too.
set -eu
cd "$(dirname "$0")"
scripts/setup
# The cases are not kept in Documents, which macOS often copies to the cloud.
exec .venv/bin/python -m coverslip serve "$HOME/coverslip-cases" --port 0
