#!/usr/bin/env bash
# Rebuild the shipped bundle. Usage: scripts/rebuild-bundle.sh HUMAN_SHEET MOUSE_SHEET REFERENCE_DIR [OUT_DIR]
# shipped-recipe.sh lists the files that REFERENCE_DIR must hold.
set -euo pipefail
source "$(dirname "$0")/shipped-recipe.sh"
human=$1 mouse=$2 reference=$3 out=${4:-$(dirname "$0")/../app/peakmatch/data/bundle}
ignored=(--ignore={regions,tasks,biosample_fold,experiment_fold,study_fold,copied_from})

genome_options human "$reference"
peakmatch train "$(audited "$human")" --out "$out" --seed 0 "${options[@]}" "${ignored[@]}"
genome_options mouse "$reference"
peakmatch train "$(audited "$mouse")" --out "$out" --with "$out" --seed 0 "${options[@]}" "${ignored[@]}"
