#!/usr/bin/env bash
# Rebuild the shipped bundle. Usage: [SPECIES=mouse] scripts/rebuild-bundle.sh SHEET REFERENCE_DIR [OUT_DIR]
# genome-options.sh lists the files that REFERENCE_DIR must hold.
set -euo pipefail
source "$(dirname "$0")/genome-options.sh"
sheet=$1 reference=$2 out=${3:-$(dirname "$0")/../app/peakmatch/data/bundle}

genome_options "${SPECIES:-human}" "$reference"
peakmatch train "$sheet" --out "$out" --seed 0 "${options[@]}" \
  --ignore regions --ignore tasks --ignore biosample_fold --ignore experiment_fold --ignore copied_from
