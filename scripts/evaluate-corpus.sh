#!/usr/bin/env bash
# Score the recipe of the shipped bundle, each fold choosing its own regions.
# Usage: [SPECIES=mouse] scripts/evaluate-corpus.sh SHEET REFERENCE_DIR OUT_DIR [OPTION]...
set -euo pipefail
source "$(dirname "$0")/shipped-recipe.sh"
sheet=$1 reference=$2 out=$3
shift 3

genome_options "${SPECIES:-human}" "$reference"
peakmatch evaluate "$(audited "$sheet")" --out "$out" --seed 0 "${options[@]}" "$@"
